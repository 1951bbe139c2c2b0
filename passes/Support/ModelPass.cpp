#include "ModelPass.h"

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Upgrade.h"

namespace kerf {

static Status checkIsAt(func::FuncOp model, IrForm form, const std::string &pass) {
  const bool isLocal = model->hasAttr(attr::local);
  if (form == IrForm::Global && isLocal)
    return Error{pass + " takes whole tensors, but @main is one rank's already",
                 "start from the model as it was before kerf-localize"};
  if ((form == IrForm::Local || form == IrForm::Cut) && !isLocal &&
      LayoutTable(model).mesh().numRanks() > 1)
    return Error{pass + " takes one rank's program, but @main has whole tensors",
                 "run kerf-parallelize first"};
  if (form == IrForm::Cut && model->getParentOp()->hasAttr(attr::schedule) &&
      !model->hasAttr(attr::rank))
    return Error{pass + " takes a function for each rank of 'pp', but @main has all the stages",
                 "run kerf-cut-stages first"};
  return {};
}

SmallVector<func::FuncOp> getModelAt(ModuleOp module, IrForm form, StringRef pass) {
  upgradeModule(module);
  SmallVector<func::FuncOp> functions;
  if (form == IrForm::Cut)
    functions = getRankFunctions(module);
  else if (func::FuncOp model = getModel(module))
    functions.push_back(model);
  for (func::FuncOp model : functions)
    if (Status status = checkIsAt(model, form, pass.str()); !status.ok()) {
      (void)emitError(model.getLoc(), status.error());
      return {};
    }
  return functions;
}

SignatureEditor::SignatureEditor(func::FuncOp model) : model(model) {
  SmallVector<DictionaryAttr> dictionaries;
  model.getAllArgAttrs(dictionaries);
  model.getAllResultAttrs(dictionaries);
  for (DictionaryAttr dictionary : dictionaries)
    attributes.emplace_back(dictionary);
}

SignatureEditor::~SignatureEditor() {
  auto dictionaries = llvm::map_to_vector(
      attributes, [&](NamedAttrList &list) { return list.getDictionary(model.getContext()); });
  model.setAllArgAttrs(ArrayRef(dictionaries).take_front(model.getNumArguments()));
  model.setAllResultAttrs(ArrayRef(dictionaries).drop_front(model.getNumArguments()));
}

void SignatureEditor::set(unsigned tensor, StringRef attribute, Attribute value) {
  if (value)
    attributes[tensor].set(attribute, value);
  else
    attributes[tensor].erase(attribute);
}

} // namespace kerf
