#include "kerf/Formats/Checkpoint/CheckpointWriter.h"

#include "kerf/Formats/Safetensors.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Support/Disk.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace kerf::rt {
namespace {

namespace fs = std::filesystem;

constexpr const char *draftName = "manifest.draft";

Result<std::optional<Manifest>> readOld(const std::string &folder) {
  if (!isPresent(Manifest::pathIn(folder)))
    return std::nullopt;
  Result<Manifest> old = Manifest::read(folder);
  if (!old.ok())
    return Error{"cannot save a checkpoint in " + quote(folder) + ": " + old.error().message,
                 "save to another folder"};
  return std::move(*old);
}

/// Removes only by name, so that a file that somebody else put there stays.
void removeShardFolder(const fs::path &folder, const Manifest &current) {
  const std::vector<const CheckpointLayout *> layouts = checkpointLayouts();
  for (const CheckpointLayout *layout : layouts)
    layout->discard(folder, current);
  for (const fs::path &path : treeOf(folder / stagedWeightsName))
    if (const std::string name = path.filename();
        name.starts_with(".kerf-") ||
        std::ranges::any_of(layouts, [&](auto *layout) { return layout->isWeightFile(name); }))
      unlink(path.c_str());
    else
      rmdir(path.c_str());
  for (const fs::path &entry : entriesOf(folder))
    if (std::string name = entry.filename();
        name == draftName || name == extrasName || name.starts_with(".kerf-") ||
        (name.starts_with("rank-") && name.ends_with(".safetensors")))
      unlink(entry.c_str());
  rmdir(folder.c_str());
}

bool storesAnything(const ShardTable &table, int64_t rank) {
  return std::ranges::any_of(table.bindings, [&](const Binding &binding) {
    return pieceShape(binding, rank).has_value();
  });
}

Status publish(const std::string &folder, const Manifest &manifest) {
  for (const CheckpointLayout *layout : checkpointLayouts())
    KERF_TRY(layout->publish(folder, manifest));
  return {};
}

Status makeWeightFolders(const fs::path &shardFolder, const std::vector<WeightFile> &files) {
  // A parent sorts before its children.
  const fs::path root(stagedWeightsName);
  std::set<fs::path> folders = {root};
  for (const WeightFile &file : files)
    for (fs::path path = (root / file.path).parent_path(); folders.insert(path).second;)
      path = path.parent_path();
  for (const fs::path &path : folders)
    KERF_TRY(makeFolder(shardFolder / path));
  return {};
}

} // namespace

Result<std::optional<Manifest>>
CheckpointWriter::inspect(const std::string &folder, const ShardTable &table,
                          const CheckpointLayout::IsSaved &isSaved) {
  std::error_code ignored;
  if (fs::exists(folder, ignored) && !fs::is_directory(folder, ignored))
    return Error{"cannot save a checkpoint in " + quote(folder) + ", which is not a folder",
                 "give --save a folder; 'kerf export' makes one file of it"};
  KERF_LET(old, readOld(folder));
  const Manifest *held = old ? &*old : nullptr;
  KERF_TRY(checkLayoutIsLinked(folder));
  if (held)
    KERF_TRY(findCheckpointLayout(held->layout.checkpointLayout, folder));
  for (const CheckpointLayout *any : checkpointLayouts())
    KERF_TRY(any->checkCanSave(folder, held));
  KERF_LET(layout, findCheckpointLayout(table.checkpointLayout));
  if (layout) {
    KERF_TRY(weightFilesOf(*layout, {.layout = table}));
    KERF_TRY(layout->checkRoom(folder, held, isSaved));
  }
  return std::move(old);
}

CheckpointWriter::~CheckpointWriter() {
  if (lock < 0)
    return;
  removeUnlistedShards();
  for (const fs::path &created : createdFolders)
    rmdir(created.c_str());
  close(lock);
}

Status CheckpointWriter::claim() {
  createdFolders = missingFolders(folder);
  for (auto path = createdFolders.rbegin(); path != createdFolders.rend(); ++path) {
    KERF_TRY(makeFolder(*path));
    KERF_TRY(syncToDisk(*path / ".."));
  }
  if (access(folder.c_str(), W_OK) != 0)
    return cannotWrite(folder);
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0)
    return cannotWrite(folder);
  // Any other error means a file system without such locks, which can still hold a checkpoint.
  if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor);
    return Error{"another run is saving its checkpoints in " + quote(folder),
                 "stop that run, or save to another folder"};
  }
  lock = descriptor;
  return {};
}

Status CheckpointWriter::begin(Manifest description, const Extras &kept) {
  extras = &kept;
  manifest = std::move(description);
  KERF_LET(found, findCheckpointLayout(manifest.layout.checkpointLayout));
  layout = found;
  if (layout) {
    KERF_LET(files, weightFilesOf(*layout, manifest));
    weightFiles = std::move(files);
  }

  KERF_LET(old, readOld(folder));
  if (old && rank == 0)
    KERF_TRY(publish(folder, *old));
  isHeld = old.has_value();
  committed = std::move(old).value_or(Manifest());
  manifest.generation = committed->generation;
  return {};
}

