// Finds the entries of an uncompressed zip archive in memory.

#ifndef KERF_FORMATS_PT2_ZIP_H
#define KERF_FORMATS_PT2_ZIP_H

#include "kerf/Support/Result.h"

#include <string_view>
#include <vector>

namespace kerf::rt {

/// Both views point into the archive.
struct ZipEntry {
  std::string_view name;
  std::string_view contents;
};

/// The files that the central directory lists, with zip64's sizes where it has them. Checksums are
/// not compared, since that would read every weight on every rank. Errors name `path`.
Result<std::vector<ZipEntry>> readZipDirectory(std::string_view archive, const std::string &path);

} // namespace kerf::rt

#endif // KERF_FORMATS_PT2_ZIP_H
