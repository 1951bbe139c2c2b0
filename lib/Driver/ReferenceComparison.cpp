#include "ReferenceComparison.h"

#include "RandomTensors.h"
#include "kerf/Dialect/TrainingNotes.h"
#include "kerf/Runtime/CPU.h"
#include "kerf/Runtime/Compare.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Target/CUDA.h"
#include "kerf/Target/Program.h"

#include "llvm/Support/FileSystem.h"

namespace kerf::driver {

Result<std::unique_ptr<TemporaryFolder>> TemporaryFolder::create() {
  SmallString<128> path;
  if (std::error_code code = llvm::sys::fs::createUniqueDirectory("kerf", path))
    return Error{"cannot create a temporary folder: " + code.message(),
                 "set TMPDIR to a folder that you can write to"};
  return std::make_unique<TemporaryFolder>(std::string(path));
}

TemporaryFolder::~TemporaryFolder() {
  [[maybe_unused]] std::error_code ignored = llvm::sys::fs::remove_directories(path);
}

Status checkMachine(Job &job) {
  KERF_LET(program, buildProgram(job.module()));
  const rt::RunRequest &request = job.options.run;
  const bool isCpu = job.options.target == TargetKind::Cpu;
  if (!isCpu && !job.options.emulate)
    return checkGpus(program, request);
  return rt::checkHost(program, request.launched ? 1 : program.numRanks(),
                       isCpu ? request.threads : 1);
}

Status completeFiles(Job &job, func::FuncOp model, const std::string &folder) {
  std::vector<NamedTensor> tensors = NamedTensor::all(model);
  rt::RunRequest &request = job.options.run;
  const int64_t seed = std::max<int64_t>(request.train.seed, 0);
  if (request.inputs.empty()) {
    request.inputs = folder + "/inputs.safetensors";
    auto inputs = llvm::filter_to_vector(tensors, std::mem_fn(&NamedTensor::isInput));
    ArrayRef<int64_t> logits;
    if (job.options.compile.train && !isOwnLoss(typeOf(NamedTensor::result(model, 0).value())))
      logits = NamedTensor::result(model, 0).globalShape();
    KERF_TRY(writeRandomTensors(request.inputs, inputs, seed, logits));
  }
  auto parameters = llvm::filter_to_vector(tensors, std::mem_fn(&NamedTensor::isParameter));
  if (!job.weights().empty() || parameters.empty())
    return {};
  request.weights = folder + "/weights.safetensors";
  if (!request.isRemote())
    KERF_TRY(print("The model has no weights, so they are random.\n"));
  return writeRandomTensors(request.weights, parameters, seed);
}

/// Leaves the model as it would be with no word of meshes.
static void removeLayouts(func::FuncOp model) {
  auto without = [&](DictionaryAttr attributes) {
    return DictionaryAttr::get(model.getContext(),
                               llvm::filter_to_vector(attributes, [](NamedAttribute attribute) {
                                 return !attribute.getName().strref().starts_with("dist.");
                               }));
  };
  SmallVector<DictionaryAttr> arguments, results;
  model.getAllArgAttrs(arguments);
  model.getAllResultAttrs(results);
  model.setAllArgAttrs(llvm::map_to_vector(arguments, without));
  model.setAllResultAttrs(llvm::map_to_vector(results, without));
  model->getParentOp()->walk(
      [&](Operation *op) { op->setDiscardableAttrs(without(op->getDiscardableAttrDictionary())); });
}

Options onOneRank(Options options) {
  CompileOptions split = std::exchange(options.compile, {.train = options.compile.train});
  // A field takes whatever it gave, so this cannot fail.
  for (const auto &[from, to] : llvm::zip_equal(optionTable(split), optionRows(options.compile)))
    if (from.has(Option::Recorded) && !from.isDefault())
      (void)to.field.set({from.field.get()});
  options.target = TargetKind::Cpu;
  options.maxMemory.reset();
  return options;
}

Status importWhole(Job &job) {
  job.printsWarnings = false;
  KERF_TRY(job.import());
  removeLayouts(job.model());
  return {};
}

Status ReferenceComparison::import() {
  KERF_TRY(split.import());
  return importWhole(whole);
}

static double normOf(const rt::StoredTensor &tensor) {
  double squares = 0;
  for (int64_t i = 0, count = *rt::denseBytes(rt::DType::U8, tensor.shape); i < count; ++i) {
    double value = 0;
    tensor.read(i, 1, 1, rt::DType::F64, &value);
    squares += value * value;
  }
  return std::sqrt(squares);
}

/// Some gradients are zero but for rounding, such as that of a key's bias. So none is judged
/// against less than a hundredth of the norm of them all. If that too is only rounding, which
/// shows beside the loss, the loss takes its place.
static Result<Distances> compareSteps(const Job &split, const Job &whole) {
  constexpr double leastShare = 0.01, rounding = 1e-6;
  KERF_LET(actual, rt::TensorFile::open(split.options.run.train.saveGrads));
  KERF_LET(expected, rt::TensorFile::open(whole.options.run.train.saveGrads));
  KERF_LET(gradients, rt::compareFiles(actual, expected));
  auto distance = [](double a, double b, double least = 0) {
    const double judge = std::max(std::abs(b), least);
    return std::abs(a - b) / (judge == 0 ? 1 : judge);
  };
  const rt::Measured &own = *split.report.measured, &reference = *whole.report.measured;
  const double loss = std::abs(reference.losses[0]), globalNorm = reference.gradNorms[0];
  const double least = leastShare * (globalNorm < rounding * loss ? loss : globalNorm);
  Distances distances = {
      {"the loss", distance(own.losses[0], reference.losses[0])},
      {"the norm of the gradients", distance(own.gradNorms[0], globalNorm, least)}};
  for (const auto &[name, relative] : gradients) {
    const double norm = normOf(*expected.find(name));
    const double judge = std::max(norm, least);
    distances["the gradient of " + quote(name)] =
        judge == 0 ? relative : relative * (norm == 0 ? 1 : norm) / judge;
  }
  return distances;
}

Status runOnce(Job &job, rt::RunRequest request, const std::string &results) {
  if (job.options.compile.train) {
    request.train.data = std::exchange(request.inputs, "");
    request.train.eosToken.reset();
    request.train.saveGrads = results;
    request.train.steps = 1;
    request.train.quiet = true;
  } else {
    request.outputs = results;
  }
  job.options.run = std::move(request);
  return job.run();
}

Result<Distances> compareRuns(const Job &job, const Job &reference) {
  if (job.options.compile.train)
    return compareSteps(job, reference);
  KERF_LET(actual, rt::TensorFile::open(job.options.run.outputs));
  KERF_LET(expected, rt::TensorFile::open(reference.options.run.outputs));
  return rt::compareFiles(actual, expected);
}

Status ReferenceComparison::run(const std::string &folder) {
  const rt::RunRequest request = split.options.run;
  KERF_TRY(runOnce(split, request, folder + "/mesh.safetensors"));
  return runOnce(whole, request, folder + "/one-rank.safetensors");
}

} // namespace kerf::driver
