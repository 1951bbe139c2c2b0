#include "kerf/Target/Program.h"

#include "ProfileMetadata.h"

#include "kerf/Dialect/Batches.h"
#include "kerf/Dialect/Instructions.h"
#include "kerf/Dialect/Scope.h"
#include "kerf/Dialect/Statistics.h"
#include "kerf/Support/Formatting.h"

namespace kerf {

static_assert(exec::bufferAlignment == rt::arenaAlignment);

static std::vector<uint8_t> bytesOf(DenseElementsAttr contents) {
  std::vector<uint8_t> bytes;
  int64_t width = byteWidth(contents.getElementType());
  auto append = [&](const APInt &bits) {
    for (int64_t byte = 0; byte < width; ++byte)
      bytes.push_back(bits.getZExtValue() >> (8 * byte));
  };
  if (isa<FloatType>(contents.getElementType()))
    for (const APFloat &number : contents.getValues<APFloat>())
      append(number.bitcastToAPInt());
  else
    llvm::for_each(contents.getValues<APInt>(), append);
  return bytes;
}

static Result<rt::Initial> initialOf(exec::BufferOp op) {
  if (!op.getInitial())
    return rt::Initial::None;
  const StringRef name = *op.getInitial();
  if (name == "normal")
    return rt::Initial::Normal;
  if (name == "ones")
    return rt::Initial::Ones;
  if (name == "zeros")
    return rt::Initial::Zeros;
  return Error{quote(*op.getName()) + " has the unknown initial value " + quote(name),
               "the initial values are 'normal', 'ones' and 'zeros'"};
}

/// They are no part of the IR: no pass reads them, and no command prints them.
constexpr StringLiteral optionsAttribute = "recipe.options", identityAttribute = "recipe.identity";

void attachRecipe(ModuleOp module, const std::map<std::string, std::string> &options,
                  const std::map<std::string, std::string> &identity) {
  for (auto [name, texts] :
       {std::pair(optionsAttribute, &options), {identityAttribute, &identity}}) {
    NamedAttrList entries;
    for (const auto &[key, text] : *texts)
      entries.append(key, StringAttr::get(module.getContext(), text));
    module->setAttr(name, entries.getDictionary(module.getContext()));
  }
}

static rt::Program withRecipe(ModuleOp module, rt::Program program) {
  for (auto [name, texts] :
       {std::pair(optionsAttribute, &program.options), {identityAttribute, &program.identity}})
    if (auto entries = module->getAttrOfType<DictionaryAttr>(name))
      for (NamedAttribute entry : entries)
        if (auto text = dyn_cast<StringAttr>(entry.getValue()))
          texts->emplace_back(entry.getName().str(), text.str());
  return program;
}

namespace {

class Describer {
public:
  Describer(ModuleOp module, ArrayRef<exec::KernelOp> kernels) : module(module), layouts(module) {
    program.mesh = layouts.rankAxes();
    if (auto layout = module->getAttrOfType<StringAttr>(attr::checkpointLayout))
      program.checkpointLayout = layout.str();
    if (layouts.stageAxis() && layouts.timeAxis())
      program.microbatches = layouts.timeAxis()->size;
    for (exec::KernelOp kernel : kernels) {
      if (kernel->getParentOp() == module)
        kernelIds[kernel.getSymName()] = program.kernels.size();
      program.kernels.push_back(nameOf(kernel));
    }
  }

  Result<rt::Program> describe(exec::ProgramOp source) {
    program.arenaBytes = *source.getArena();
    program.notes = notes.emplace(source).plan;
    exec::InstructionBuilder builder(layouts, kernelIds);
    DenseMap<Operation *, int64_t> tasks;
    for (Operation &op : *source.getBody()) {
      const int64_t next = std::ssize(program.step);
      if (auto buffer = dyn_cast<exec::BufferOp>(op)) {
        KERF_TRY(addBuffer(buffer));
      } else if (auto repeat = dyn_cast<exec::RepeatOp>(op)) {
        program.loop = {next, 0, repeat.getCount()};
      } else if (isa<exec::EndRepeatOp>(op)) {
        program.loop->end = next;
      } else if (auto task = dyn_cast<exec::TaskOp>(op)) {
        KERF_LET(body, describe(task));
        tasks[task] = std::ssize(program.tasks);
        program.tasks.push_back(std::move(body));
      } else if (auto run = dyn_cast<exec::RunOp>(op)) {
        program.runs.push_back({next, tasks[run.getTaskOp()], run.getMicrobatch()});
      } else {
        KERF_TRY(append(&op, builder, program.step));
      }
    }
    return std::move(program);
  }

