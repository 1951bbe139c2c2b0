// One safetensors file, or all of those in a folder, as one table of rows.
//
// The files are mapped, and only the rows that are asked for are read. Nothing that this gives
// depends on how the rows are cut into files.

#ifndef KERF_RUNTIME_TRAIN_DATAFILES_H
#define KERF_RUNTIME_TRAIN_DATAFILES_H

#include "kerf/Formats/TensorFile.h"

#include <set>
#include <span>

namespace kerf::rt {

class DataFiles {
public:
  /// The files of a folder, in the order of their names. Any other path is its own only file.
  static std::vector<std::string> list(const std::string &path);
  /// Refuses files that differ in names, types or trailing shapes. The rows are counted by the
  /// tensor that has most dimensions.
  static Result<DataFiles> open(const std::string &path);

  /// From now on a file has as many rows as this tensor has there. `perRow` becomes the tensors
  /// that have so many in every file.
  void countRowsBy(const std::string &name);
  int64_t rows() const { return ends.back(); }
  /// The first dimensions of a tensor that has some, summed over the files.
  int64_t rowsOf(const std::string &name) const;
  /// Refuses a tensor that has no row for each example, and is not the same in every file.
  Status checkIsShared(const std::string &name) const;

  /// Copies of those tensors: these rows of each that is `perRow`, and any other whole.
  Result<TensorFile> gather(const std::set<std::string> &names,
                            std::span<const int64_t> indices) const;
  /// All the rows if those tensors are small, and otherwise some that are evenly spread.
  Result<TensorFile> sample(const std::set<std::string> &names) const;
  /// The tensors from which labels, masks and positions are judged.
  std::set<std::string> tokenTensors() const;

  std::string path;
  std::vector<TensorFile> files; ///< At least one.
  std::set<std::string> perRow;

private:
  std::vector<int64_t> ends; ///< For each file, the rows up to its end.
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_DATAFILES_H
