// How a program's weights go into the files of Nanotron's layout. A rank has a file for each weight
// of which it is the first to hold any element, so no element is stored twice and no file is empty.

#ifndef KERF_FORMATS_NANOTRON_WEIGHTFILES_H
#define KERF_FORMATS_NANOTRON_WEIGHTFILES_H

#include "kerf/Formats/Checkpoint/Manifest.h"

namespace kerf::rt {

struct WeightFile {
  std::string path; ///< Inside `model`.
  int64_t writer;
  std::vector<size_t> bindings; ///< Those of the layout that the writer has a piece of.
  DType dtype;
  bool isWhole;
};

/// An error if a weight's name or its split has no place in Nanotron's layout. Once the manifest
/// lists shards only their ranks are tried, so a mesh that it merely claims costs no time.
Result<std::vector<WeightFile>> weightFilesOf(const Manifest &manifest);

/// Writes and syncs `file` under `model`, taking the writer's pieces from their places in `whole`.
/// Returns the checksum of all its bytes.
Result<uint64_t> writeWeightFile(const std::string &model, const Program &layout,
                                 const WeightFile &file, const char *whole);

/// The mesh's axis of that name, or one of size 1.
RankAxis axisNamed(const Program &program, std::string_view name);

} // namespace kerf::rt

#endif // KERF_FORMATS_NANOTRON_WEIGHTFILES_H
