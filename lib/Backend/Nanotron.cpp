// Nanotron's way of going parallel: its options, its order of the ranks and its checkpoints.

#include "BuiltIn.h"

#include "kerf/Formats/Nanotron/Layout.h"
#include "kerf/Layout/AxisRoles.h"
#include "kerf/Support/Formatting.h"

namespace kerf {
namespace {

constexpr const char *tpMode = "tp_mode", *isAsync = "tp_linear_async_communication",
                     *regathers = "tp_recompute_allgather";

/// Each piece but the first travels while the one before it is multiplied.
constexpr int64_t asyncPieces = 2;

bool scatters(const CompileOptions &options) {
  return options.backendOptions.at(tpMode) == "REDUCE_SCATTER";
}

bool isOn(const CompileOptions &options, const char *key) {
  return options.backendOptions.at(key) == "true";
}

Result<Mesh> inNanotronsOrder(const Mesh &given) {
  const std::vector<std::string> order{nameOf(AxisRole::Pipeline).str(),
                                       nameOf(AxisRole::Data).str(),
                                       nameOf(AxisRole::Tensor).str()};
  for (auto [index, name] : llvm::enumerate(given.names()))
    if (!llvm::is_contained(order, name) && given.axis(index).size > 1)
      return Error{"the backend 'nanotron' has no mesh axis " + quote(name),
                   "its axes are " + quoteAll(order) + "; use those, or --backend default"};
  Mesh mesh;
  for (const std::string &name : order)
    if (std::optional<Axis> axis = given.find(name))
      KERF_TRY(mesh.addAxis(name, axis->size));
  return mesh;
}

class Nanotron : public Backend {
public:
  StringRef name() const override { return "nanotron"; }

  std::vector<BackendOption> options() const override {
    return {{tpMode,
             {"ALL_REDUCE", "REDUCE_SCATTER"},
             "REDUCE_SCATTER keeps the activations between tp layers split on the sequence"},
            {isAsync,
             {"false", "true"},
             "it splits each all-gather and reduce-scatter, and overlaps it with its matmul"},
            {regathers,
             {"true", "false"},
             "it gathers a layer's input again for the backward pass, in place of keeping it"}};
  }

  Status validate(CompileOptions &options) const override {
    const std::string remedy = "add --backend-option tp_mode=REDUCE_SCATTER";
    if (options.sequenceParallel && !scatters(options))
      return Error{"sequence parallelism needs tp_mode=REDUCE_SCATTER, but tp_mode is ALL_REDUCE",
                   remedy};
    if (isOn(options, isAsync) && !scatters(options))
      return Error{std::string(isAsync) +
                       " needs tp_mode=REDUCE_SCATTER, but tp_mode is ALL_REDUCE",
                   remedy};
    KERF_LET(mesh, inNanotronsOrder(options.mesh));
    options.mesh = mesh;
    return {};
  }

  LayerCommunication layers(const CompileOptions &options) const override {
    using Layers = LayerCommunication;
    Layers layers{.embedding = Layers::Embedding::ByRows};
    if (!scatters(options) || !options.mesh.find(nameOf(AxisRole::Tensor)))
      return layers;
    layers.row = Layers::Row::ReduceScatter;
    layers.column =
        isOn(options, regathers) ? Layers::Column::GathersAgain : Layers::Column::KeepsInput;
    layers.pieces = isOn(options, isAsync) ? asyncPieces : 1;
    return layers;
  }

  const rt::CheckpointLayout *ownCheckpointLayout() const override { return &rt::nanotronLayout(); }
};

} // namespace

std::unique_ptr<Backend> createNanotronBackend() { return std::make_unique<Nanotron>(); }

} // namespace kerf