  /// Of a pipeline, from each rank's own program.
  rt::Program join(std::vector<rt::Program> parts) {
    program.partAxis = exec::rankAxisOf(layouts, *layouts.stageAxis());
    for (auto [rank, part] : llvm::enumerate(parts)) {
      for (rt::Binding &binding : std::exchange(part.bindings, {})) {
        binding.holders = {*program.partAxis, int64_t(rank)};
        program.bindings.push_back(std::move(binding));
      }
      program.arenaBytes = std::max(program.arenaBytes, part.arenaBytes);
      program.trains |= part.trains;
    }
    program.parts = std::move(parts);
    return std::move(program);
  }

private:
  Status append(Operation *op, exec::InstructionBuilder &builder,
                std::vector<rt::Instruction> &instructions) {
    if (exec::isDeclaration(op))
      return {};
    KERF_LET(operation, builder.build(op));
    instructions.push_back({std::move(operation), scopeOf(op).label().str(), notes->of(op)});
    return {};
  }

  Result<rt::TaskBody> describe(exec::TaskOp task) {
    exec::InstructionBuilder builder(layouts, kernelIds);
    rt::TaskBody body;
    std::map<int64_t, exec::BufferOp> shifted;
    for (Operation &op : *task.getBody()) {
      KERF_TRY(append(&op, builder, body.instructions));
      for (Value operand : op.getOperands())
        if (exec::BufferOp buffer = exec::bufferOf(operand); buffer && buffer.getShifts())
          shifted[*buffer.getOffset()] = buffer;
    }
    for (auto [offset, buffer] : shifted) {
      const int64_t bytes = llvm::alignTo(buffer.getBytes(), exec::bufferAlignment);
      rt::Frame *last = body.frames.empty() ? nullptr : &body.frames.back();
      if (last && last->offset + last->bytes == offset &&
          *buffer.getShifts() == ArrayRef(last->shifts))
        last->bytes += bytes;
      else
        body.frames.push_back({offset, bytes, *buffer.getShifts()});
    }
    return body;
  }

  Status bind(exec::BufferOp op, rt::Role role) {
    ArrayRef<int64_t> shape = op.getShape().value_or(op.getType().getShape());
    ViewAttr view = op.getView().value_or(ViewAttr::identity(op.getContext(), shape));
    rt::Binding binding{role,        op.getName()->str(), {},
                        dtypeOf(op), view.getShape(),     view.getStart(),
                        {},          *op.getOffset()};
    if (op->hasAttr(attr::isUnsigned))
      binding.dtype = rt::asUnsigned(binding.dtype);
    if (ArrayAttr aliases = op.getAliasesAttr())
      for (StringRef alias : aliases.getAsValueRange<StringAttr>())
        binding.aliases.push_back(alias.str());
    for (auto [dim, size] : llvm::enumerate(shape))
      binding.dims.push_back(
          {size, view.getDims()[dim], view.getSteps()[dim],
           exec::rankAxesOf(layouts, op.getLayout() ? op.getLayout()->getDims()[dim] : nullptr)});
    KERF_LET(initial, initialOf(op));
    binding.initial = initial;
    binding.isCopy = op.getCopy();
    for (int64_t microbatch : llvm::seq(op.getShifts() ? program.microbatches : 1)) {
      binding.offset = *op.offsetFor(microbatch);
      binding.rankShift = microbatch * program.numRanks();
      program.bindings.push_back(binding);
    }
    return {};
  }

