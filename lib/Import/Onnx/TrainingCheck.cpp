#include "TrainingCheck.h"

#include "kerf/Dialect/Model.h"
#include "kerf/Dialect/TrainingNotes.h"
#include "kerf/Support/Formatting.h"

#include "llvm/ADT/StringExtras.h"

#include <onnx/onnx_pb.h>

namespace kerf::onnx {
namespace {

using Stored = const rt::OnnxTensor *;

/// The exporter that is based on torch.export merges no larger tensors.
constexpr int64_t largestMerged = 1024;

int64_t countOf(Stored stored) { return nn::boundedProduct(stored->shape); }

StringRef bytesOf(Stored stored, int64_t first, int64_t count) {
  int64_t width = rt::byteWidth(*rt::onnxDType(stored->typeNumber));
  return {*stored->data + first * width, static_cast<size_t>(count * width)};
}

bool hasEqualRows(Stored stored) {
  int64_t length = stored->shape.empty() ? 1 : stored->shape.back();
  DenseSet<StringRef> rows;
  for (int64_t first = 0; first < countOf(stored); first += length)
    if (!rows.insert(bytesOf(stored, first, length)).second)
      return true;
  return false;
}

/// Compares a grid of elements, which is enough for a suspicion, and reads little of a large file.
bool looksTransposed(Stored copy, Stored original) {
  constexpr int64_t samples = 64;
  int64_t rows = copy->shape[0], columns = copy->shape[1];
  bool varies = false;
  for (int64_t row = 0; row < rows; row += llvm::divideCeilSigned(rows, samples))
    for (int64_t column = 0; column < columns; column += llvm::divideCeilSigned(columns, samples)) {
      StringRef element = bytesOf(copy, row * columns + column, 1);
      if (element != bytesOf(original, column * rows + row, 1))
        return false;
      varies |= element != bytesOf(copy, 0, 1);
    }
  return varies;
}

/// Whether a layer of torch.nn would name a parameter so, or the exporter a product's matrix.
bool isLayersParameter(StringRef name) {
  auto [module, leaf] = name.rsplit('.');
  if (leaf.empty())
    return name.starts_with("onnx::");
  // The `bias` of a GPT's attention is its causal mask.
  if (leaf == "bias" && (module.ends_with("attn") || module.ends_with("attention")))
    return false;
  leaf.consume_front("in_proj_");
  return leaf == "weight" || leaf == "bias";
}

class TrainingCheck {
public:
  explicit TrainingCheck(const Program &program)
      : graph(program.outline.graph()), initializers(program.initializers) {
    for (const TensorProto &initializer : graph.initializer())
      if (Stored stored = program.outline.tensor(initializer);
          stored && holdsFloats(*stored) && countOf(stored) > 0 && program.computesWith(*stored))
        used.push_back(stored);
  }

  Status run() {
    if (!initializers.hasSignature()) {
      KERF_TRY(checkAliases());
      return checkUnexplained();
    }
    KERF_TRY(checkFolded());
    readCalls();
    KERF_TRY(checkMissing());
    return checkShared();
  }

private:
  Error refusal(const std::string &cause) const {
    std::string options = initializers.hasSignature()
                              ? "optimize=False"
                              : "do_constant_folding=False and keep_initializers_as_inputs=True";
    return {cause + ", so training would not update the model's own parameters",
            "give torch.onnx.export " + options + ", or train a .pt2 archive"};
  }

  /// The TorchScript exporter stores equal tensors once, and keeps the other names as Identities.
  Status checkAliases() const {
    for (const NodeProto &node : graph.node()) {
      if (node.op_type() != "Identity" || !StringRef(node.name()).starts_with("Identity_") ||
          node.input_size() != 1 || node.output_size() != 1)
        continue;
      Stored source = initializers.find(node.input(0));
      if (source && holdsFloats(*source) && !isStatistic(node.output(0)))
        return refusal("the exporter merged " + quote(node.output(0)) + " with " +
                       quote(source->name) + ", which was equal");
    }
    return {};
  }

  /// With no notes, only a product's matrix can be taken for one parameter, transposed.
  Status checkUnexplained() const {
    llvm::StringSet<> factors;
    for (const NodeProto &node : graph.node())
      if (node.op_type() == "MatMul" || node.op_type() == "Gemm")
        factors.insert_range(node.input());
    // Tied weights are embeddings and heads, of which no model has many of one shape.
    constexpr size_t mostCompared = 16;
    std::map<std::tuple<int64_t, int64_t, int64_t>, SmallVector<Stored>> matrices;
    for (Stored stored : used)
      if (stored->shape.size() == 2 && !initializers.isUnexplained(*stored))
        matrices[{stored->typeNumber, stored->shape[1], stored->shape[0]}].push_back(stored);

    for (Stored stored : used) {
      if (!initializers.isUnexplained(*stored))
        continue;
      // That exporter makes an initializer only of what comes from the model's own tensors.
      if (isScalar(*stored) && !StringRef(stored->name).starts_with("onnx::"))
        continue;
      if (stored->shape.size() != 2 || !factors.contains(stored->name))
        return refusal("the exporter folded parameters or buffers into " + quote(stored->name));
      ArrayRef<Stored> alike = matrices[{stored->typeNumber, stored->shape[0], stored->shape[1]}];
      for (Stored original : alike.take_front(mostCompared)) {
        KERF_TRY(requireData(stored));
        KERF_TRY(requireData(original));
        if (looksTransposed(stored, original))
          return refusal("the exporter made " + quote(stored->name) + " a copy of " +
                         quote(original->name) + ", which may have been tied to it");
      }
    }
    return {};
  }

