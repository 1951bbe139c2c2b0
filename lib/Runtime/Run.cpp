#include "Generate/Generation.h"
#include "Sources.h"
#include "Training.h"
#include "Transfer.h"
#include "kerf/Formats/HuggingFace/CheckpointFolder.h"
#include "kerf/Formats/ModelWeights.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Runtime/Device.h"
#include "kerf/Runtime/RunFiles.h"
#include "kerf/Runtime/RunOptions.h"
#include "kerf/Runtime/SequenceInputs.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/ReadFiles.h"

#include <algorithm>
#include <filesystem>

namespace kerf::rt {
namespace {

/// A function's arguments may all be in one file, although some of them are weights.
Result<TensorFile> openWeightsAmongInputs(const RunRequest &request, const Program &program) {
  KERF_LET(file, TensorFile::open(request.inputs));
  if (std::ranges::none_of(program.bindings, [&](const Binding &binding) {
        return binding.role == Role::Parameter && file.find(binding.name);
      }))
    return openWeights({}, program.bindings, request.model);
  return std::move(file);
}

Result<TensorFile> openFileOf(const Binding &binding, const RunRequest &request,
                              const Program &program) {
  if (binding.role != Role::Input)
    return request.weights.empty() && !request.inputs.empty() && !program.trains &&
                   !program.cacheLength
               ? openWeightsAmongInputs(request, program)
               : openWeights(request.weights, program.bindings, request.model, program.trains);
  if (request.inputs.empty())
    return Error{"the model needs the " + describe(binding) + ", but no file was given",
                 "pass --inputs FILE.safetensors"};
  return TensorFile::open(request.inputs);
}

std::shared_ptr<Profiler> createProfiler(const ProfileRequest &request) {
  if (request.folder.empty())
    return nullptr;
  return Profiler::combine(
      {request.kinds == ProfileKinds::Memory ? nullptr
                                             : Profiler::kernels(request.folder, request.window),
       request.kinds == ProfileKinds::Kernel ? nullptr
                                             : Profiler::memory(request.folder, request.window)});
}

} // namespace

bool Run::isFromFile(const Binding &binding) const {
  if (generation)
    return binding.role == Role::Parameter;
  return training ? !training->supplies(binding) : binding.role != Role::Output;
}

Status Run::openSources(const RunRequest &request) {
  std::map<Role, TensorFile> files;
  sources.resize(program->bindings.size());
  for (size_t i = 0; i < sources.size(); ++i) {
    const Binding &binding = program->bindings[i];
    if (!isFromFile(binding))
      continue;
    if (const StoredTensor *kept = training ? training->keptBuffer(binding) : nullptr) {
      KERF_TRY(checkFits(binding, *kept, "the checkpoint's buffer " + quote(binding.name)));
      sources[i] = *kept;
      continue;
    }
    if (!files.contains(binding.role)) {
      KERF_LET(file, openFileOf(binding, request, *program));
      if (binding.role == Role::Input)
        KERF_TRY(adaptInputs(file, *program, request.train.allowCopiedLabels));
      mappings.insert(mappings.end(), file.mappings.begin(), file.mappings.end());
      files[binding.role] = std::move(file);
    }
    KERF_LET(tensor, findMatchingTensor(files[binding.role], binding));
    sources[i] = std::move(tensor);
  }
  return {};
}

Result<Run> Run::prepare(const Program &program, const RunRequest &request) {
  KERF_TRY(verify(program));
  KERF_TRY(checkProfilingOptions(request));
  if (request.repeat < 1)
    return Error{"cannot run " + std::to_string(request.repeat) + " steps", "ask for at least 1"};

  // A resumed run may pass over these two, but not because it cannot read them.
  for (const std::string &path : {request.model, request.weights})
    if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored))
      KERF_TRY(findTensorSource(formatOf(path), path));

  Run run(program);
  run.repeat = request.repeat;
  if (program.trains) {
    KERF_LET(training, prepareTraining(program, request));
    run.training = std::move(training);
  }
  if (program.cacheLength > 0) {
    KERF_LET(generation, Generation::prepare(program, request));
    run.generation = std::make_shared<Generation>(std::move(generation));
  }
  KERF_TRY(run.openSources(request));
  if (program.trains ? !request.train.saveGrads.empty()
                     : !run.generation || !request.outputs.empty()) {
    const std::string &path = program.trains ? request.train.saveGrads : request.outputs;
    KERF_TRY(makeFolderEarly(request, path));
    KERF_LET(outputs,
             OutputFile::create(path,
                                program.trains   ? run.training->gradientFile()
                                : run.generation ? run.generation->outputFile()
                                                 : program,
                                request.isRemote(),
                                {{resultsKey, program.trains ? gradientsMark : outputsMark}}));
    run.outputs.emplace(std::move(outputs));
  }
  run.isRemote = request.isRemote();
  run.monitor = {createProfiler(request.profile), request.statistics};
  KERF_TRY(run.monitor.begin(program, !run.isRemote,
                             /*appends=*/run.training && run.training->resumes()));
  return run;
}

