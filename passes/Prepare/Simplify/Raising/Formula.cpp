#include "Formula.h"

#include "../Folding.h"

namespace kerf {

using enum Function;

constexpr size_t maxSteps = 64, maxConstants = 12;

Formula::Formula(Value value, function_ref<Value(Value)> skip, function_ref<bool(Value)> isLeaf) {
  DenseMap<Value, unsigned> places;
  size_t visits = 0;
  auto visit = [&](auto &self, Value given) -> unsigned {
    Step step{skip(given)};
    if (auto known = places.find(step.value); known != places.end())
      return known->second;
    Operation *op = step.value.getDefiningOp();
    if (std::optional<double> number = splatValue(step.value)) {
      if (!llvm::is_contained(numbers, *number))
        numbers.push_back(*number);
    } else if (++visits > maxSteps || !isa_and_nonnull<ElementwiseOp, CheckIndexOp>(op) ||
               (isLeaf && isLeaf(step.value))) {
      starts.push_back(step.value);
    } else {
      for (Value operand : op->getOperands())
        step.operands.push_back(self(self, operand));
    }
    steps.push_back(step);
    return places[step.value] = steps.size() - 1;
  };
  visit(visit, value);
  if (visits > maxSteps || numbers.size() > maxConstants)
    starts.clear();
}

/// Folding leaves out the functions that targets round differently. Here near is good enough.
static double compute(Operation *op, ArrayRef<double> inputs) {
  const double x = inputs[0];
  if (auto check = dyn_cast<CheckIndexOp>(op))
    return x >= double(check.getLow()) && x < double(check.getHigh()) ? x : NAN;
  switch (auto elementwise = cast<ElementwiseOp>(op); elementwise.getFunction()) {
  case Rem:
    return std::fmod(x, inputs[1]);
  case Floor:
    return std::floor(x);
  case Exp:
    return std::exp(x);
  case Tanh:
    return std::tanh(x);
  case Sigmoid:
    return 1 / (1 + std::exp(-x));
  case Erf:
    return std::erf(x);
  case Erfc:
    return std::erfc(x);
  default:
    return evaluate(elementwise, inputs).value_or(NAN);
  }
}

bool Formula::rounds() const {
  return llvm::any_of(steps, [](const Step &step) {
    const Type element = elementTypeOf(step.value);
    return (element.isInteger() && !element.isInteger(1)) ||
           llvm::any_of(ArrayRef{Floor, Ceil, Round, Rem},
                        [&](Function function) { return definedBy(step.value, function); });
  });
}

double Formula::at(ArrayRef<double> inputs) const {
  SmallVector<double, maxSteps> values;
  for (const Step &step : steps) {
    auto operands = llvm::map_to_vector<3>(step.operands, [&](unsigned at) { return values[at]; });
    if (llvm::any_of(operands, [](double number) { return std::isnan(number); }))
      return NAN;
    const Value *leaf = llvm::find(starts, step.value);
    values.push_back(!operands.empty()      ? compute(step.value.getDefiningOp(), operands)
                     : leaf != starts.end() ? inputs[leaf - starts.begin()]
                                            : splatValue(step.value).value_or(NAN));
  }
  return values.back();
}

bool Formula::agreesWith(function_ref<int64_t(int64_t)> wanted, int64_t count) const {
  auto agreesNear = [&](double centre, int64_t reach) {
    const auto middle = int64_t(std::clamp(centre, 0.0, double(count)));
    return llvm::all_of(
        llvm::seq(std::max<int64_t>(middle - reach, 0), std::min(middle + reach, count)),
        [&](int64_t index) { return at(double(index)) == double(wanted(index)); });
  };
  return starts.size() == 1 && agreesNear(0, 512) && agreesNear(double(count), 64) &&
         llvm::all_of(numbers,
                      [&](double number) { return !std::isnan(number) && agreesNear(number, 2); });
}

std::optional<std::pair<rt::Gating, unsigned>> findGating(const Formula &formula) {
  const size_t count = formula.leaves().size();
  if (count < 1 || count > 2 || formula.rounds())
    return std::nullopt;
  SmallVector<double> points{0.3, 0.9, 1.7, 2.8, 5.5, 40}, positives, all;
  for (double number : formula.constants()) {
    if (!(std::abs(number) < 1e6))
      return std::nullopt;
    points.append({0.9 * number, 1.1 * number});
    all.push_back(number);
    if (number > 0)
      positives.push_back(number);
  }
  llvm::append_range(points, llvm::map_to_vector(points, std::negate()));
  SmallVector<std::array<double, 3>> samples;
  for (double first : points)
    for (double second : count == 2 ? ArrayRef(points) : ArrayRef(points).take_front())
      samples.push_back({first, second, formula.at({first, second})});

  auto fits = [&](const rt::Gating &gating, unsigned gate) {
    const rt::Gate kernel(gating, count == 2);
    return llvm::all_of(samples, [&](const std::array<double, 3> &sample) {
      const double up = count == 2 ? sample[1 - gate] : 0;
      return std::abs(kernel(float(sample[gate]), float(up)).value - sample[2]) <=
             4e-6 * (1 + std::abs(sample[gate])) * (1 + std::abs(up)) + 4e-6 * std::abs(sample[2]);
    });
  };
  auto after = [](double usual, ArrayRef<double> others) {
    SmallVector<double> choices{usual};
    llvm::append_range(choices, others);
    return choices;
  };
  for (unsigned gate : llvm::seq<unsigned>(count))
    for (double limit : after(0, positives))
      for (double shift : after(0, count == 2 ? all : ArrayRef<double>()))
        for (auto kind = rt::Activation::Swish; !keywordOf(kind).empty();
             kind = rt::Activation(int(kind) + 1))
          for (double slope :
               after(1, kind == rt::Activation::Swish ? positives : ArrayRef<double>()))
            if (const rt::Gating gating{kind, slope, limit, shift}; fits(gating, gate))
              return std::pair(gating, gate);
  return std::nullopt;
}

} // namespace kerf
