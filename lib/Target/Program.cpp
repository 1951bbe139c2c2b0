#include "kerf/Target/Program.h"

#include "Notes.h"

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Scope.h"
#include "kerf/Dialect/Statistics.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kerf {

static_assert(exec::bufferAlignment == rt::arenaAlignment &&
              exec::AttentionOp::maxBatchDims == rt::maxAttentionBatchDims &&
              exec::AttentionOp::maxHeadSize == rt::maxAttentionHeadSize);

static MemRefType memrefOf(Value value) { return cast<MemRefType>(value.getType()); }

rt::DType toDType(Type element) {
  using enum rt::DType;
  unsigned bits = element.getIntOrFloatBitWidth();
  if (isa<FloatType>(element))
    return element.isBF16() ? BF16 : bits == 16 ? F16 : bits == 32 ? F32 : F64;
  return bits == 1 ? Bool : bits == 8 ? I8 : bits == 16 ? I16 : bits == 32 ? I32 : I64;
}

static rt::DType dtypeOf(Value buffer) { return toDType(memrefOf(buffer).getElementType()); }

static int64_t offsetOf(Value buffer) { return *exec::bufferOf(buffer).getOffset(); }

static rt::Strided stridedOf(Value view) {
  auto [strides, offset] = memrefOf(view).getStridesAndOffset();
  return {offsetOf(view) + offset * byteWidth(memrefOf(view).getElementType()),
          {strides.begin(), strides.end()}};
}

