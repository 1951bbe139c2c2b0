#include "kerf/Runtime/HostTensor.h"

#include "kerf/Formats/TensorFile.h"
#include "kerf/Support/Formatting.h"

namespace kerf::rt {

Status TensorView::check(const std::string &subject) const {
  const std::optional<int64_t> needed = denseBytes(dtype, shape);
  if (!needed)
    return Error{subject + " has the shape " + formatShape(shape) + ", which no tensor can have"};
  if (*needed != std::ssize(bytes))
    return Error{subject + " has " + std::to_string(bytes.size()) + " bytes, but " +
                     formatShape(shape) + " " + std::string(dtypeName(dtype)) + " takes " +
                     std::to_string(*needed),
                 "give every element, in row-major order"};
  return {};
}

Status HostTensor::convertTo(DType wanted, void *destination) const {
  const std::string name(dtypeName(wanted));
  if (!isConvertible(dtype, wanted))
    return Error{"a tensor of " + std::string(dtypeName(dtype)) + " cannot be read as " + name,
                 "floats and integers are not converted to each other"};
  if (auto misfit =
          convert(dtype, bytes.data(), 1, wanted, destination, bytes.size() / byteWidth(dtype)))
    return Error{"the tensor holds " + std::to_string(*misfit) + ", which does not fit " + name,
                 "read it as a wider type"};
  return {};
}

} // namespace kerf::rt
