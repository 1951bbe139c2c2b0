// The safetensors file that the ranks of a run write together.

#ifndef KERF_RUNTIME_OUTPUTFILE_H
#define KERF_RUNTIME_OUTPUTFILE_H

#include "kerf/Runtime/Program.h"
#include "kerf/Support/File.h"

#include <map>
#include <span>

namespace kerf::rt {

class Peers;

/// Ranks write disjoint bytes, so they need no lock, as threads or as forked children.
///
/// Unrelated processes each create one. Only rank 0's has a file: the others keep what they are
/// given, and send it over in `commit`. Hosts that wrote to one page of a network file system could
/// undo each other's bytes, and a job that was killed would leave the file behind.
class OutputFile {
public:
  /// Lays out every output of `program`, whole and unpadded. `isRemote`: rank 0 has the file, in a
  /// process that a launcher started beside this one.
  static Result<OutputFile> create(const std::string &path, const Program &program,
                                   bool isRemote = false,
                                   const std::map<std::string, std::string> &metadata = {});

  /// Writes the real elements of `buffer`, which is `rank`'s share of `binding`.
  Status write(const Binding &binding, int64_t rank, const char *buffer) const;
  /// With `peers`, every rank calls this.
  Status commit(Peers *peers = nullptr);

private:
  OutputFile() = default;
  void put(int64_t offset, const char *bytes, int64_t count) const;
  Status apply(std::string_view parcel) const;

  std::optional<PendingFile> file;
  std::span<char> data;                   ///< The part of the file's mapping after the header.
  std::map<std::string, int64_t> tensors; ///< Where each one starts in `data`.
  /// Without a file: what was written, as an offset, a count and that many bytes, over and over.
  mutable std::vector<std::string> parcels;
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_OUTPUTFILE_H
