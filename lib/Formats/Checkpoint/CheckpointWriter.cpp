#include "kerf/Formats/Checkpoint/CheckpointWriter.h"

#include "../Nanotron/Paths.h"
#include "../../Runtime/Transfer.h"
#include "kerf/Support/Disk.h"
#include "../../Runtime/Train/Random.h"
#include "../Nanotron/StepFolder.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Support/Wording.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>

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
void removeShardFolder(const fs::path &folder) {
  unstage(folder);
  for (const fs::path &entry : entriesOf(folder))
    if (std::string name = entry.filename();
        name == draftName || name == extrasName || name.starts_with(".kerf-") ||
        (name.starts_with("rank-") && name.ends_with(".safetensors")))
      unlink(entry.c_str());
  rmdir(folder.c_str());
}

/// Copies `rank`'s share without its padding.
Status readPiece(Device &device, const Binding &binding, int64_t rank, char *piece) {
  const int64_t width = byteWidth(binding.dtype);
  return readBuffer(device, binding, [&](const char *buffer) {
    return forEachRun(binding, rank, rowMajorStrides(binding.shape), [&](const ShardRun &run) {
      piece = std::copy_n(buffer + run.inBuffer * width, run.count * width, piece);
      return Status();
    });
  });
}

} // namespace

bool areFinite(DType type, const char *data, int64_t count) {
  std::vector<double> values;
  for (int64_t done = 0; done < count; done += std::ssize(values)) {
    values.resize(std::min<int64_t>(count - done, 4096));
    convert(type, data + done * byteWidth(type), 1, DType::F64, values.data(), values.size());
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
      return false;
  }
  return true;
}

