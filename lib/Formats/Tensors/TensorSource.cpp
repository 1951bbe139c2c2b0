#include "kerf/Formats/TensorSource.h"

#include "kerf/Support/Formatting.h"

namespace kerf::rt {

Result<const TensorSource *> findTensorSource(std::string_view format, const std::string &path) {
  for (const TensorSource *source : linkedTensorSources())
    if (source->format() == format)
      return source;
  const std::string name(format);
  // Any zip archive has the signature of a .pt2.
  const bool mayBePickle = format == format::pt2 && !path.ends_with(".pt2");
  return Error{
      quote(path) + " is in the format " + quote(name) +
          ", which this program was compiled without",
      "write the project again, with 'kerf compile --with-formats " + name + "'" +
          (mayBePickle ? "; but if torch.save wrote the file, convert it to safetensors" : "")};
}

Result<TensorFile> TensorFile::open(const std::string &path) {
  KERF_LET(source, findTensorSource(formatOf(path), path));
  return source->open(path);
}

ModelTensors ModelTensors::open(const std::string &path) {
  const Result<const TensorSource *> source = findTensorSource(formatOf(path), path);
  Result<ModelTensors> model = source.ok() ? (*source)->listModel(path) : source.error();
  if (!model.ok())
    return {};
  if (model->entries.empty())
    return std::move(*model);
  if (Result<TensorFile> file = (*source)->open(path); file.ok())
    model->file = std::move(*file);
  return std::move(*model);
}

bool ModelTensors::isConstant(const std::string &name) const {
  auto found = entries.find(name);
  return found != entries.end() && !found->second.isState;
}

} // namespace kerf::rt