void CheckpointWriter::removeUnlistedShards() const {
  if (!committed)
    return;
  const std::string listed = std::string(shardFolderPrefix) + std::to_string(committed->generation);
  for (const fs::path &entry : entriesOf(folder)) {
    if (std::string name = entry.filename();
        !isShardFolderName(name) || name == listed || !isRealFolder(entry))
      continue;
    removeShardFolder(entry, *committed);
  }
}

Status CheckpointWriter::writeWeightFiles(SavingRank &owner, std::vector<uint64_t> &sums) const {
  for (const WeightFile &file : weightFiles) {
    if (file.writer != rank)
      continue;
    const Binding &weight = manifest.layout.bindings[file.bindings.front()];
    KERF_LET(whole, allocateStaging(weight, *denseBytes(file.dtype, weight.shape)));
    for (size_t index : file.bindings) {
      KERF_LET(piece, owner.pieceOf(index));
      KERF_TRY(scatterPiece(manifest.layout.bindings[index], rank, piece, file.dtype, whole.get()));
    }
    const std::string path = fs::path(manifest.shardFolder(folder)) / stagedWeightsName / file.path;
    KERF_TRY(layout->write(path, manifest.layout, file, whole.get()));
    KERF_TRY(syncToDisk(path));
    KERF_LET(written, MappedFile::open(path));
    const uint64_t sum = checksum(written->bytes());
    for (size_t index : file.bindings)
      sums[index] = sum;
  }
  return {};
}

Status CheckpointWriter::write(SavingRank &owner) {
  if (rank == 0)
    KERF_TRY(extras->write(folder, manifest));
  const std::vector<Binding> &stored = manifest.layout.bindings;
  if (!storesAnything(manifest.layout, rank))
    return {};
  std::vector<uint64_t> sums(stored.size());
  KERF_TRY(writeWeightFiles(owner, sums));

  std::vector<SafetensorsHeader::Entry> entries;
  std::vector<size_t> held;
  for (size_t i = 0; i < stored.size(); ++i)
    if (auto shape = pieceShape(stored[i], rank); shape && manifest.isInShards(stored[i])) {
      entries.push_back({manifest.pieceName(i), stored[i].dtype, *shape});
      held.push_back(i);
    }
  entries.push_back({checksumsName, DType::I64, {std::ssize(stored)}});

  const std::string path = manifest.shardPath(folder, rank);
  KERF_LET(header, SafetensorsHeader::of(entries));
  KERF_LET(file, PendingFile::create(path));
  KERF_LET(data, header.writeTo(file));
  auto entry = entries.begin();
  for (size_t index : held) {
    KERF_LET(piece, owner.pieceOf(index));
    const std::string_view bytes(piece, *denseBytes(entry->dtype, entry->shape));
    sums[index] = checksum(bytes);
    std::ranges::copy(bytes, &data[header.starts[entry++->name]]);
  }
  std::memcpy(&data[header.starts[checksumsName]], sums.data(), sums.size() * sizeof(uint64_t));
  KERF_TRY(file.commit());
  return syncToDisk(path);
}

Status CheckpointWriter::commit() {
  manifest.shards.clear();
  for (int64_t writer = 0; writer < manifest.layout.numRanks(); ++writer) {
    if (!storesAnything(manifest.layout, writer))
      continue;
    Result<TensorFile> shard = TensorFile::open(manifest.shardPath(folder, writer));
    const StoredTensor *sums = shard.ok() ? shard->find(checksumsName) : nullptr;
    if (!sums)
      return Error{"rank 0 cannot read " + quote(manifest.shardPath(folder, writer)),
                   "save to a folder that every host sees"};
    manifest.shards.push_back(
        {writer, std::ssize(shard->mappings.front()->bytes()),
         checksumText(std::string_view(sums->data, *denseBytes(sums->dtype, sums->shape)))});
  }

  if (layout)
    KERF_TRY(layout->stage(folder, manifest, weightFiles));
  for (const fs::path &path : treeOf(fs::path(manifest.shardFolder(folder)) / stagedWeightsName))
    if (isRealFolder(path))
      KERF_TRY(syncToDisk(path));
  const std::string draft = manifest.shardFolder(folder) + "/" + draftName;
  KERF_TRY(writeFile(draft, manifest.text()));
  for (const std::string &path : {draft, manifest.shardFolder(folder), folder})
    KERF_TRY(syncToDisk(path));
  // Until the rename is known to be on the disk, neither generation may be removed.
  committed.reset();
  if (std::rename(draft.c_str(), Manifest::pathIn(folder).c_str()) != 0)
    return cannotWrite(Manifest::pathIn(folder));
  isHeld = isRenamed = true;
  KERF_TRY(syncToDisk(folder));
  KERF_TRY(publish(folder, manifest));
  committed = manifest;
  removeUnlistedShards();
  return {};
}

Status CheckpointWriter::prepare(const Position &position) {
  ++manifest.generation;
  manifest.position = position;
  isRenamed = false;
  if (rank != 0)
    return {};
  removeUnlistedShards();
  KERF_TRY(makeFolder(manifest.shardFolder(folder)));
  if (!layout)
    return {};
  // Something may have come in the way since the run began.
  KERF_TRY(layout->checkRoom(folder, isHeld ? &*committed : nullptr,
                             [&](int64_t step) { return step == manifest.position.step; }));
  return makeWeightFolders(manifest.shardFolder(folder), weightFiles);
}

} // namespace kerf::rt
