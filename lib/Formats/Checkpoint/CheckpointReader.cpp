#include "kerf/Formats/Checkpoint/CheckpointReader.h"

#include "kerf/Formats/Checkpoint/FrozenWeights.h"
#include "kerf/Formats/ModelWeights.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Support/Disk.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

namespace kerf::rt {
namespace {

Error damaged(const std::string &path, const std::string &how) {
  return {"the shard " + quote(path) + " is damaged: " + how,
          "restore it from a copy, or use another checkpoint"};
}

constexpr const char *otherModel = "check that it was saved from this model";

/// Whether the kerf that wrote versions 1 and 2 could have taken this ONNX initializer for a
/// constant. It trained any that was named like a module's, and any vector or matrix.
bool mayHaveBeenConstant(const Binding &weight) {
  auto ends = [&](const char *word) { return weight.name.ends_with(word); };
  if (weight.name.find('.') != std::string::npos || ends("weight") || ends("bias") ||
      ends("_scale"))
    return false;
  return weight.shape.size() >= 3 || denseBytes(DType::U8, weight.shape) == 1;
}

} // namespace

Status CheckpointReader::addShard(const Manifest::Shard &shard) {
  const std::string path = manifest.shardPath(folder, shard.rank);
  std::error_code code;
  const int64_t bytes = std::filesystem::file_size(path, code);
  if (code)
    return Error{"cannot read the shard " + quote(path) + ": " + code.message(),
                 "a checkpoint needs the shards of all its ranks; copy the whole folder"};
  if (bytes != shard.bytes)
    return damaged(path,
                   "it has " + std::to_string(bytes) + " bytes of " + std::to_string(shard.bytes));
  Result<TensorFile> file = TensorFile::open(path);
  if (!file.ok())
    return damaged(path, file.error().message);

  const StoredTensor *sums = file->find(checksumsName);
  const int64_t count = std::ssize(manifest.layout.bindings);
  if (!sums || sums->dtype != DType::I64 || sums->shape != std::vector{count} ||
      checksumText({sums->data, count * sizeof(uint64_t)}) != shard.checksum)
    return damaged(path, "its checksums are not those that the manifest lists");
  shards.push_back(std::move(*file));
  return {};
}

Status CheckpointReader::openWeightFiles(const CheckpointLayout &layout) {
  const std::string &model = weightFolder = layout.weightFolder(folder, manifest);
  KERF_LET(files, weightFilesOf(layout, manifest));
  for (WeightFile &file : files) {
    // The manifest lists the shard of every rank that has a piece.
    const size_t shard = std::ranges::find(manifest.shards, file.writer, &Manifest::Shard::rank) -
                         manifest.shards.begin();
    file.verify = [expected = checksumOf(shard, file.bindings.front()),
                   path = model + "/" + file.path](std::string_view bytes) {
      return checksum(bytes) == expected ? Status() : damaged(path, "it has the wrong checksum");
    };
  }
  KERF_LET(weights, layout.read(model, manifest.layout, files));
  for (const WeightFile &file : files) {
    const Binding &part = manifest.layout.bindings[file.bindings.front()];
    if (const StoredTensor *stored = weights.find(part.name);
        !stored || stored->shape != part.shape || stored->dtype != file.dtype)
      return damaged(model + "/" + file.path, "its shape or its type is not the manifest's");
  }
  weightFiles = std::move(weights);
  return {};
}

Result<CheckpointReader> CheckpointReader::open(const std::string &folder) {
  KERF_TRY(checkLayoutIsLinked(folder));
  if (!isPresent(Manifest::pathIn(folder)))
    for (const CheckpointLayout *any : checkpointLayouts())
      KERF_TRY(any->checkCanResume(folder, nullptr));
  KERF_LET(manifest, Manifest::read(folder));
  KERF_LET(layout, findCheckpointLayout(manifest.layout.checkpointLayout, folder));
  for (const CheckpointLayout *any : checkpointLayouts())
    KERF_TRY(any->checkCanResume(folder, &manifest));
  CheckpointReader reader;
  reader.folder = folder;
  reader.manifest = std::move(manifest);
  for (const Manifest::Shard &shard : reader.manifest.shards)
    KERF_TRY(reader.addShard(shard));
  const std::vector<Binding> &bindings = reader.manifest.layout.bindings;
  for (size_t i = 0; i < bindings.size(); ++i)
    reader.bindingsOf[bindings[i].name].push_back(i);
  for (size_t i = 0; i < reader.manifest.frozen.weights.size(); ++i)
    reader.frozenOf[reader.manifest.frozen.weights[i].name] = i;
  if (layout)
    KERF_TRY(reader.openWeightFiles(*layout));
  return reader;
}

Status CheckpointReader::openBase(const std::string &given) {
  if (manifest.frozen.base.empty())
    return {};
  KERF_LET(found, rt::openBase(manifest.frozen, folder, given));
  base = std::move(found);
  return {};
}

const FrozenWeights::Weight *CheckpointReader::findFrozen(const std::string &name) const {
  const auto found = frozenOf.find(name);
  return found == frozenOf.end() ? nullptr : &manifest.frozen.weights[found->second];
}

bool CheckpointReader::isLeftOut(const std::string &name) const {
  const FrozenWeights::Weight *frozen = findFrozen(name);
  return frozen && frozen->isLeftOut;
}

bool CheckpointReader::wasTrained(const std::string &weight) const {
  return hasState(weight, manifest.layout.bindings);
}

Result<std::map<std::string, std::string>>
CheckpointReader::matchNames(std::span<const Binding> wanted, const std::string &model) {
  const std::string subject = "the checkpoint " + quote(folder);
  const bool migrates = manifest.isOlder() && isOnnxPath(model);
  std::vector<std::string> weights;
  for (const Binding &stored : manifest.layout.bindings)
    if (stored.role == Role::Parameter && std::ranges::count(weights, stored.name) == 0)
      weights.push_back(stored.name);
  for (const FrozenWeights::Weight &frozen : manifest.frozen.weights)
    if (frozen.isLeftOut)
      weights.push_back(frozen.name);

  std::map<std::string, std::string> storedAs;
  std::set<std::string> unused(weights.begin(), weights.end());
  for (const Binding &binding : wanted) {
    if (binding.role != Role::Parameter || !isCheckpointed(binding))
      continue;
    auto isItsName = [&](const std::string &name) {
      return name == binding.name || std::ranges::count(binding.aliases, name) > 0;
    };
    auto found = std::ranges::find_if(weights, isItsName);
    // Before version 3, an export from the meta device was saved with an untrained copy of a tied
    // weight under each name that its graph does not read.
    for (auto name = found; manifest.isOlder() && name != weights.end(); ++name)
      if (isItsName(*name) && !wasTrained(*name))
        unused.erase(*name);
      else if (isItsName(*name))
        found = name;
    if (found == weights.end() && migrates && mayHaveBeenConstant(binding)) {
      if (std::ranges::count(newlyTrained, binding.name) == 0)
        newlyTrained.push_back(binding.name);
      continue;
    }
    // A router's bias is saved only since training can move it. Before, it was the model's own.
    if (found == weights.end() && isUntrainedBias(binding, wanted))
      continue;
    if (found == weights.end())
      return Error{subject + " lacks the " + describe(binding),
                   suggestName(binding.name, weights, "weights in it")};
    storedAs[binding.name] = *found;
    unused.erase(*found);
  }

  const ModelTensors initializers = migrates ? ModelTensors::open(model) : ModelTensors();
  for (const std::string &name : unused) {
    if (!initializers.entries.contains(name))
      return Error{subject + " has the weight " + quote(name) + ", which the model lacks",
                   otherModel};
    const bool isRead = std::ranges::any_of(wanted, [&](const Binding &binding) {
      return binding.role == Role::Parameter && binding.name == name;
    });
    (isRead ? newlyFixed : dropped).push_back(name);
    if (isRead)
      storedAs[name] = name;
  }
  return storedAs;
}

std::vector<std::string> CheckpointReader::describeMigration() const {
  std::vector<std::string> sentences;
  for (const auto &[names, fate] :
       {std::pair(&newlyTrained,
                  "Not trained then, so taken from the model with no optimizer state"),
        {&newlyFixed, "No longer trained, and kept at the checkpoint's values"},
        {&dropped, "No longer parameters, so what they learnt is dropped for the weight or the "
                   "constant that each stands for"}})
    if (!names->empty())
      sentences.push_back(std::string(fate) + ": " + quoteAll(*names) + ".");
  if (!sentences.empty())
    sentences.insert(
        sentences.begin(),
        "The kerf that wrote the checkpoint trained other tensors of this ONNX model.");
  return sentences;
}

Status CheckpointReader::match(std::span<const Binding> wanted, const std::string &model) {
  const std::string subject = "the checkpoint " + quote(folder);
  KERF_LET(storedAs, matchNames(wanted, model));
  std::set<std::string> withUnreadState;
  for (const Binding &stored : manifest.layout.bindings)
    if (stored.role == Role::State)
      withUnreadState.insert(stored.name.substr(stored.name.find('/') + 1));
  for (const std::string &name : dropped)
    withUnreadState.erase(name);

  auto checkStored = [&](const auto &stored, const Binding &binding) -> Status {
    if (stored.shape == binding.shape && isConvertible(stored.dtype, binding.dtype))
      return {};
    return Error{subject + " has the " + describe(binding) + " as " + formatShape(stored.shape) +
                     " " + std::string(dtypeName(stored.dtype)) + ", but the model needs " +
                     formatShape(binding.shape) + " " + std::string(dtypeName(binding.dtype)),
                 otherModel};
  };
  std::map<std::string, std::vector<size_t>> renamed;
  std::map<std::string, size_t> renamedFrozen;
  for (const Binding &binding : wanted) {
    const size_t start = binding.role == Role::State ? binding.name.find('/') + 1 : 0;
    const std::string weight = binding.name.substr(start);
    if ((binding.role != Role::Parameter && binding.role != Role::State) ||
        !storedAs.contains(weight))
      continue;
    if (frozenOf.contains(storedAs[weight]))
      renamedFrozen[weight] = frozenOf[storedAs[weight]];
    if (binding.role == Role::Parameter && isLeftOut(storedAs[weight])) {
      KERF_TRY(checkStored(*findFrozen(storedAs[weight]), binding));
      continue;
    }
    auto found = bindingsOf.find(binding.name.substr(0, start) + storedAs[weight]);
    if (found == bindingsOf.end() && wasTrained(storedAs[weight]))
      return Error{subject + " has the state of another optimizer for " + quote(weight),
                   "leave --optimizer out, or start a new run with --weights from 'kerf export'"};
    if (found == bindingsOf.end())
      return Error{subject + " has no optimizer state for " + quote(weight) +
                       ", which was not being trained",
                   "keep it frozen, or start a new run with --weights from 'kerf export'"};
    for (size_t index : found->second)
      KERF_TRY(checkStored(manifest.layout.bindings[index], binding));
    renamed[binding.name] = found->second;
    if (binding.role == Role::State)
      withUnreadState.erase(storedAs[weight]);
  }
  newlyFrozen.assign(withUnreadState.begin(), withUnreadState.end());
  bindingsOf = std::move(renamed);
  frozenOf = std::move(renamedFrozen);
  return {};
}

uint64_t CheckpointReader::checksumOf(size_t shard, size_t binding) const {
  uint64_t sum = 0;
  shards[shard].find(checksumsName)->read(binding, 1, 1, DType::I64, &sum);
  return sum;
}

Result<const char *> CheckpointReader::verifiedPiece(size_t shard, size_t binding) const {
  const Binding &part = manifest.layout.bindings[binding];
  const TensorFile &file = shards[shard];
  const StoredTensor *piece = file.find(manifest.pieceName(binding));
  if (!piece || piece->dtype != part.dtype ||
      piece->shape != pieceShape(part, manifest.shards[shard].rank))
    return damaged(file.path, "it lacks its piece of " + quote(part.name));
  const uint64_t expected = checksumOf(shard, binding);
  if (checksum(std::string_view(piece->data, *denseBytes(piece->dtype, piece->shape))) != expected)
    return damaged(file.path, "its piece of " + quote(part.name) + " has the wrong checksum");
  return piece->data;
}

Status CheckpointReader::assemble(const std::vector<size_t> &bindings, const Bounds &wanted,
                                  char *whole) const {
  const DType type = commonType(manifest.layout, bindings);
  for (size_t index : bindings) {
    const Binding &part = manifest.layout.bindings[index];
    for (size_t shard = 0; shard < shards.size(); ++shard) {
      const int64_t writer = manifest.shards[shard].rank;
      if (!pieceShape(part, writer) || !overlap(wanted, boundsOf(part, writer)))
        continue;
      KERF_LET(piece, verifiedPiece(shard, index));
      KERF_TRY(scatterPiece(part, writer, piece, type, whole));
    }
  }
  return {};
}

StoredTensor CheckpointReader::tensor(const std::string &name) const {
  if (isLeftOut(name))
    return base.tensors.at(findFrozen(name)->name);
  const std::vector<size_t> &bindings = bindingsOf.at(name);
  const Binding &first = manifest.layout.bindings[bindings.front()];
  if (!manifest.isInShards(first) && weightFiles.find(first.name))
    return *weightFiles.find(first.name);
  return StoredTensor::inShards(commonType(manifest.layout, bindings), first.shape,
                                [this, &bindings](const Bounds &wanted, char *whole) {
                                  return assemble(bindings, wanted, whole);
                                });
}

Status CheckpointReader::read(const Binding &binding, int64_t rank, char *buffer) const {
  return readShard(binding, rank, tensor(binding.name), buffer);
}

} // namespace kerf::rt