Result<std::optional<Manifest>>
CheckpointWriter::inspect(const std::string &folder, const Program &program,
                          const std::function<bool(int64_t)> &isSaved) {
  std::error_code ignored;
  if (fs::exists(folder, ignored) && !fs::is_directory(folder, ignored))
    return Error{"cannot save a checkpoint in " + quote(folder) + ", which is not a folder",
                 "give --save a folder; 'kerf export' makes one file of it"};
  KERF_LET(old, readOld(folder));
  const Manifest *held = old ? &*old : nullptr;
  if (nanotron::isStepFolder(folder) || findForeignStep(folder, held))
    return Error{"cannot save a checkpoint in " + quote(folder) +
                     ", which holds weights in Nanotron's layout that no manifest there lists",
                 "save to another folder"};
  KERF_LET(layout, checkpointLayout(program));
  if (const Manifest next{.layout = std::move(layout)}; next.hasWeightFiles()) {
    KERF_TRY(weightFilesOf(next));
    KERF_TRY(checkRoomToPublish(folder, held, isSaved));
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

Status CheckpointWriter::begin(const std::string &modelConfig, const Extras &kept) {
  extras = &kept;
  KERF_LET(layout, checkpointLayout(program));
  manifest.layout = std::move(layout);
  manifest.identity = {program.identity.begin(), program.identity.end()};
  manifest.modelConfig = modelConfig;
  for (const Binding &binding : program.bindings)
    if (isCheckpointed(binding) && !binding.isCopy)
      stored.push_back(&binding);
    else if (binding.role == Role::Gradient)
      trained.insert(binding.name);
  if (manifest.hasWeightFiles()) {
    KERF_LET(files, weightFilesOf(manifest));
    weightFiles = std::move(files);
  }

  if (rank == 0)
    KERF_TRY(claim());
  KERF_TRY(device.barrier());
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
    if (committed->generation > 0)
      unpublish(entry, *committed);
    removeShardFolder(entry);
  }
}

Result<std::unique_ptr<char[]>> CheckpointWriter::pieceOf(size_t index) const {
  const Binding &binding = *stored[index];
  const int64_t bytes = *denseBytes(binding.dtype, *pieceShape(binding, rank));
  KERF_LET(piece, allocateStaging(binding, bytes));
  KERF_TRY(readPiece(device, binding, rank, piece.get()));
  // The loss comes before the update, and so does not show what the last update did.
  if ((binding.role == Role::State || trained.contains(binding.name)) &&
      !areFinite(binding.dtype, piece.get(), bytes / byteWidth(binding.dtype)))
    return Error{"the " + describe(binding) + " is no longer finite", "lower --lr"};
  return std::move(piece);
}

Status CheckpointWriter::writeWeightFiles(std::vector<uint64_t> &sums) const {
  for (const WeightFile &file : weightFiles) {
    if (file.writer != rank)
      continue;
    const Binding &weight = *stored[file.bindings.front()];
    KERF_LET(whole, allocateStaging(weight, *denseBytes(file.dtype, weight.shape)));
    for (size_t index : file.bindings) {
      KERF_LET(piece, pieceOf(index));
      KERF_TRY(scatterPiece(*stored[index], rank, piece.get(), file.dtype, whole.get()));
    }
    KERF_LET(sum, writeWeightFile(manifest.shardFolder(folder) + "/" + nanotron::modelName,
                                  manifest.layout, file, whole.get()));
    for (size_t index : file.bindings)
      sums[index] = sum;
  }
  return {};
}

Status CheckpointWriter::writeShard() const {
  if (std::ranges::none_of(stored, [&](auto *b) { return pieceShape(*b, rank).has_value(); }))
    return {};
  std::vector<uint64_t> sums(stored.size());
  KERF_TRY(writeWeightFiles(sums));

  Program contents;
  std::vector<size_t> held;
  for (size_t i = 0; i < stored.size(); ++i)
    if (auto shape = pieceShape(*stored[i], rank); shape && manifest.isInShards(*stored[i])) {
      contents.bindings.push_back(wholeOutput(manifest.pieceName(i), stored[i]->dtype, *shape));
      held.push_back(i);
    }
  contents.bindings.push_back(wholeOutput(checksumsName, DType::I64, {std::ssize(stored)}));

  const std::string path = manifest.shardPath(folder, rank);
  KERF_LET(file, OutputFile::create(path, contents));
  auto output = contents.bindings.begin();
  for (size_t index : held) {
    KERF_LET(piece, pieceOf(index));
    sums[index] = checksum(std::string_view(piece.get(), bufferBytes(*output)));
    KERF_TRY(file.write(*output++, 0, piece.get()));
  }
  KERF_TRY(file.write(*output, 0, reinterpret_cast<const char *>(sums.data())));
  KERF_TRY(file.commit());
  return syncToDisk(path);
}

Status CheckpointWriter::writeManifest() {
  const std::vector<Binding> &bindings = manifest.layout.bindings;
  manifest.shards.clear();
  for (int64_t writer = 0; writer < program.numRanks(); ++writer) {
    if (std::ranges::none_of(bindings, [&](auto &b) { return pieceShape(b, writer).has_value(); }))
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

  if (manifest.hasWeightFiles())
    KERF_TRY(finishStaging(folder, manifest, weightFiles));
  const std::string draft = manifest.shardFolder(folder) + "/" + draftName;
  KERF_TRY(writeFile(draft, manifest.text()));
  for (const std::string &path : {draft, manifest.shardFolder(folder), folder})
    KERF_TRY(syncToDisk(path));
  // Until the rename is known to be on the disk, neither generation may be removed.
  committed.reset();
  if (std::rename(draft.c_str(), Manifest::pathIn(folder).c_str()) != 0)
    return cannotWrite(Manifest::pathIn(folder));
  isRenamed = true;
  KERF_TRY(syncToDisk(folder));
  KERF_TRY(publish(folder, manifest));
  committed = manifest;
  removeUnlistedShards();
  return {};
}

Status CheckpointWriter::makeFolders() {
  removeUnlistedShards();
  KERF_TRY(makeFolder(manifest.shardFolder(folder)));
  KERF_TRY(extras->write(folder, manifest));
  if (!manifest.hasWeightFiles())
    return {};
  // Something may have come in the way since the run began.
  KERF_TRY(checkRoomToPublish(folder, isHeld ? &*committed : nullptr,
                              [&](int64_t step) { return step == manifest.position.step; }));
  return beginStaging(folder, manifest, weightFiles);
}

Status CheckpointWriter::write(const Position &position) {
  ++manifest.generation;
  manifest.position = position;
  isRenamed = false;
  if (rank == 0)
    KERF_TRY(makeFolders());
  KERF_TRY(device.barrier());
  KERF_TRY(writeShard());
  return device.barrier();
}

Status CheckpointWriter::commit() {
  // A rank may have failed alone in the step that tried these weights.
  KERF_TRY(device.barrier());
  isHeld = true;
  return rank == 0 ? writeManifest() : Status();
}

} // namespace kerf::rt
