#include "Signature.h"

#include "kerf/Dialect/Dist.h"
#include "kerf/Dialect/TrainingNotes.h"
#include "kerf/Layout/LayoutMap.h"
#include "kerf/Support/ErrorCode.h"
#include "kerf/Support/Formatting.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/StringMap.h"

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

void SignatureExtender::removeArgument(unsigned number) {
  arguments.erase(arguments.begin() + number);
  model.front().eraseArgument(number);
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

FailureOr<DenseSet<Value>> findFrozenWeights(func::FuncOp model, StringRef pattern) {
  FailureOr<DenseSet<Value>> frozen =
      findWeightsNamed(model, pattern, "--freeze", ErrorCode::WrongFreezePattern);
  if (failed(frozen))
    return failure();
  // A weight in several parts is trained as a whole.
  llvm::StringMap<bool> isWhollyDetached;
  const auto weights =
      llvm::filter_to_vector(NamedTensor::all(model), std::mem_fn(&NamedTensor::isWeight));
  for (NamedTensor weight : weights)
    if (!weight.value().use_empty())
      isWhollyDetached.try_emplace(weight.name(), true).first->second &= isDetached(weight.value());
  for (NamedTensor weight : weights)
    if (isWhollyDetached.lookup(weight.name()))
      frozen->insert(weight.value());
  return frozen;
}

bool isDetached(Value weight) { return llvm::all_of(weight.getUsers(), llvm::IsaPred<DetachOp>); }

SmallVector<std::pair<NamedTensor, NamedTensor>> findUpdatedBuffers(func::FuncOp model) {
  llvm::StringMap<unsigned> outputs;
  for (unsigned index : llvm::seq(model.getNumResults()))
    outputs[NamedTensor::result(model, index).name()] = index;
  SmallVector<std::pair<NamedTensor, NamedTensor>> found;
  for (NamedTensor buffer : NamedTensor::all(model))
    if (buffer.isParameter() && !buffer.isWeight())
      if (auto output = outputs.find(updatePrefix + buffer.name()); output != outputs.end())
        found.emplace_back(buffer, NamedTensor::result(model, output->second));
  return found;
}

SmallVector<int64_t> storedOrder(ViewAttr view) {
  auto order = llvm::to_vector(llvm::seq<int64_t>(std::ssize(view.getDims())));
  std::ranges::sort(order, {}, [&](int64_t dim) {
    return std::tuple(view.getDims()[dim], -view.getSteps()[dim], dim);
  });
  return order;
}

Value fromStoredOrder(TensorBuilder &b, Value value, ArrayRef<int64_t> shape,
                      ArrayRef<int64_t> order) {
  return b.transpose(b.reshape(value, applyPermutation(shape, order)),
                     invertPermutationVector(order));
}

} // namespace kerf