  Status addBuffer(exec::BufferOp op) {
    switch (op.getRole()) {
    case exec::BufferRole::Scratch:
      return {};
    case exec::BufferRole::Parameter:
      return bind(op, rt::Role::Parameter);
    case exec::BufferRole::Input:
      return bind(op, rt::Role::Input);
    case exec::BufferRole::Output:
      if (op.getName() != statisticsOutput || !module->hasAttr(attr::statistics))
        return bind(op, rt::Role::Output);
      return readStatistics(module, op, program.statistics.emplace());
    case exec::BufferRole::State:
      return bind(op, rt::Role::State);
    case exec::BufferRole::Gradient:
      program.trains = true;
      return bind(op, rt::Role::Gradient);
    case exec::BufferRole::Setting:
      return bind(op, rt::Role::Setting);
    case exec::BufferRole::Literal:
      program.literals.push_back(
          {*op.getOffset(), bytesOf(cast<DenseElementsAttr>(*op.getContents()))});
      return {};
    case exec::BufferRole::Rank:
      program.rankOffset = op.getOffset();
      return {};
    case exec::BufferRole::Check:
      program.checks.push_back({*op.getOffset(), op.getRange()->front(), op.getRange()->back(),
                                op.getName().value_or("an index").str(),
                                scopeOf(op).label().str()});
      return {};
    }
    llvm_unreachable("the attribute holds one of the cases");
  }

  ModuleOp module;
  LayoutTable layouts;
  std::optional<NoteReader> notes;
  rt::Program program;
  exec::InstructionBuilder::KernelIds kernelIds;
};

} // namespace

SmallVector<exec::KernelOp> kernelsOf(ModuleOp module) {
  auto kernels = llvm::to_vector(module.getOps<exec::KernelOp>());
  for (ModuleOp entry : module.getOps<ModuleOp>())
    llvm::append_range(kernels, entry.getOps<exec::KernelOp>());
  return kernels;
}

std::string nameOf(exec::KernelOp kernel) {
  auto owner = cast<ModuleOp>(kernel->getParentOp());
  const bool isInEntry = owner.getSymName() && owner->getParentOp();
  return ((isInEntry ? owner.getSymName()->str() + "." : "") + kernel.getSymName()).str();
}

static Result<rt::Program> describe(ModuleOp module, ArrayRef<exec::KernelOp> kernels) {
  auto programs = llvm::to_vector(module.getOps<exec::ProgramOp>());
  std::optional<Axis> stages = LayoutTable(module).stageAxis();
  bool isWhole = programs.size() == (stages ? stages->size : 1);
  for (auto [rank, program] : llvm::enumerate(programs))
    isWhole &= program.getArena() && (stages ? program.getRank() == rank : !program.getRank());
  if (!isWhole)
    return Error{std::string("the module does not hold one exec.program with a planned arena") +
                     (stages ? " for each rank of 'pp'" : ""),
                 "run kerf-opt --kerf-parallelize --kerf-lower on the model first"};
  std::vector<rt::Program> parts;
  for (exec::ProgramOp program : programs) {
    KERF_LET(part, Describer(module, kernels).describe(program));
    parts.push_back(std::move(part));
  }
  rt::Program whole =
      stages ? Describer(module, kernels).join(std::move(parts)) : std::move(parts.front());
  whole.conventions = readConventions(module);
  rt::upgradeSettings(whole);
  return whole;
}

Result<rt::Program> buildProgram(ModuleOp module) {
  const SmallVector<exec::KernelOp> kernels = kernelsOf(module);
  KERF_LET(program, describe(module, kernels));
  for (ModuleOp nested : module.getOps<ModuleOp>()) {
    KERF_LET(entry, describe(nested, kernels));
    entry.name = nested.getSymName().value_or("");
    program.entries.push_back(std::move(entry));
  }
  if (auto length = module->getAttrOfType<IntegerAttr>(rt::decoding::lengthAttribute))
    program.cacheLength = length.getInt();
  return withRecipe(module, std::move(program));
}

} // namespace kerf
