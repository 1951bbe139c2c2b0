// What describes a checkpoint. An input that starts with `{` is a manifest. Any other has lines of
// a shard in Nanotron's layout: its path, its version, its unsharded shape and its slices.

#include "Nanotron/Paths.h"
#include "Nanotron/Slices.h"
#include "Target.h"
#include "kerf/Formats/Checkpoint/Manifest.h"
#include "kerf/Formats/Nanotron/Layout.h"

using namespace kerf;
using namespace kerf::rt;

static Status parseManifest(std::string_view input) {
  const std::filesystem::path given = fuzz::fileWith(input);
  const std::string folder = given.parent_path();
  std::filesystem::rename(given, Manifest::pathIn(folder));
  KERF_LET(manifest, Manifest::read(folder));
  if (manifest.hasWeightFiles())
    KERF_TRY(weightFilesOf(nanotronLayout(), manifest));
  return {};
}

static Status parseShard(StringRef input) {
  SmallVector<StringRef> lines;
  input.split(lines, '\n');
  lines.resize(4);
  if (auto name = nanotron::WeightPath::parse(lines[0].str()); name && name->text().ok())
    fuzz::require(!StringRef(*name->text()).starts_with("/") &&
                      !StringRef(*name->text()).contains(".."),
                  "a weight's path stays in its folder");

  const std::vector<int64_t> shape = {6, 4};
  KERF_LET(map, nanotron::ShardMap::parse({{"version", lines[1].str()},
                                           {"unsharded_shape", lines[2].str()},
                                           {"local_global_slices_pairs", lines[3].str()}},
                                          shape));
  const int64_t elements = *denseBytes(DType::U8, map.wholeShape);
  if (elements > 1 << 16)
    return {};
  const std::vector<char> shard(6 * 4, 1);
  std::vector<char> whole(elements);
  int64_t copied = 0;
  for (const nanotron::SlicePair &pair : map.pairs) {
    nanotron::copyBox(shard.data(), shape, pair.local, whole.data(), map.wholeShape, pair.global,
                      1);
    copied += nanotron::numElements(pair.global);
  }
  const nanotron::ShardMap *only = &map;
  fuzz::require(nanotron::findOverlap({&only, 1}).has_value() == (llvm::count(whole, 1) < copied),
                "slices overlap exactly if an element is written twice");
  return {};
}

Status kerf::fuzz::parse(std::string_view input) {
  return input.starts_with('{') ? parseManifest(input) : parseShard(input);
}
