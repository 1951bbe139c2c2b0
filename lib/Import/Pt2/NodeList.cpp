#include "NodeList.h"

#include "OperatorTable.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/Table.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FormatVariadic.h"

namespace kerf::pt2 {

using llvm::formatv;

StringRef targetOf(const Json &node) {
  StringRef target = textOf(field(node, "target"));
  target.consume_front("torch.ops.");
  return target;
}

StringRef modulePathOf(const Json &node) {
  // The stack is "key,path,class;key,path,class", outermost first.
  StringRef stack = textOf(field(field(node, "metadata"), "nn_module_stack"));
  StringRef entry = stack.substr(stack.rfind(';') + 1).rsplit(',').first;
  // A key can hold commas, as in "layers.slice(None, 2, None).0", but only within parentheses.
  int64_t depth = 0;
  StringRef path = entry.drop_until([&](char c) {
    depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    return c == ',' && depth == 0;
  });
  path = path.substr(1);
  return path.starts_with("_empty_nn_module_stack") ? "" : path;
}

/// The archive has the value of such a node as an expression, so there is nothing to build.
static bool computesSize(StringRef target) {
  static constexpr StringLiteral prefixes[] = {
      "_operator.",     "math.",           "torch.sym_",       "torch._sym_",
      "aten.sym_size.", "aten.sym_numel.", "aten.sym_stride.", "aten.sym_storage_offset."};
  return llvm::any_of(prefixes, [&](StringRef prefix) { return target.starts_with(prefix); });
}

bool isRegion(StringRef target) {
  return target == "higher_order.wrap_with_set_grad_enabled" ||
         target == "higher_order.wrap_with_autocast";
}

/// Visits the tensors in an argument or a result.
static void forEachTensor(const Json &argument, function_ref<void(StringRef)> visit) {
  auto [tag, value] = Union(argument);
  if (tag == "as_tensor")
    visit(tensorName(argument));
  else if (tag == "as_tensors" || tag == "as_optional_tensors")
    for (const Json &element : elementsOf(value))
      visit(tag == "as_tensors" ? textOf(field(element, "name")) : tensorName(element));
}

SmallVector<StringRef, 2> resultNamesOf(const Json &node) {
  SmallVector<StringRef, 2> names;
  for (const Json &output : elementsOf(field(node, "outputs"))) {
    if (Union(output).tag == "as_tensors")
      forEachTensor(output, [&](StringRef name) { names.push_back(name); });
    else
      names.push_back(tensorName(output));
  }
  return names;
}

SmallVector<StringRef> operandNamesOf(const Json &node) {
  SmallVector<StringRef> names;
  for (const Json &input : elementsOf(field(node, "inputs")))
    forEachTensor(field(input, "arg"), [&](StringRef name) { names.push_back(name); });
  return names;
}

/// ATen marks the operators that change an operand by name. Nothing is known of other libraries'.
static bool isPure(StringRef target) {
  auto [name, overload] = target.rsplit('.');
  return name.starts_with("aten.") && !name.ends_with("_") && !overload.contains("out");
}

std::vector<const Json *> neededNodes(const Json &graph) {
  llvm::DenseSet<StringRef> used;
  auto markUsed = [&](StringRef name) { used.insert(name); };
  for (const Json &output : elementsOf(field(graph, "outputs")))
    forEachTensor(output, markUsed);

  std::vector<const Json *> nodes;
  for (const Json &node : llvm::reverse(elementsOf(field(graph, "nodes")))) {
    bool hasResult = false, isUsed = false;
    for (const Json &output : elementsOf(field(node, "outputs")))
      forEachTensor(output, [&](StringRef name) {
        hasResult = true;
        isUsed |= used.contains(name);
      });
    StringRef target = targetOf(node);
    if (computesSize(target) || (hasResult && !isUsed && isPure(target)))
      continue;
    nodes.push_back(&node);
    used.insert_range(operandNamesOf(node));
  }
  std::ranges::reverse(nodes);
  return nodes;
}

/// The Python function that the node came from: "detach", of "detach_1;method_descriptor.detach".
static StringRef torchFunctionOf(const Json &node) {
  return textOf(field(field(node, "metadata"), "torch_fn")).rsplit('.').second;
}

static bool wasDetach(const Json &node) {
  if (torchFunctionOf(node) == "detach")
    return true;
  // A node that was inlined from autocast's region has the region's function. Its trace is the line
  // of the region's generated code.
  return targetOf(node) == "aten.alias.default" &&
         textOf(field(field(node, "metadata"), "stack_trace"))
             .contains("= torch.ops.aten.detach.default(");
}

llvm::DenseSet<StringRef> findDetachedValues(const Json &graph) {
  // Of no_grad's values only those that leave it are detached, so that passes still recognise the
  // norms and the attention within.
  llvm::DenseSet<StringRef> detached, withinNoGrad;
  auto leave = [&](StringRef name) {
    if (withinNoGrad.contains(name))
      detached.insert(name);
  };
  for (const Json &node : elementsOf(field(graph, "nodes"))) {
    if (torchFunctionOf(node) == "wrap_with_set_grad_enabled" && !isRegion(targetOf(node))) {
      withinNoGrad.insert_range(resultNamesOf(node));
      continue;
    }
    if (wasDetach(node))
      detached.insert_range(resultNamesOf(node));
    for (const Json &input : elementsOf(field(node, "inputs")))
      forEachTensor(field(input, "arg"), leave);
  }
  for (const Json &output : elementsOf(field(graph, "outputs")))
    forEachTensor(output, leave);
  return detached;
}

namespace {

/// The module paths of each unsupported operator, in order of appearance.
struct Survey {
  llvm::MapVector<StringRef, llvm::SetVector<StringRef>> unsupported;
  int64_t nodeCount = 0;

  void visit(const Json &graph) {
    nodeCount += std::ssize(elementsOf(field(graph, "nodes")));
    if (nodeCount > limits::nodes)
      return;
    std::vector<const Json *> nodes = neededNodes(graph);
    for (const Json &node : llvm::make_pointee_range(nodes)) {
      StringRef target = targetOf(node);
      if (!isRegion(target) && !OperatorTable::get().find(target))
        unsupported[target].insert(modulePathOf(node));
      for (const Json &input : elementsOf(field(node, "inputs")))
        visit(field(field(field(input, "arg"), "as_graph"), "graph"));
    }
  }
};

} // namespace

Status checkOperators(const Json &graph) {
  if (!field(graph, "nodes").is_array())
    return Error{"the archive's program has no graph"};
  Survey survey;
  survey.visit(graph);
  if (survey.nodeCount > limits::nodes)
    return Error{formatv("the graph has more than the limit of {0} nodes", limits::nodes)};
  if (survey.unsupported.empty())
    return {};

  size_t count = survey.unsupported.size();
  std::string message = count == 1 ? "an operator is" : std::to_string(count) + " operators are";
  message += " not supported:";
  for (const auto &[target, paths] : survey.unsupported) {
    std::vector<std::string> modules;
    for (StringRef path : paths)
      modules.push_back(formatModule(path));
    message += formatv("\n  {0} in {1}", target.empty() ? "(unnamed)" : target, quoteAll(modules));
  }
  return Error{message, "an export after run_decompositions() may avoid them; docs/importing.md "
                        "lists the supported operators"};
}

} // namespace kerf::pt2
