// Whether a file has the tensor that a binding asks for.

#include "kerf/Formats/ModelWeights.h"

#include "kerf/Formats/Shard.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>

namespace kerf::rt {

namespace {

Result<StoredTensor> findTensor(const TensorFile &file, const Binding &binding) {
  std::vector<std::string> names = binding.aliases;
  names.insert(names.begin(), binding.name);
  auto first =
      std::ranges::find_if(names, [&](const std::string &name) { return file.find(name); });
  if (first != names.end()) {
    const StoredTensor &tensor = *file.find(*first);
    for (const std::string &name : names) {
      const StoredTensor *other = file.find(name);
      if (!other || other == &tensor)
        continue;
      KERF_LET(areSame, areSameTensors(tensor, *other));
      if (!areSame)
        return Error{"the model ties " + quote(*first) + " and " + quote(name) + ", but in " +
                         quote(file.path) + " they differ",
                     "untie them in the model, or remove one of them from the file"};
    }
    return tensor;
  }
  for (const std::string &name : names)
    if (const Error *found = file.whyUnusable(name))
      return *found;

  std::vector<std::string> present;
  present.reserve(file.tensors.size());
  for (const auto &entry : file.tensors)
    present.push_back(entry.first);
  return Error{quote(file.path) + " lacks the " + describe(binding) + " (" +
                   formatShape(binding.shape) + " " + std::string(dtypeName(binding.dtype)) + ")",
               suggestName(binding.name, present, "tensors in the file")};
}

/// Reads the whole of an integer tensor that is being narrowed, to refuse it before any rank runs.
Status checkIntegersFit(const Binding &binding, const StoredTensor &tensor,
                        const std::string &subject) {
  Binding whole = binding;
  for (BoundDim &dim : whole.dims)
    dim.axes.clear();
  std::vector<int64_t> discarded(1024);
  return forEachRun(whole, 0, tensor.strides, [&](const ShardRun &run) -> Status {
    for (int64_t done = 0; done < run.count; done += std::ssize(discarded)) {
      const char *first =
          tensor.data + (run.inTensor + done * run.stride) * byteWidth(tensor.dtype);
      int64_t count = std::min<int64_t>(run.count - done, std::ssize(discarded));
      if (auto misfit =
              convert(tensor.dtype, first, run.stride, binding.dtype, discarded.data(), count))
        return Error{subject + " holds " + std::to_string(*misfit) +
                         ", which does not fit the model's " +
                         std::string(dtypeName(binding.dtype)),
                     "correct the value, or export the model with a wider type"};
    }
    return {};
  });
}

} // namespace

Status checkFits(const Binding &binding, const StoredTensor &tensor, const std::string &subject) {
  if (binding.role == Role::Input && binding.name == "labels" && binding.shape.size() > 1 &&
      tensor.shape.size() == binding.shape.size() && tensor.shape != binding.shape &&
      std::equal(binding.shape.begin() + 2, binding.shape.end(), tensor.shape.begin() + 1) &&
      tensor.shape[0] == binding.shape[0])
    return Error{subject + " has the shape " + formatShape(tensor.shape) +
                     ", but with the logits' last dimension as the class dimension it must be " +
                     formatShape(binding.shape),
                 "if the classes are dimension 1, as in PyTorch's cross_entropy, make the model "
                 "return logits.movedim(1, -1); otherwise give labels of that shape"};
  if (tensor.shape != binding.shape)
    return Error{subject + " has the shape " + formatShape(tensor.shape) +
                     ", but the model needs " + formatShape(binding.shape),
                 binding.role == Role::Input
                     ? "give an input of that shape, or export the model for this one"
                     : "check that these are this model's weights"};
  std::string wanted(dtypeName(binding.dtype));
  if (!isConvertible(tensor.dtype, binding.dtype))
    return Error{subject + " is " + std::string(dtypeName(tensor.dtype)) +
                     ", but the model needs " + wanted,
                 "save it as " + wanted + "; floats and integers are not converted to each other"};
  if (!isFloat(binding.dtype) && (binding.dtype != DType::I64 || tensor.dtype == DType::U64) &&
      !tensor.assemble)
    KERF_TRY(checkIntegersFit(binding, tensor, subject));
  return {};
}

Result<StoredTensor> findMatchingTensor(const TensorFile &file, const Binding &binding) {
  KERF_LET(tensor, findTensor(file, binding));
  KERF_TRY(checkFits(binding, tensor, describe(binding) + " in " + quote(file.path)));
  return tensor;
}

} // namespace kerf::rt
