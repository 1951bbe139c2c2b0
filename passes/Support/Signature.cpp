#include "Signature.h"

#include "kerf/Dialect/Dist.h"
#include "kerf/Layout/LayoutMap.h"
#include "kerf/Support/Formatting.h"

#include <re2/re2.h>

namespace kerf {

SignatureExtender::SignatureExtender(func::FuncOp model) : model(model) {
  model.getAllArgAttrs(arguments);
  model.getAllResultAttrs(results);
}

SignatureExtender::~SignatureExtender() {
  updateSignature(model);
  model.setAllArgAttrs(arguments);
  model.setAllResultAttrs(results);
}

Value SignatureExtender::addArgument(Type type, ArrayRef<NamedAttribute> attributes) {
  arguments.push_back(DictionaryAttr::get(model.getContext(), attributes));
  return model.front().addArgument(type, model.getLoc());
}

Value SignatureExtender::addHyperparameter(StringRef name, Type element) {
  return addArgument(RankedTensorType::get({}, element),
                     {{attr::setting, StringAttr::get(model.getContext(), name)}});
}

void SignatureExtender::addResult(Value value, ArrayRef<NamedAttribute> attributes) {
  results.push_back(DictionaryAttr::get(model.getContext(), attributes));
  Operation *terminator = model.front().getTerminator();
  terminator->insertOperands(terminator->getNumOperands(), value);
}

void SignatureExtender::removeResults() {
  results.clear();
  model.front().getTerminator()->setOperands({});
}

NamedAttrList placedLike(NamedTensor like, StringRef role, Attribute name) {
  NamedAttrList attributes;
  attributes.append(role, name);
  attributes.append(attr::fixed, UnitAttr::get(name.getContext()));
  for (StringRef shared : {attr::view, attr::layout, attr::stage, attr::copy})
    if (Attribute value = like.get(shared))
      attributes.append(shared, value);
  return attributes;
}

FailureOr<DenseSet<Value>> findWeightsNamed(func::FuncOp model, StringRef pattern, StringRef option,
                                            ErrorCode code) {
  DenseSet<Value> found;
  if (pattern.empty())
    return found;
  Location nowhere = UnknownLoc::get(model.getContext());
  std::string subject = option.str() + " " + quote(pattern);
  RE2 compiled(pattern.str(), RE2::Quiet);
  if (!compiled.ok())
    return emitError(nowhere, Error{subject + " is not a valid pattern: " + compiled.error(),
                                    "patterns are in RE2's syntax, so any text is '.*'", code});
  std::vector<std::string> names;
  for (NamedTensor tensor : NamedTensor::all(model))
    for (const std::string &name :
         tensor.isWeight() ? tensor.names() : std::vector<std::string>()) {
      names.push_back(name);
      if (RE2::FullMatch(name, compiled))
        found.insert(tensor.value());
    }
  if (found.empty())
    return emitError(
        nowhere, Error{subject + " matches no weight", suggestPattern(pattern.str(), names), code});
  return found;
}

} // namespace kerf
