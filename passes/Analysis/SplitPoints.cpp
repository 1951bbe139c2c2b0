// Stage boundaries by the names of modules.

#include "StageBoundaries.h"

#include "kerf/Dialect/Scope.h"
#include "kerf/Support/Formatting.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

namespace kerf {

/// "a", "a.b" and "a.b.c", for the last.
static SmallVector<StringRef> modulesAround(StringRef path) {
  SmallVector<StringRef> modules;
  for (StringRef name : llvm::split(path, '.'))
    if (!name.empty())
      modules.push_back(path.take_front(name.end() - path.begin()));
  return modules;
}

/// The weight that an operand of `op` is, after any ops with one operand.
static Value weightOf(Operation *op) {
  for (Value value : op->getOperands()) {
    while (value.getDefiningOp() && value.getDefiningOp()->getNumOperands() == 1)
      value = value.getDefiningOp()->getOperand(0);
    if (std::optional<NamedTensor> tensor = NamedTensor::of(value); tensor && tensor->isWeight())
      return value;
  }
  return {};
}

/// Where each call of `module` begins. Nothing marks the end of a call that the next follows at
/// once, so that is where the ops up to the first weight come again.
static SmallVector<size_t> findCalls(ArrayRef<Operation *> work, StringRef module) {
  SmallVector<size_t> calls;
  Value firstWeight;
  size_t opsBeforeWeight = 0;
  auto isLike = [&](Operation *a, Operation *b) {
    return a->getName() == b->getName() && scopeOf(a) == scopeOf(b);
  };
  for (auto [place, op] : llvm::enumerate(work)) {
    if (!scopeOf(op).isInside(module))
      continue;
    if (place == 0 || !scopeOf(work[place - 1]).isInside(module))
      calls.push_back(place);
    Value weight = weightOf(op);
    if (weight && !firstWeight) {
      firstWeight = weight;
      opsBeforeWeight = place - calls.back();
    } else if (weight && weight == firstWeight && place > calls.back() + 2 * opsBeforeWeight &&
               llvm::equal(work.slice(place - opsBeforeWeight, opsBeforeWeight + 1),
                           work.slice(calls.back(), opsBeforeWeight + 1), isLike)) {
      calls.push_back(place - opsBeforeWeight);
    }
  }
  return calls;
}

static Error unknownModule(ArrayRef<Operation *> work, const std::string &path) {
  std::set<StringRef> modules;
  for (Operation *op : work)
    for (StringRef module : modulesAround(scopeOf(op).path()))
      modules.insert(module);
  if (modules.empty())
    return {"the split point " + quote(path) + " is no module: this model has no module paths",
            "leave --split-points out, and the stages are balanced by cost"};
  std::string remedy =
      suggestName(path, std::vector<std::string>(modules.begin(), modules.end()), "modules");
  for (Operation &op : *work.front()->getBlock())
    if (scopeOf(&op).isInside(path))
      return {"the split point " + quote(path) + " does no work on the model's activations, so " +
                  "each stage that needs its result computes it",
              "name a layer"};
  return {"the split point " + quote(path) + " is not a module that the result depends on", remedy};
}

std::string nameSplitPoint(ArrayRef<Operation *> work, size_t place) {
  const SmallVector<StringRef> modules = modulesAround(scopeOf(work[place]).path());
  // The outermost that begins here, but a layer rather than its list.
  const StringRef *module = llvm::find_if(
      modules, [&](StringRef candidate) { return !scopeOf(work[place - 1]).isInside(candidate); });
  auto isElement = [](StringRef path) {
    return llvm::all_of(path.rsplit('.').second, llvm::isDigit);
  };
  while (module != modules.end() && module + 1 != modules.end() && isElement(module[1]))
    ++module;
  if (modules.empty())
    return "+" + std::to_string(place);
  const StringRef path = module == modules.end() ? modules.back() : *module;

  const SmallVector<size_t> calls = findCalls(work, path);
  const size_t call = llvm::upper_bound(calls, place) - calls.begin(),
               ops = place - calls[call - 1];
  return path.str() + (call > 1 ? "#" + std::to_string(call) : "") +
         (ops > 0 ? "+" + std::to_string(ops) : "");
}

/// Takes `mark` and a positive number off the end of `text`. 0 if it has none.
static size_t consumeSuffix(StringRef &text, char mark) {
  const auto [head, digits] = text.rsplit(mark);
  uint32_t number = 0;
  if (digits.getAsInteger(10, number) || number == 0)
    return 0;
  text = head;
  return number;
}

static Result<size_t> findSplitPoint(ArrayRef<Operation *> work, const std::string &point) {
  StringRef path = point;
  const bool isModule = !findCalls(work, path).empty();
  const size_t ops = isModule ? 0 : consumeSuffix(path, '+');
  const size_t call = std::max<size_t>(isModule ? 0 : consumeSuffix(path, '#'), 1);
  const SmallVector<size_t> calls = path.empty() ? SmallVector<size_t>{0} : findCalls(work, path);
  if (calls.empty())
    return unknownModule(work, path.str());
  if (call > calls.size())
    return Error{"the split point " + quote(point) + " is past the last call of " + quote(path) +
                     ", of which " + std::to_string(calls.size()) + " can be told apart",
                 "name an earlier call, or count ops into the module, as in " +
                     quote(path.str() + "+1")};
  const size_t place = calls[call - 1] + ops;
  if (place >= work.size() || scopeOf(work[place]).phase() == StepPhase::Loss)
    return Error{"the split point " + quote(point) + " is past the model's last op",
                 "name an earlier place"};
  if (place == 0)
    return Error{"the split point " + quote(point) +
                     " is where the model begins, so the first stage would be empty",
                 calls.size() > 1 ? "for its second call, write " + quote(point + "#2")
                                  : "name the modules that begin the other stages"};
  return place;
}

Result<SmallVector<size_t>> findSplitPoints(ArrayRef<Operation *> work,
                                            ArrayRef<std::string> points) {
  std::map<size_t, StringRef> starts;
  for (const std::string &point : points) {
    KERF_LET(place, findSplitPoint(work, point));
    if (auto [known, isNew] = starts.try_emplace(place, point); !isNew)
      return Error{"the split points " + quote(known->second) + " and " + quote(point) +
                       " are the same place",
                   known->second == point
                       ? "for a module's second call, write " + quote(point + "#2")
                       : "move one of them, so that no stage is empty"};
  }
  return llvm::to_vector(llvm::make_first_range(starts));
}

} // namespace kerf