Result<Measured> Run::conclude(Result<Measured> outcome) const {
  // A launcher ends all its processes when one fails, so that one cannot leave it to rank 0.
  if (!isRemote || !outcome.ok())
    KERF_TRY(monitor.finish(outcome.ok() ? Status() : outcome.error()));
  return outcome;
}

Status Run::load(int64_t rank, Device &device) const {
  for (size_t i = 0; i < sources.size(); ++i)
    if (const Binding &binding = program->bindings[i]; isFromFile(binding))
      KERF_TRY(loadShard(binding, rank, sources[i], device));
  KERF_TRY(loadConstants(*program, rank, device));
  return training ? training->load(rank, device) : Status();
}

Status Run::save(int64_t rank, Device &device) const {
  const Role saved = training ? Role::Gradient : Role::Output;
  for (const Binding &binding : program->bindings)
    if (outputs && binding.role == saved && isFirstReplica(binding, rank))
      KERF_TRY(readBuffer(device, binding, [&](const char *buffer) {
        return outputs->write(binding, rank, buffer);
      }));
  return {};
}

Result<Measured> Run::runForward(int64_t rank, Device &device) const {
  Measured measured;
  for (int64_t step = 0; step < repeat; ++step) {
    KERF_LET(seconds, monitor.step(*program, rank, device, step, step + 1));
    measured.stepSeconds.push_back(seconds);
  }
  measured.bytesSentPerRank = device.bytesSent() / repeat;
  KERF_TRY(save(rank, device));
  return measured;
}

Result<Measured> Run::execute(int64_t rank, Device &device) const {
  KERF_TRY(device.allocateArena(program->partOf(rank).arenaBytes));
  KERF_TRY(load(rank, device));
  // A rank that has passed this has read all that it will of the mappings.
  KERF_TRY(checkMappedFilesAreWhole());
  KERF_TRY(device.beginSteps());
  KERF_LET(measured,
           training     ? training->run(rank, device, monitor, [&] { return save(rank, device); })
           : generation ? generation->run(rank, device, monitor, outputs ? &*outputs : nullptr)
                        : runForward(rank, device));
  measured.peakBytesPerRank = device.peakBytes();
  return std::move(measured);
}

Measured largestOf(std::span<const Measured> ranks) {
  Measured largest = ranks.empty() ? Measured() : ranks.front();
  for (const Measured &rank : ranks) {
    largest.bytesSentPerRank = std::max(largest.bytesSentPerRank, rank.bytesSentPerRank);
    largest.peakBytesPerRank = std::max(largest.peakBytesPerRank, rank.peakBytesPerRank);
    largest.stepSeconds.resize(std::max(largest.stepSeconds.size(), rank.stepSeconds.size()));
    for (size_t step = 0; step < rank.stepSeconds.size(); ++step)
      largest.stepSeconds[step] = std::max(largest.stepSeconds[step], rank.stepSeconds[step]);
  }
  return largest;
}

} // namespace kerf::rt
