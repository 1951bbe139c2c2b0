// Elementwise arithmetic, logic and activations.

#include "OperatorTable.h"
#include "kerf/Import/Reductions.h"

#include <cmath>

namespace kerf::onnx {

using namespace nn;
using enum Function;

Tensor forComputing(const Tensor &x) {
  return !x || x.isFloat() ? widen(x) : convert(x, x.builder().f64());
}

static Tensor fold(Node &n, Function function) {
  SmallVector<Tensor> operands = n.tensors();
  Tensor result = operands.front();
  for (const Tensor &operand : llvm::drop_begin(operands))
    result = apply(function, {result, operand});
  return result;
}

static Tensor addUp(Node &n, int64_t divisor) {
  SmallVector<Tensor> operands = n.tensors();
  Tensor total = widenFloat(operands.front());
  for (const Tensor &operand : llvm::drop_begin(operands))
    total = total + widenFloat(operand);
  return convert(divisor == 1 ? total : total / divisor, operands.front().element());
}

/// The first operand of the op that made `x`, which has the same type.
static Tensor operandOf(const Tensor &x) {
  return x.builder().emit(x.shape(), x.element(), [&](TensorBuilder &) {
    return x.value().getDefiningOp()->getOperand(0);
  });
}

/// ONNX has no rsqrt, which is what the passes look for in a norm.
static Tensor reciprocal(const Tensor &x) {
  bool isRoot = x && !x.isEmpty() && definedBy(x.value(), Sqrt);
  return isRoot ? apply(Rsqrt, {operandOf(x)}) : 1.0 / x;
}

static Tensor divide(Node &n) {
  Tensor a = n.tensor(0), b = n.tensor(1);
  if (a.isFloat() && a.rank() == 0 && splatValue(a.value()) == 1)
    return reciprocal(b);
  return apply(Div, {a, b});
}

/// The result has the type of the base.
static Tensor exponentiate(Node &n) {
  Tensor base = n.tensor(0), exponent = n.tensor(1);
  const Elements *known = exponent.rank() == 0 ? n.program.evaluator.literal(exponent) : nullptr;
  if (known && (base.isFloat() || (!exponent.isFloat() && known->front().integer() >= 0)))
    return power(base, known->front());
  if (base.element() == exponent.element() || (!base.isFloat() && !exponent.isFloat()))
    return convert(power(base, exponent), base.element());
  Type wide = promoteTypes(forComputing(base).element(), exponent.element());
  return convert(power(convert(base, wide), convert(exponent, wide)), base.element());
}

/// PyTorch's exporter gives zeros to a query that sees no key as `Where(IsNaN(p), 0, p)`, where p
/// is a softmax. This asks instead whether every score is minus infinity, as PyTorch itself does,
/// and in that form the guard becomes part of attention.
static Tensor choose(Node &n) {
  Tensor condition = n.tensor(0), ifTrue = n.tensor(1), p = n.tensor(2);
  if (n.failed() || condition.isEmpty() || ifTrue.isEmpty() || p.isEmpty())
    return where(condition, ifTrue, p);
  ElementwiseOp isNan = definedBy(condition.value(), Ne);
  auto softmax = p.value().getDefiningOp<SoftmaxOp>();
  if (softmax && isNan && llvm::count(isNan.getOperands(), p.value()) == 2 &&
      splatValue(ifTrue.value()) == 0)
    condition = ~amax(~equal(operandOf(p), -HUGE_VAL), softmax.getDims(), /*keep=*/true);
  return where(condition, ifTrue, p);
}

static Tensor clip(Node &n) {
  Tensor x = n.has(1) ? maximum(n.tensor(), n.tensor(1)) : n.tensor();
  return n.has(2) ? minimum(x, n.tensor(2)) : x;
}

static Tensor isInfinite(Node &n) {
  Tensor x = n.tensor();
  return (equal(x, HUGE_VAL) & n.flag("detect_positive", true)) |
         (equal(x, -HUGE_VAL) & n.flag("detect_negative", true));
}

/// With `Abs` in place of the choice, the gradient at zero would be lost.
static Tensor softplus(const Tensor &x) {
  return relu(x) + apply(Log1p, {apply(Exp, {where(x > 0, -x, x)})});
}

/// The branch that is not taken must stay finite, or its gradient is a NaN.
static Tensor elu(const Tensor &x, double alpha, double width = 1) {
  return where(x > 0, x, apply(Expm1, {where(x > 0, 0, x) / width}) * alpha);
}

static Results dropout(Node &n) {
  n.ignore("seed");
  bool drops = !n.has(1) || n.scalar(1).real() != 0;
  if (n.has(2) && n.scalar(2).integer() != 0 && drops)
    return n.fail("it is active, because the model was exported in training mode",
                  "call model.eval() before torch.onnx.export");
  return {n.tensor(), n.model.full(n.tensor().shape(), true, n.model.boolean())};
}

/// The functions of one float that take several steps.
static void addComposites(OperatorTable &table) {
  using X = const Tensor &;
  auto add = [&](StringRef name, Tensor (*function)(Node &, X)) {
    table[name] = [function](Node &n) {
      return convert(function(n, forComputing(n.tensor())), n.tensor().element());
    };
  };
  add("Celu", [](Node &n, X x) { return elu(x, n.real("alpha", 1), n.real("alpha", 1)); });
  add("Cosh", [](Node &, X x) { return hyperbolicCosine(x); });
  add("Elu", [](Node &n, X x) { return elu(x, n.real("alpha", 1)); });
  add("Gelu", [](Node &n, X x) {
    return n.choice("approximate", {"none", "tanh"}) == "none" ? gelu(x) : geluTanh(x);
  });
  add("HardSigmoid",
      [](Node &n, X x) { return clamp(x * n.real("alpha", 0.2) + n.real("beta", 0.5), 0, 1); });
  add("HardSwish", [](Node &, X x) { return x * clamp(x / 6 + 0.5, 0, 1); });
  add("LeakyRelu", [](Node &n, X x) { return where(x > 0, x, x * n.real("alpha", 0.01)); });
  add("Mish", [](Node &, X x) { return x * apply(Tanh, {softplus(x)}); });
  add("Selu", [](Node &n, X x) {
    return elu(x, n.real("alpha", 1.6732631921768188)) * n.real("gamma", 1.0507010221481323);
  });
  add("Sinh", [](Node &, X x) { return hyperbolicSine(x); });
  add("Softplus", [](Node &, X x) { return softplus(x); });
  add("Softsign", [](Node &, X x) { return x / (apply(Abs, {x}) + 1); });
  add("Tan", [](Node &, X x) { return apply(Sin, {x}) / apply(Cos, {x}); });
}

void addArithmeticOperators(OperatorTable &table) {
  using Direct = std::initializer_list<std::pair<StringRef, Function>>;
  // clang-format off
  Direct unary = {
      {"Abs", Abs}, {"BitwiseNot", Not}, {"Ceil", Ceil}, {"Cos", Cos}, {"Erf", Erf}, {"Exp", Exp},
      {"Floor", Floor}, {"Log", Log}, {"Neg", Neg}, {"Not", Not}, {"Round", Round},
      {"Sigmoid", Sigmoid}, {"Sin", Sin}, {"Sqrt", Sqrt}, {"Tanh", Tanh}};
  Direct binary = {
      {"Add", Add}, {"And", And}, {"BitwiseAnd", And}, {"BitwiseOr", Or}, {"BitwiseXor", Xor},
      {"Equal", Eq}, {"Greater", Gt}, {"GreaterOrEqual", Ge}, {"Less", Lt}, {"LessOrEqual", Le},
      {"Mul", Mul}, {"Or", Or}, {"Sub", Sub}, {"Xor", Xor}};
  // clang-format on
  for (auto [name, function] : unary)
    table[name] = [function](Node &n) { return apply(function, {n.tensor()}); };
  for (auto [name, function] : binary)
    table[name] = [function](Node &n) { return apply(function, {n.tensor(0), n.tensor(1)}); };
  for (auto [name, function] : Direct{{"Max", Max}, {"Min", Min}})
    table[name] = [function](Node &n) { return fold(n, function); };

  // `saturate` applies only to 8-bit floats.
  table["Cast"] = [](Node &n) {
    n.ignore("saturate");
    return convertAsStated(n.tensor(), n.program.elementType(n.integer("to")));
  };
  table["CastLike"] = [](Node &n) {
    n.ignore("saturate");
    return convertAsStated(n.tensor(0), n.tensor(1).element());
  };
  table["Clip"] = clip;
  table["Div"] = divide;
  table["Dropout"] = dropout;
  table["IsInf"] = isInfinite;
  table["IsNaN"] = [](Node &n) { return notEqual(n.tensor(), n.tensor()); };
  table["Mean"] = [](Node &n) { return addUp(n, std::ssize(n.tensors())); };
  table["Mod"] = [](Node &n) {
    Tensor a = n.tensor(0), b = n.tensor(1);
    return n.flag("fmod") ? apply(Rem, {a, b}) : modulo(a, b);
  };
  table["Pow"] = exponentiate;
  table["PRelu"] = [](Node &n) {
    return where(n.tensor() > 0, n.tensor(), n.tensor() * n.factor(1));
  };
  table["Reciprocal"] = [](Node &n) { return reciprocal(n.tensor()); };
  table["Relu"] = [](Node &n) { return relu(n.tensor()); };
  table["Sign"] = [](Node &n) {
    return where(n.tensor() < 0, -1, where(n.tensor() > 0, 1, n.tensor()));
  };
  table["Sum"] = [](Node &n) { return addUp(n, 1); };
  table["Where"] = choose;
  addComposites(table);
}

} // namespace kerf::onnx
