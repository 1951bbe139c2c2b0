// LSTM, GRU and Elman networks, unrolled in time. A layer projects the inputs of all its steps in
// one matmul, so a step has only the matmul of its state.

#include "OperatorTable.h"
#include "kerf/Import/Products.h"
#include "kerf/Import/Shaping.h"
#include "kerf/Import/Training.h"

#include "llvm/Support/FormatVariadic.h"

namespace kerf::pt2 {

using namespace nn;
using enum Function;

namespace {

enum class Kind { Lstm, Gru, Tanh, Relu };

/// The hidden state, and then an LSTM's cell state.
using State = SmallVector<Tensor, 2>;

/// One direction of one layer.
struct Cell {
  Kind kind;
  Tensor inputWeight, hiddenWeight;
  std::optional<Tensor> inputBias = {}, hiddenBias = {}, projection = {};

  Tensor project(const Tensor &x) const { return linear(x, inputWeight, inputBias); }
  /// `input` is projected already.
  State step(const Tensor &input, const State &state) const;
};

/// One of the `count` equal parts of the last dimension.
Tensor gate(const Tensor &gates, int64_t index, int64_t count) {
  const int64_t size = gates.size(-1) / count;
  return slice(gates, -1, index * size, size);
}

State Cell::step(const Tensor &input, const State &state) const {
  const Tensor hidden = linear(state[0], hiddenWeight, hiddenBias), gates = input + hidden;
  if (kind == Kind::Gru) {
    const Tensor reset = apply(Sigmoid, {gate(gates, 0, 3)}),
                 keep = apply(Sigmoid, {gate(gates, 1, 3)});
    const Tensor fresh = apply(Tanh, {gate(input, 2, 3) + reset * gate(hidden, 2, 3)});
    return {(state[0] - fresh) * keep + fresh};
  }
  if (kind != Kind::Lstm)
    return {kind == Kind::Relu ? relu(gates) : apply(Tanh, {gates})};
  auto opened = [&](int64_t index, Function function) {
    return apply(function, {gate(gates, index, 4)});
  };
  const Tensor cell = opened(1, Sigmoid) * state[1] + opened(0, Sigmoid) * opened(2, Tanh);
  const Tensor output = opened(3, Sigmoid) * apply(Tanh, {cell});
  return {projection ? linear(output, *projection) : output, cell};
}

Tensor sliceAt(const Tensor &x, int64_t dim, int64_t index) {
  return View::selected(dim, index).read(x);
}

/// Cuts `x` in halves down to single steps. A slice's gradient is as large as its operand, so
/// slicing each step from the whole would make the backward pass quadratic in the length.
void appendSteps(const Tensor &x, int64_t dim, SmallVectorImpl<Tensor> &steps) {
  const int64_t size = x.size(dim), half = size / 2;
  if (size <= 1)
    return steps.push_back(unflatten(x, dim, {}));
  appendSteps(slice(x, dim, 0, half), dim, steps);
  appendSteps(slice(x, dim, half, size - half), dim, steps);
}

State givenState(Node &n, Kind kind) {
  if (kind != Kind::Lstm)
    return {n.tensor("hx")};
  State state(n.tensors("hx"));
  if (state.size() != 2)
    n.fail("an LSTM needs a hidden state and a cell state");
  state.resize(2);
  return state;
}

Results oneStep(Node &n, Kind kind) {
  const Cell cell{kind, n.tensor("w_ih"), n.tensor("w_hh"), n.optionalTensor("b_ih"),
                  n.optionalTensor("b_hh")};
  Results results;
  results.tensors = cell.step(cell.project(n.tensor("input")), givenState(n, kind));
  return results;
}

/// Takes `state` through the sequence, and returns the hidden state after each step.
Tensor unroll(const Cell &cell, const Tensor &x, int64_t timeDim, bool isReversed, State &state) {
  SmallVector<Tensor> inputs;
  appendSteps(cell.project(x), timeDim, inputs);
  const int64_t steps = std::ssize(inputs);
  SmallVector<Tensor> outputs(steps);
  for (int64_t count = 0; count < steps && state[0]; ++count) {
    const int64_t time = isReversed ? steps - 1 - count : count;
    state = cell.step(inputs[time], state);
    outputs[time] = unsqueeze(state[0], timeDim);
  }
  return concat(outputs, timeDim);
}

Results layers(Node &n, Kind kind) {
  Tensor x = n.tensor("input");
  const State first = givenState(n, kind);
  const SmallVector<Tensor> weights = n.tensors("params");
  const int64_t depth = n.integer("num_layers"), directions = n.flag("bidirectional") ? 2 : 1;
  const int64_t timeDim = n.flag("batch_first") ? 1 : 0;
  const bool hasBiases = n.flag("has_biases"), projects = first[0].size(2) != first.back().size(2);
  const int64_t perCell = (hasBiases ? 4 : 2) + (projects ? 1 : 0);
  const double rate = n.real("dropout");
  const Drops when = n.flag("train") ? Drops::Always : Drops::Never;
  if (std::ssize(weights) != depth * directions * perCell)
    return n.fail(llvm::formatv("{0} weights do not fit {1} layers", weights.size(), depth));
  if (x.size(timeDim) > limits::trips)
    return n.fail(llvm::formatv("it has {0} time steps, and the limit is {1}", x.size(timeDim),
                                limits::trips),
                  "export it with shorter sequences, and pass the state from one to the next");

  SmallVector<SmallVector<Tensor>, 2> last(first.size());
  for (int64_t layer : llvm::seq(depth)) {
    const Tensor input = layer == 0 ? x : dropout(x, rate, when);
    SmallVector<Tensor, 2> outputs;
    for (int64_t direction : llvm::seq(directions)) {
      const int64_t index = layer * directions + direction;
      const ArrayRef<Tensor> own = ArrayRef(weights).slice(index * perCell, perCell);
      Cell cell{kind, own[0], own[1]};
      if (hasBiases)
        std::tie(cell.inputBias, cell.hiddenBias) = std::pair(own[2], own[3]);
      if (projects)
        cell.projection = own.back();
      State state(
          llvm::map_range(first, [&](const Tensor &all) { return sliceAt(all, 0, index); }));
      outputs.push_back(unroll(cell, input, timeDim, direction == 1, state));
      for (auto [all, part] : llvm::zip(last, state))
        all.push_back(unsqueeze(part, 0));
    }
    x = concat(outputs, -1);
  }
  // Where torch.export traces an LSTM step by step, it gives the last states a dimension too many.
  if (kind == Kind::Lstm && n.resultNames().size() == 3 && n.recorded(1).shape.size() == 4)
    n.scope.misrecorded.insert_range(n.resultNames().drop_front());
  Results results(x);
  for (ArrayRef<Tensor> parts : last)
    results.tensors.push_back(concat(parts, 0));
  return results;
}

} // namespace

void addRecurrentOperators(OperatorTable &table) {
  auto add = [&](const std::string &name, Kind kind) {
    table.addAutocast(name + ".input", [=](Node &n) { return layers(n, kind); });
    table.addAutocast(name + "_cell", [=](Node &n) { return oneStep(n, kind); });
  };
  add("lstm", Kind::Lstm);
  add("gru", Kind::Gru);
  add("rnn_tanh", Kind::Tanh);
  add("rnn_relu", Kind::Relu);
}

} // namespace kerf::pt2
