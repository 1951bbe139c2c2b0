// Afterwards, parameters that are the same stored bytes are one value, so that no later pass can
// give them different layouts or, in training, different updates.
//
//   %wte {param = "wte", storage = "0"}, %head {param = "head", storage = "0"}
//   => %wte {param = "wte", aliases = ["head"]}

#include "ModelPass.h"
#include "Raising.h"

#include "kerf/Support/Formatting.h"

namespace kerf {
#define GEN_PASS_DEF_MARKTIESPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

struct MarkTies : impl::MarkTiesPassBase<MarkTies> {
  void runOnOperation() override {
    const ScopeInheritance scopes(getOperation());
    // A backend runs this first, when a body in upstream dialects may still hold scalars.
    auto model = getOperation().lookupSymbol<func::FuncOp>("main");
    bool hasWholeArguments = model && model.getBody().hasOneBlock() &&
                             !model->hasAttr(attr::local) &&
                             llvm::all_of(model.getArgumentTypes(), isModelTensor);
    if (!hasWholeArguments && getModelAt(getOperation(), IrForm::Global, getArgument()).empty())
      return signalPassFailure();
    BitVector merged(model.getNumArguments());
    if (failed(markAliases(model, merged)) || failed(model.eraseArguments(merged)))
      signalPassFailure();
  }

  static LogicalResult markAliases(func::FuncOp model, BitVector &merged) {
    SignatureEditor editor(model);
    llvm::MapVector<std::tuple<Attribute, Attribute, Type>, SmallVector<NamedTensor, 1>> groups;
    for (NamedTensor tensor : NamedTensor::all(model)) {
      // Erasing arguments would renumber the inputs that have no name.
      if (tensor.isInput())
        editor.set(tensor.position(), attr::input,
                   StringAttr::get(model.getContext(), tensor.name()));
      if (!tensor.isParameter())
        continue;
      // Two arguments of one name are the same tensor too.
      Attribute storage = tensor.get(attr::storage);
      Attribute identity =
          storage ? ArrayAttr::get(model.getContext(), storage) : tensor.get(attr::param);
      groups[{identity, tensor.view(), tensor.value().getType()}].push_back(tensor);
      editor.set(tensor.position(), attr::storage, nullptr);
    }

    for (auto &[storage, group] : groups) {
      NamedTensor first = group.front();
      llvm::SetVector<StringAttr> names;
      std::optional<NamedTensor> annotated;
      for (NamedTensor tensor : group) {
        if (tensor.get(attr::layout)) {
          if (annotated && annotated->get(attr::layout) != tensor.get(attr::layout))
            return emitError(
                tensor.value().getLoc(),
                Error{quote(annotated->name()) + " and " + quote(tensor.name()) +
                          " are tied, but have different layouts",
                      "they are one tensor: give both one layout, or only one of them"});
          annotated = tensor;
          for (StringRef name : {attr::layout, attr::fixed, attr::seed})
            if (Attribute value = tensor.get(name))
              editor.set(first.position(), name, value);
        }
        for (const std::string &name : tensor.names())
          names.insert(StringAttr::get(model.getContext(), name));
        if (tensor.isWeight())
          editor.set(first.position(), attr::buffer, nullptr);
      }
      for (NamedTensor tensor : llvm::drop_begin(group)) {
        tensor.value().replaceAllUsesWith(first.value());
        merged.set(tensor.position());
      }
      if (names.size() > 1)
        editor.set(first.position(), attr::aliases,
                   ArrayAttr::get(model.getContext(),
                                  llvm::to_vector_of<Attribute>(llvm::drop_begin(names))));
    }
    return success();
  }
};

} // namespace
} // namespace kerf
