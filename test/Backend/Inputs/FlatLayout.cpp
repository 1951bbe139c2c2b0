// A checkpoint layout of a plugin's own: each rank's elements of each weight, as a bare file.

#include "kerf/Formats/Checkpoint/CheckpointLayout.h"

namespace {

using namespace kerf;
using namespace kerf::rt;

/// Calls `visit` with the index in the weight of each element that the file holds, in order.
Status forEachElement(const ShardTable &table, const WeightFile &file,
                      const std::function<void(int64_t)> &visit) {
  for (size_t index : file.bindings) {
    const Binding &part = table.bindings[index];
    KERF_TRY(forEachRun(part, file.writer, rowMajorStrides(part.shape), [&](const ShardRun &run) {
      for (int64_t i = 0; i < run.count; ++i)
        visit(run.inTensor + i * run.stride);
      return Status();
    }));
  }
  return {};
}

/// Adds the file's elements to `whole`.
Status readInto(const std::string &folder, const ShardTable &table, const WeightFile &file,
                char *whole) {
  KERF_LET(mapping, MappedFile::open(folder + "/" + file.path));
  std::string_view bytes = mapping->bytes();
  KERF_TRY(file.verify(bytes));
  const int64_t width = byteWidth(file.dtype);
  return forEachElement(
      table, file, [&](int64_t at) { bytes.remove_prefix(bytes.copy(whole + at * width, width)); });
}

struct FlatLayout : CheckpointLayout {
  std::string name() const override { return "flat"; }
  std::string sourceFile() const override { return __FILE__; }

  Result<std::string> pathOf(const ShardTable &table, const WeightFile &file) const override {
    return table.bindings[file.bindings.front()].name + "." + std::to_string(file.writer) + ".flat";
  }
  bool isWeightFile(const std::string &fileName) const override {
    return fileName.ends_with(".flat");
  }

  Status write(const std::string &path, const ShardTable &table, const WeightFile &file,
               const char *whole) const override {
    const int64_t width = byteWidth(file.dtype);
    std::string bytes;
    KERF_TRY(
        forEachElement(table, file, [&](int64_t at) { bytes.append(whole + at * width, width); }));
    return writeFile(path, bytes);
  }

  Result<TensorFile> read(const std::string &folder, const ShardTable &table,
                          std::span<const WeightFile> files) const override {
    // The tensors are read later, so they keep copies of what they need.
    const auto kept = std::make_shared<const ShardTable>(table);
    std::map<std::string, std::vector<WeightFile>> filesOf;
    for (const WeightFile &file : files)
      filesOf[table.bindings[file.bindings.front()].name].push_back(file);
    TensorFile weights{.path = folder};
    for (const auto &[name, parts] : filesOf)
      weights.tensors[name] = StoredTensor::inShards(
          parts.front().dtype, table.bindings[parts.front().bindings.front()].shape,
          [folder, kept, parts](const Bounds &, char *whole) -> Status {
            for (const WeightFile &file : parts)
              KERF_TRY(readInto(folder, *kept, file, whole));
            return {};
          });
    return weights;
  }
};

} // namespace

const CheckpointLayout *kerfCheckpointLayout() {
  static const FlatLayout layout;
  return &layout;
}