static std::optional<rt::Strided> stridedIfAny(Value view) {
  return view ? std::optional(stridedOf(view)) : std::nullopt;
}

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
  explicit Describer(ModuleOp module) : module(module), layouts(module) {
    program.mesh = layouts.rankAxes();
    if (auto layout = module->getAttrOfType<StringAttr>(attr::checkpointLayout))
      program.checkpointLayout = layout.str();
    if (layouts.stageAxis() && layouts.timeAxis())
      program.microbatches = layouts.timeAxis()->size;
    for (exec::KernelOp kernel : module.getOps<exec::KernelOp>()) {
      kernelIds[kernel.getSymName()] = program.kernels.size();
      program.kernels.push_back(kernel.getSymName().str());
    }
  }

  rt::Program describe(exec::ProgramOp source) {
    program.arenaBytes = *source.getArena();
    program.notes = notes.emplace(source).plan;
    DenseMap<Operation *, int64_t> tasks;
    for (Operation &op : *source.getBody())
      TypeSwitch<Operation *>(&op)
          .Case([&](exec::BufferOp buffer) { addBuffer(buffer); })
          .Case([&](exec::RepeatOp repeat) {
            program.loop = {std::ssize(program.step), 0, repeat.getCount()};
          })
          .Case([&](exec::EndRepeatOp) { program.loop->end = std::ssize(program.step); })
          .Case([&](exec::TaskOp task) {
            tasks[task] = std::ssize(program.tasks);
            program.tasks.push_back(describe(task));
          })
          .Case([&](exec::RunOp run) {
            program.runs.push_back(
                {std::ssize(program.step), tasks[run.getTaskOp()], run.getMicrobatch()});
          })
          .Default([&](Operation *) { append(&op, program.step); });
    return std::move(program);
  }

  /// Of a pipeline, from each rank's own program.
  rt::Program join(std::vector<rt::Program> parts) {
    program.partAxis = stageAxis();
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
  void append(Operation *op, std::vector<rt::Instruction> &instructions) {
    TypeSwitch<Operation *>(op)
        .Case<exec::LaunchOp, exec::MatmulOp, exec::AttentionOp, exec::AttentionGradOp,
              exec::ScatterAddOp, exec::CollectiveOp, exec::ExchangeOp, exec::WaitOp>(
            [&](auto typed) {
              instructions.push_back(
                  {instruction(typed), scopeOf(op).label().str(), notes->of(op)});
            });
  }

  rt::TaskBody describe(exec::TaskOp task) {
    llvm::SaveAndRestore ownIds(collectiveIds, DenseMap<Value, int64_t>());
    rt::TaskBody body;
    std::map<int64_t, exec::BufferOp> shifted;
    for (Operation &op : *task.getBody()) {
      append(&op, body.instructions);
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

  rt::RankAxis stageAxis() const {
    return {layouts.mesh().rankStride(*layouts.stageAxis()), layouts.stageAxis()->size};
  }

  rt::RankAxes rankAxes(dist::AxesAttr axes) const {
    rt::RankAxes result;
    for (Axis axis : axes ? layouts.fromAttr(axes) : Axes())
      result.push_back({layouts.mesh().rankStride(axis), axis.size});
    return result;
  }

  void bind(exec::BufferOp op, rt::Role role) {
    ArrayRef<int64_t> shape = op.getShape().value_or(op.getType().getShape());
    ViewAttr view = op.getView().value_or(ViewAttr::identity(op.getContext(), shape));
    rt::Binding binding{role,        op.getName()->str(), {},
                        dtypeOf(op), view.getShape(),     view.getStart(),
                        {},          *op.getOffset()};
    if (ArrayAttr aliases = op.getAliasesAttr())
      for (StringRef alias : aliases.getAsValueRange<StringAttr>())
        binding.aliases.push_back(alias.str());
    for (auto [dim, size] : llvm::enumerate(shape))
      binding.dims.push_back({size, view.getDims()[dim], view.getSteps()[dim],
                              rankAxes(op.getLayout() ? op.getLayout()->getDims()[dim] : nullptr)});
    binding.initial = llvm::StringSwitch<rt::Initial>(op.getInitial().value_or(""))
                          .Case("normal", rt::Initial::Normal)
                          .Case("ones", rt::Initial::Ones)
                          .Case("zeros", rt::Initial::Zeros)
                          .Default(rt::Initial::None);
    binding.isCopy = op.getCopy();
    for (int64_t microbatch : llvm::seq(op.getShifts() ? program.microbatches : 1)) {
      binding.offset = *op.offsetFor(microbatch);
      binding.rankShift = microbatch * program.numRanks();
      program.bindings.push_back(binding);
    }
  }

  void addBuffer(exec::BufferOp op) {
    switch (op.getRole()) {
    case exec::BufferRole::Scratch:
      return;
    case exec::BufferRole::Parameter:
      return bind(op, rt::Role::Parameter);
    case exec::BufferRole::Input:
      return bind(op, rt::Role::Input);
    case exec::BufferRole::Output:
      if (op.getName() != statisticsOutput || !module->hasAttr(attr::statistics))
        return bind(op, rt::Role::Output);
      program.statistics = readStatistics(module, op);
      return;
    case exec::BufferRole::State:
      return bind(op, rt::Role::State);
    case exec::BufferRole::Gradient:
      program.trains = true;
      return bind(op, rt::Role::Gradient);
    case exec::BufferRole::Setting:
      return bind(op, rt::Role::Setting);
    case exec::BufferRole::Literal:
      return program.literals.push_back(
          {*op.getOffset(), bytesOf(cast<DenseElementsAttr>(*op.getContents()))});
    case exec::BufferRole::Rank:
      program.rankOffset = op.getOffset();
      return;
    case exec::BufferRole::Check:
      return program.checks.push_back(
          {*op.getOffset(), op.getRange()->front(), op.getRange()->back(),
           op.getName().value_or("an index").str(), scopeOf(op).label().str()});
    }
  }

  rt::Launch instruction(exec::LaunchOp op) {
    rt::Launch launch{kernelIds.lookup(op.getKernel()), {}, op.getAlongside()};
    llvm::append_range(launch.offsets, llvm::map_range(op.getOperands(), offsetOf));
    return launch;
  }

  static rt::Matmul instruction(exec::MatmulOp op) {
    ArrayRef<int64_t> out = memrefOf(op.getOut()).getShape();
    Value addend = op.getAccumulates() ? op.getOut() : op.getAddend();
    return {dtypeOf(op.getLhs()),
            out[0],
            out[1],
            out[2],
            memrefOf(op.getLhs()).getDimSize(2),
            stridedOf(op.getLhs()),
            stridedOf(op.getRhs()),
            stridedOf(op.getOut()),
            stridedIfAny(addend),
            dtypeOf(op.getOut()) != dtypeOf(op.getLhs())};
  }

  template <typename Op>
  static rt::Attention attentionOf(Op op) {
    ArrayRef<int64_t> out = memrefOf(op.getOut()).getShape();
    ArrayRef<int64_t> key = memrefOf(op.getKey()).getShape().take_back(2);
    Value mask = op.getMask(), rowState = op.getRowState();
    return {.dtype = dtypeOf(op.getOut()),
            .batch = out.drop_back(2),
            .queries = out[out.size() - 2],
            .keys = key[0],
            .headSize = key[1],
            .valueSize = out.back(),
            .query = stridedOf(op.getQuery()),
            .key = stridedOf(op.getKey()),
            .value = stridedOf(op.getValue()),
            .out = stridedOf(op.getOut()),
            .mask = stridedIfAny(mask),
            .maskType = mask ? dtypeOf(mask) : rt::DType::Bool,
            .scale = op.getScale().convertToDouble(),
            .causal = op.getCausal(),
            .window = op.getWindow(),
            .rowState = stridedIfAny(rowState),
            .dropout = rowState ? op.getDropoutAttr().getValueAsDouble() : 0,
            .logSumExp = stridedIfAny(op.getLogSumExp())};
  }

  static rt::Attention instruction(exec::AttentionOp op) {
    rt::Attention attention = attentionOf(op);
    if (Value first = op.getFirstPosition())
      attention.firstPosition = offsetOf(first);
    return attention;
  }

  static rt::AttentionGrad instruction(exec::AttentionGradOp op) {
    return {.forward = attentionOf(op),
            .outGrad = stridedOf(op.getOutGrad()),
            .queryGrad = stridedOf(op.getQueryGrad()),
            .keyGrad = stridedOf(op.getKeyGrad()),
            .valueGrad = stridedOf(op.getValueGrad()),
            .scratch = offsetOf(op.getScratch())};
  }

  static rt::ScatterAdd instruction(exec::ScatterAddOp op) {
    ArrayRef<int64_t> out = memrefOf(op.getOut()).getShape();
    return {.dtype = dtypeOf(op.getOut()),
            .batch = out[0],
            .count = memrefOf(op.getIndices()).getDimSize(1),
            .rows = out[1],
            .width = out[2],
            .updates = stridedOf(op.getUpdates()).offset,
            .indices = stridedOf(op.getIndices()).offset,
            .out = stridedOf(op.getOut()).offset};
  }

  rt::Collective instruction(exec::CollectiveOp op) {
    int64_t id = collectiveIds.try_emplace(op.getEvent(), collectiveIds.size()).first->second;
    // The dialect's enums list their cases in the runtime's order.
    return {static_cast<rt::CollectiveKind>(op.getKind()),
            static_cast<rt::Reduction>(op.getReduction()),
            dtypeOf(op.getInput()),
            rankAxes(op.getAxes()),
            rankAxes(op.getTargetAttr()),
            memrefOf(op.getInput()).getNumElements(),
            offsetOf(op.getInput()),
            offsetOf(op.getOutput()),
            id};
  }

  rt::Collective instruction(exec::ExchangeOp op) {
    rt::Collective exchange{.kind = rt::CollectiveKind::Exchange, .group = {stageAxis()}};
    exchange.id = collectiveIds.try_emplace(op.getEvent(), collectiveIds.size()).first->second;
    for (auto [index, operand] : llvm::enumerate(op.getOperands())) {
      exec::BufferOp buffer = exec::bufferOf(operand);
      exchange.messages.push_back({index < op.getSent().size(), op.getPeers()[index],
                                   *buffer.offsetFor(op.getMicrobatches()[index]),
                                   buffer.getBytes()});
    }
    return exchange;
  }

  rt::Wait instruction(exec::WaitOp op) { return {collectiveIds.lookup(op.getEvent())}; }

  ModuleOp module;
  LayoutTable layouts;
  std::optional<NoteReader> notes;
  rt::Program program;
  DenseMap<StringRef, int64_t> kernelIds;
  DenseMap<Value, int64_t> collectiveIds;
};

} // namespace

Result<rt::Program> buildProgram(ModuleOp module) {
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
  for (exec::ProgramOp program : programs)
    parts.push_back(Describer(module).describe(program));
  rt::Program whole = stages ? Describer(module).join(std::move(parts)) : std::move(parts.front());
  whole.conventions = readConventions(module);
  return withRecipe(module, std::move(whole));
}

} // namespace kerf