  static Status requireData(Stored stored) {
    if (stored->data.ok())
      return {};
    return Error{"to train this export, kerf must see what the exporter copied, but " +
                     stored->data.error().message,
                 stored->data.error().remedy};
  }

  /// A folded tensor can stand for a parameter if it has each element at most once, and unchanged.
  Status checkFolded() {
    for (Stored stored : used)
      holders[stored->name] = stored;
    for (Stored stored : used) {
      if (initializers.isUnexplained(*stored) && !isScalar(*stored) && !initializers.notesFolding())
        return refusal("the file does not say what the exporter folded into " +
                       quote(stored->name));
      SmallVector<StringRef> parameters = initializers.parametersIn(*stored);
      if (parameters.empty() || initializers.transposedIn(*stored))
        continue;
      bool isFaithful = initializers.isRearranged(*stored);
      // Such as the rows of a table of positions, looked up with an `arange`.
      if (stemOf(stored->name) == "embedding") {
        KERF_TRY(requireData(stored));
        isFaithful = !hasEqualRows(stored);
      }
      if (!isFaithful || parameters.size() > 1)
        return refusal("the exporter folded " + quote(parameters.front()) +
                       ", and what the model computes from it, into " + quote(stored->name));
      if (auto [holder, isNew] = holders.try_emplace(parameters.front(), stored); !isNew)
        return refusal("the exporter copied " + quote(parameters.front()) + " into both " +
                       quote(holder->second->name) + " and " + quote(stored->name));
    }
    return {};
  }

  /// Compares what each node reads with what its call read before the graph was optimized.
  void readCalls() {
    for (const NodeProto &node : graph.node()) {
      std::string call = exportedCallOf(node), path = modulePathOf(node, "");
      llvm::StringSet<> operands;
      for (StringRef part : llvm::split(call, '%'))
        operands.insert(part.take_until([](char c) { return c != '_' && !llvm::isAlnum(c); }));
      called.insert_range(operands.keys());
      // The optimizer turns every Constant into an initializer.
      isUnoptimized |= node.op_type() == "Constant" && !initializers.notesFolding();
      for (StringRef input : node.input()) {
        auto listed = initializers.listed.find(input);
        if (listed == initializers.listed.end() || !listed->second.isParameter)
          continue;
        if (!call.empty())
          (operands.contains(listed->second.placeholder) ? readAsItself : readAsOther)
              .insert(input);
        StringRef leaf = input.substr(input.rfind('.') + 1);
        for (StringRef module : {StringRef(path), StringRef(path).rsplit('.').first})
          tiedNames.insert((module + "." + leaf).str());
      }
    }
  }

  /// A parameter is rightly absent if it is another name of a tied one, or if nothing reads it. The
  /// second cannot be told from an optimizer's dropping a factor of one, or a fused batch norm.
  Status checkMissing() const {
    for (const auto &[name, listed] : initializers.listed) {
      if (!listed.isParameter || holders.contains(name) || initializers.find(name))
        continue;
      if (called.contains(listed.placeholder) || !(isUnoptimized || tiedNames.contains(name))) {
        Error error = refusal("the file lacks the parameter " + quote(name) +
                              ", which the exporter merged with an equal one or folded away");
        error.remedy += "; if the model does not use that parameter, delete it";
        return error;
      }
    }
    return {};
  }

  Status checkShared() const {
    for (Stored stored : used)
      if (countOf(stored) <= largestMerged && readAsItself.contains(stored->name) &&
          readAsOther.contains(stored->name) && !isUnoptimized)
        return refusal("the exporter merged " + quote(stored->name) +
                       " with a buffer or a constant that was equal");
    return {};
  }

  const GraphProto &graph;
  const Initializers &initializers;
  /// The float initializers that the model computes with.
  std::vector<Stored> used;
  /// The initializer that stands for each parameter.
  llvm::StringMap<Stored> holders;
  /// The operands of the exported program's calls.
  llvm::StringSet<> called;
  /// The parameters that a node reads where its call did, and where its call read something else.
  llvm::StringSet<> readAsItself, readAsOther;
  /// The names that parameters would have in the modules that read them, or in their parents.
  llvm::StringSet<> tiedNames;
  bool isUnoptimized = false;
};

} // namespace

void noteForTraining(ModuleOp module, const Program &program) {
  if (!program.outline.isFromPyTorch())
    return;
  noteRefusal(module, TrainingCheck(program).run());
  if (program.initializers.hasSignature())
    return;
  // The TorchScript exporter stores all of state_dict alike, so only the names are left to go by.
  SmallVector<Attribute> doubtful;
  for (NamedTensor tensor : NamedTensor::all(module.lookupSymbol<func::FuncOp>("main")))
    if (tensor.isWeight() && !isLayersParameter(tensor.name()))
      doubtful.push_back(tensor.get(attr::param));
  if (!doubtful.empty())
    setTrainingNote(module, note::mayBeBuffers, ArrayAttr::get(module.getContext(), doubtful));
}

} // namespace kerf::onnx
