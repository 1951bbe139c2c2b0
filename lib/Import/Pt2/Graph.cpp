#include "Graph.h"

#include "NodeList.h"
#include "OperatorTable.h"
#include "kerf/Support/Formatting.h"

#include "llvm/Support/FormatVariadic.h"

namespace kerf::pt2 {

using llvm::formatv;

/// Names the results of a node, if they are what the archive says they are.
static Status defineResults(Scope &scope, ArrayRef<StringRef> names, ArrayRef<Variable *> results) {
  bool returnsNone = results.empty() && names.size() == 1 && names.front().empty();
  if (results.size() != names.size() && !returnsNone)
    return Error{
        formatv("it has {0} results, but the archive lists {1}", results.size(), names.size())};
  for (auto [name, result] : llvm::zip(names, results)) {
    if (name.empty())
      continue;
    KERF_LET(record, scope.record(name));
    Tensor value = result->read();
    const bool hasShape = value.shape() == record.shape || scope.misrecorded.contains(name);
    if (!hasShape || value.element() != record.type.element) {
      std::string expected;
      llvm::raw_string_ostream stream(expected);
      for (int64_t size : record.shape)
        stream << size << 'x';
      stream << record.type.element;
      return Error{formatv("its result {0} is {1}, but the archive records {2}", quote(name),
                           value.str(), expected)};
    }
    KERF_TRY(scope.define(name, result));
  }
  return {};
}

/// Moves the result of an in-place operator into its first operand, and returns that.
static Variable *writeBack(Node &node, const Tensor &result) {
  Variable *target = node.variable(node.firstArgument());
  Tensor old = target ? target->read() : Tensor();
  if (result.shape() != old.shape())
    node.fail("its result " + result.str() + " does not fit in " + old.str());
  if (!node.failed())
    target->write(node.recorded().type.wrap(convert(result, old.element())));
  return target;
}

static Status importOperator(const Json &json, Scope &scope, bool underAutocast,
                             const llvm::DenseSet<StringRef> &detached) {
  OperatorTable::Match match = *OperatorTable::get().find(targetOf(json));
  Node node(json, scope, underAutocast);
  Results results = (*match.importer)(node);
  for (const Tensor &tensor : results.tensors) {
    size_t index = results.views.size();
    if (!tensor)
      node.fail("its operands are not valid for it");
    if (node.failed())
      break;
    if (match.inPlace) {
      results.views.push_back(writeBack(node, tensor));
      continue;
    }
    bool isNamed = index < node.resultNames().size() && !node.resultNames()[index].empty();
    results.views.push_back(&scope.program.variables.emplace_back(
        isNamed ? node.recorded(index).type.wrap(tensor) : tensor));
  }
  node.rejectUnread();
  if (node.failed())
    return node.model.error();
  auto isMisrecorded = [&](StringRef name) { return scope.misrecorded.contains(name); };
  if (!scope.misrecorded.empty() && llvm::any_of(operandNamesOf(json), isMisrecorded))
    scope.misrecorded.insert_range(node.resultNames());
  for (auto [name, result] : llvm::zip(node.resultNames(), results.views))
    if (detached.contains(name))
      result = node.viewOf(result, View::detached());
  return defineResults(scope, node.resultNames(), results.views);
}

/// Inlines a subgraph. The node's arguments are some settings, the subgraph and then its operands.
static Status importRegion(const Json &json, Scope &scope, bool underAutocast) {
  ArrayRef<Json> inputs = elementsOf(field(json, "inputs"));
  bool setsAutocast = targetOf(json).ends_with("autocast");
  size_t settings = setsAutocast ? 4 : 1;
  if (inputs.size() <= settings)
    return Error{"a region has no subgraph"};
  if (setsAutocast)
    underAutocast = field(field(inputs[2], "arg"), "as_bool") == true;

  Scope inner(scope.program, field(field(field(inputs[settings], "arg"), "as_graph"), "graph"));
  ArrayRef<Json> operands = inputs.drop_front(settings + 1);
  ArrayRef<Json> parameters = elementsOf(field(inner.graph, "inputs"));
  if (operands.size() != parameters.size())
    return Error{formatv("a subgraph takes {0} operands, but is given {1}", parameters.size(),
                         operands.size())};
  const bool stopsGradients = !setsAutocast && field(field(inputs[0], "arg"), "as_bool") == false;
  // An operand that no_grad changes in place is also a result, and keeps its gradient.
  DenseMap<Variable *, Variable *> outside;
  for (auto [operand, parameter] : llvm::zip(operands, parameters))
    if (StringRef name = tensorName(parameter); !name.empty()) {
      KERF_LET(variable, scope.find(tensorName(field(operand, "arg"))));
      Variable *inside = stopsGradients
                             ? &scope.program.variables.emplace_back(*variable, View::untracked())
                             : variable;
      outside[inside] = variable;
      KERF_TRY(inner.define(name, inside));
    }
  KERF_TRY(importNodes(inner, underAutocast));

  SmallVector<Variable *> results;
  for (const Json &output : elementsOf(field(inner.graph, "outputs")))
    if (StringRef name = tensorName(output); !name.empty()) {
      KERF_LET(variable, inner.find(name));
      if (Variable *operand = outside.lookup(variable))
        variable = operand;
      else if (stopsGradients)
        variable = &scope.program.variables.emplace_back(*variable, View::detached());
      results.push_back(variable);
    }
  SmallVector<StringRef, 2> names = resultNamesOf(json);
  llvm::erase(names, "");
  return defineResults(scope, names, results);
}

Status importNodes(Scope &scope, bool underAutocast) {
  std::vector<const Json *> nodes = neededNodes(scope.graph);
  const llvm::DenseSet<StringRef> detached = findDetachedValues(scope.graph);
  for (const Json &node : llvm::make_pointee_range(nodes)) {
    StringRef target = targetOf(node), path = modulePathOf(node);
    scope.program.model.setModulePath(path);
    if (isRegion(target)) {
      KERF_TRY(importRegion(node, scope, underAutocast));
    } else if (Status status = importOperator(node, scope, underAutocast, detached); !status.ok()) {
      std::string module = path.empty() ? "the root module" : quote(path);
      return Error{formatv("{0} in {1}: {2}", target, module, status.error().message),
                   status.error().remedy};
    }
  }
  return {};
}

} // namespace kerf::pt2
