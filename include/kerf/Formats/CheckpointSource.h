// The source of `format::checkpoint`, as a program that may lack that format sees it.

#ifndef KERF_FORMATS_CHECKPOINTSOURCE_H
#define KERF_FORMATS_CHECKPOINTSOURCE_H

#include "kerf/Formats/TensorSource.h"

namespace kerf::rt {

class CheckpointSource : public TensorSource {
public:
  /// Looks for the frozen weights that the checkpoint leaves out at `base` first.
  virtual Result<TensorFile> openWithBase(const std::string &path,
                                          const std::string &base) const = 0;
  Result<TensorFile> open(const std::string &path) const final { return openWithBase(path, ""); }
};

/// As `TensorFile::open`, for a path that may be a checkpoint of the model at `model`.
inline Result<TensorFile> openWeightsOf(const std::string &path, const std::string &model) {
  if (formatOf(path) != format::checkpoint)
    return TensorFile::open(path);
  KERF_LET(source, findTensorSource(format::checkpoint, path));
  return static_cast<const CheckpointSource *>(source)->openWithBase(path, model);
}

} // namespace kerf::rt

#endif // KERF_FORMATS_CHECKPOINTSOURCE_H
