#include "Graph.h"

#include "OperatorTable.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/Table.h"

#include "llvm/Support/FormatVariadic.h"

#include <onnx/onnx_pb.h>

namespace kerf::onnx {
namespace {

using llvm::formatv;

/// The names of one graph or one call.
struct Scope {
  /// A subgraph also sees the values around it.
  const Scope *outer = nullptr;
  /// Those of the enclosing function, to which its nodes may refer.
  const Attributes *attributes = nullptr;
  /// For the nodes that record none of their own.
  std::string modulePath;
  int64_t depth = 0;
  llvm::StringMap<Datum> values;
};

class GraphImporter {
public:
  explicit GraphImporter(Program &program) : program(program), model(program.model) {}

  Results importGraph(const GraphProto &graph, Scope scope, ArrayRef<Datum> arguments) {
    for (const TensorProto &initializer : graph.initializer())
      if (const rt::OnnxTensor *stored = program.outline.tensor(initializer))
        define(scope, stored->valueName, stored);
    for (const auto &input : graph.input()) {
      if (scope.values.contains(input.name()))
        continue;
      if (arguments.empty())
        return model.fail("input " + quote(input.name()) + " of a subgraph is given no value");
      define(scope, input.name(), arguments.consume_front());
    }
    if (!arguments.empty())
      return model.fail("a graph has too few inputs, or two with one name");
    importNodes(graph.node(), scope);
    Results results;
    for (const auto &output : graph.output())
      results.push_back(lookUp(scope, output.name()));
    return results;
  }

  /// The innermost node that has failed.
  std::string culprit;

private:
  void define(Scope &scope, StringRef name, const Datum &datum) {
    program.charge(std::ssize(name) + sizeof(Datum) / 4);
    if (!name.empty() && !scope.values.try_emplace(name, datum).second)
      model.fail("two values are named " + quote(name));
  }

  Datum lookUp(const Scope &scope, StringRef name) {
    if (name.empty())
      return {};
    for (const Scope *around = &scope; around && !model.failed(); around = around->outer) {
      program.charge(std::ssize(name) + sizeof(Datum) / 4);
      if (auto found = around->values.find(name); found != around->values.end())
        return found->second;
    }
    return model.fail("no input, initializer or earlier node defines " + quote(name));
  }

  void importNodes(const google::protobuf::RepeatedPtrField<NodeProto> &nodes, Scope &scope) {
    if (scope.depth > limits::nesting)
      model.fail(formatv("functions and subgraphs are nested deeper than {0}", limits::nesting));
    for (const NodeProto &node : nodes) {
      if (model.failed())
        return;
      std::string path = modulePathOf(node, scope.modulePath);
      model.setModulePath(path);
      importNode(node, scope, path);
      if (model.failed() && culprit.empty())
        culprit = operatorOf(node) + " in " + (path.empty() ? "the root module" : quote(path));
    }
  }

  void importNode(const NodeProto &node, Scope &scope, const std::string &path) {
    if (--program.nodesLeft < 0)
      model.fail(formatv("the graph has more than the limit of {0} nodes", limits::nodes));
    program.charge(node.ByteSizeLong());
    SmallVector<Datum> inputs;
    for (const std::string &name : node.input())
      inputs.push_back(lookUp(scope, name));
    Attributes attributes = attributesOf(node, scope);
    if (model.failed())
      return;

    Scope inner{&scope, scope.attributes, path, scope.depth + 1};
    const FunctionProto *function = program.outline.callee(node);
    Results results = function ? call(*function, inputs, attributes, inner)
                               : importOperator(node, inputs, attributes, inner);
    for (auto [index, name] : llvm::enumerate(node.output())) {
      if (index < results.size())
        define(scope, name, results[index]);
      else if (!name.empty())
        model.fail(formatv("output {0} is not supported", index));
    }
  }

  Attributes attributesOf(const NodeProto &node, const Scope &scope) {
    Attributes attributes;
    for (const AttributeProto &attribute : node.attribute()) {
      const AttributeProto *given = &attribute;
      if (!attribute.ref_attr_name().empty())
        given = scope.attributes ? scope.attributes->lookup(attribute.ref_attr_name()) : nullptr;
      if (!given || model.failed())
        continue;
      program.charge(given->ByteSizeLong());
      if (!attributes.try_emplace(attribute.name(), given).second)
        model.fail("attribute " + quote(attribute.name()) + " is given twice");
    }
    return attributes;
  }

