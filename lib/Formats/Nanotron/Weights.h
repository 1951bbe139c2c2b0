// Joins the shards in a `model` folder of Nanotron's layout, going only by what they say of
// themselves.

#ifndef KERF_FORMATS_NANOTRON_WEIGHTS_H
#define KERF_FORMATS_NANOTRON_WEIGHTS_H

#include "kerf/Formats/TensorFile.h"

namespace kerf::rt::nanotron {

struct ListedFile {
  std::string path; ///< Inside `model`.
  /// If set, it is given all the file's bytes each time before its data is used.
  std::function<Status(std::string_view)> verify;
};

/// Every file under `model` that is named like a weight's.
Result<std::vector<ListedFile>> listFiles(const std::string &model);

/// Reads only headers. Each element of each weight is in exactly one shard, or this is an error.
Result<TensorFile> openWeights(const std::string &model, const std::vector<ListedFile> &files);

} // namespace kerf::rt::nanotron

#endif // KERF_FORMATS_NANOTRON_WEIGHTS_H