  Results call(const FunctionProto &function, ArrayRef<Datum> inputs, Attributes &attributes,
               Scope &scope) {
    if (std::ssize(inputs) > function.input_size())
      return model.fail(formatv("it takes only {0} inputs", function.input_size()));
    auto [defaults, isNew] = functionDefaults.try_emplace(&function);
    if (isNew)
      defaults->second = defaultsOf(function);
    for (const AttributeProto &attribute : defaults->second) {
      program.charge(attribute.name().size() + sizeof(Datum));
      attributes.try_emplace(attribute.name(), &attribute);
    }
    scope.outer = nullptr;
    scope.attributes = &attributes;
    for (const std::string &name : function.input())
      define(scope, name, inputs.empty() ? Datum() : inputs.consume_front());
    importNodes(function.node(), scope);
    Results results;
    for (const std::string &name : function.output())
      results.push_back(lookUp(scope, name));
    return results;
  }

  Results importOperator(const NodeProto &proto, ArrayRef<Datum> inputs,
                         const Attributes &attributes, const Scope &inner) {
    auto entry = operatorTable().find(operatorOf(proto));
    if (entry == operatorTable().end())
      return model.fail("the operator is not supported");
    auto inliner = [&](const GraphProto &graph, ArrayRef<Datum> arguments) {
      program.charge(graph.ByteSizeLong() + sizeof(Scope) * 4);
      return importGraph(graph, inner, arguments);
    };
    Node node(program, inputs, attributes, proto.output_size(), inliner);
    Results results = entry->second(node);
    node.rejectUnread();
    for (Datum &result : results)
      if (auto *tensor = std::get_if<Tensor>(&result))
        *tensor = settle(*tensor);
    return results;
  }

  /// Wraps a uint8 around, and makes a splat of a number that comes from shapes and constants, such
  /// as attention's scale.
  Tensor settle(const Tensor &result) {
    if (!result)
      return model.fail("its operands are not valid for it");
    Tensor x = result.element().isInteger(16) ? result & 255 : result;
    if (!x || x.numElements() != 1 || x.value().getDefiningOp<SplatOp>())
      return x;
    const Elements *known = program.evaluator.literal(x);
    return known ? model.full(x.shape(), known->front(), x.element()) : x;
  }

  Program &program;
  nn::ModelBuilder &model;
  std::map<const FunctionProto *, std::vector<AttributeProto>> functionDefaults;
};

/// Visits each function once, so a function's nodes are listed under its first caller.
struct Survey {
  void visit(const google::protobuf::RepeatedPtrField<NodeProto> &nodes, StringRef modulePath,
             int64_t depth) {
    for (const NodeProto &node : nodes) {
      std::string path = modulePathOf(node, modulePath);
      if (const FunctionProto *function = outline.callee(node)) {
        if (depth < limits::nesting && visited.insert(function).second)
          visit(function->node(), path, depth + 1);
      } else if (!operatorTable().contains(operatorOf(node))) {
        record(operatorOf(node), formatModule(path));
      }
      for (const AttributeProto &attribute : node.attribute())
        visit(attribute.g().node(), path, depth + 1);
    }
  }

  void record(const std::string &name, const std::string &path) {
    // No real model comes near this, and the message must fit in memory.
    constexpr size_t mostListed = 10'000;
    if (listed.size() < mostListed && listed.emplace(name, path).second)
      unsupported[name].push_back(path);
  }

  const Outline &outline;
  DenseSet<const FunctionProto *> visited;
  std::set<std::pair<std::string, std::string>> listed;
  std::map<std::string, std::vector<std::string>> unsupported;
};

} // namespace

const OperatorTable &operatorTable() {
  static const OperatorTable table = [] {
    OperatorTable entries;
    for (auto *add :
         {addArithmeticOperators, addAttentionOperators, addControlOperators, addIndexingOperators,
          addLayerOperators, addReductionOperators, addResizeOperator, addShapeOperators})
      add(entries);
    return entries;
  }();
  return table;
}

Status checkOperators(const Outline &outline) {
  Survey survey{outline};
  survey.visit(outline.graph().node(), "", 0);
  size_t count = survey.unsupported.size();
  if (count == 0)
    return {};
  std::string message = count == 1 ? "an operator is" : std::to_string(count) + " operators are";
  message += " not supported:";
  for (const auto &[name, paths] : survey.unsupported)
    message += formatv("\n  {0} in {1}", name.empty() ? "(unnamed)" : name, quoteAll(paths));
  return Error{message, "a .pt2 archive from torch.export may avoid them; docs/onnx.md lists the "
                        "supported operators"};
}

Result<Results> importMainGraph(Program &program, ArrayRef<Datum> inputs) {
  GraphImporter importer(program);
  Results results = importer.importGraph(program.outline.graph(), {}, inputs);
  if (!program.model.failed())
    return results;
  Error error = program.model.error();
  if (!importer.culprit.empty())
    error.message = importer.culprit + ": " + error.message;
  return error;
}

} // namespace kerf::onnx
