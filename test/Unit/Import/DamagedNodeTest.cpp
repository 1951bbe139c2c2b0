// An archive can say anything about a node. Each node of the operator programs is cut out into a
// graph of its own, and then one thing about it is changed at a time.

#include "Pt2/Graph.h"
#include "Pt2/NodeList.h"
#include "kerf/Formats/Pt2/Pt2Archive.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <set>

namespace kerf::pt2 {
namespace {

using Attempt = function_ref<void()>;

/// Puts each of `values` in the place of `original` for one attempt.
void substitute(Json &original, const Json &values, Attempt attempt) {
  for (Json value : values) {
    original.swap(value);
    attempt();
    original.swap(value);
  }
}

/// Tries each value within `json` with others in its place, and each container with one element
/// fewer. Lists also get one more.
void damage(Json &json, Attempt attempt) {
  static const Json anything = Json::parse(R"([null, "x", [], 1.5])");
  static const Json numbers = Json::parse(R"([0, 1, 2, 3, 5, 12, -1, -2, -7, 100, 4294967296,
      72057594037927936, -72057594037927936, 9223372036854775807, -9223372036854775808])");
  static const Json reals = Json::parse(R"([1e300, -1e300, 1e-300, "NaN", "Infinity"])");
  static const Json flags = Json::parse("[true, false]");
  substitute(json, anything, attempt);
  if (json.is_number())
    substitute(json, numbers, attempt);
  if (json.is_number_float())
    substitute(json, reals, attempt);
  if (json.is_boolean())
    substitute(json, flags, attempt);
  if (!json.is_structured() || json.empty())
    return;

  Json resized = Json::array();
  for (size_t index = 0; index < json.size(); ++index) {
    resized.push_back(json);
    resized.back().erase(std::next(resized.back().begin(), static_cast<int64_t>(index)));
  }
  if (json.is_array()) {
    resized.push_back(json);
    resized.back().push_back(json.back());
  }
  substitute(json, resized, attempt);
  for (Json &element : json)
    damage(element, attempt);
}

/// The strings within `json` that name a tensor of the graph.
void collectTensors(const Json &json, const Json &graph, std::set<std::string> &names) {
  if (graph["tensor_values"].contains(textOf(json).str()))
    names.insert(textOf(json).str());
  if (json.is_structured())
    for (const Json &element : json)
      collectTensors(element, graph, names);
}

/// A graph whose inputs, listed under "operands", and outputs are those of one node.
Json graphOf(const Json &node, const Json &graph) {
  std::set<std::string> operands;
  for (const Json &input : node["inputs"])
    collectTensors(input["arg"], graph, operands);
  std::set<std::string> tensors = operands;
  collectTensors(node["outputs"], graph, tensors);

  Json single = {{"operands", operands}, {"outputs", node["outputs"]}};
  for (const char *key : {"target", "inputs", "outputs"})
    single["nodes"][0][key] = node[key];
  single["tensor_values"] = Json::object();
  for (const std::string &name : tensors)
    for (const char *key : {"dtype", "sizes", "strides", "layout"})
      single["tensor_values"][name][key] = graph["tensor_values"][name][key];
  return single;
}

Status importGraph(const Json &graph, MLIRContext &context) {
  KERF_TRY(checkOperators(graph));
  nn::ModelBuilder model(context);
  Symbols symbols;
  Program program{model, symbols};
  Scope scope(program, graph);
  for (StringRef name : llvm::map_range(graph["operands"], textOf)) {
    KERF_LET(record, scope.record(name));
    nn::Tensor input = model.input(name, record.shape, record.type.element);
    if (model.failed())
      return model.error();
    KERF_TRY(scope.define(name, &program.variables.emplace_back(input)));
  }
  KERF_TRY(importNodes(scope));
  for (auto [index, variable] : llvm::enumerate(program.variables))
    if (nn::Tensor value = variable.read(); !value.isEmpty())
      model.output(std::to_string(index), value);
  // An assertion has no tensor at all.
  model.output("one", model.full({}, 1, model.f32()));
  Result<OwningOpRef<ModuleOp>> module = model.finish();
  return module.ok() ? Status() : module.error();
}

class DamagedNode : public testing::TestWithParam<const char *> {};

TEST_P(DamagedNode, IsRefusedOrGivesValidOps) {
  const std::filesystem::path programs = KERF_SOURCE_DIR "/test/Models/operators";
  Result<rt::Pt2Archive> archive = rt::Pt2Archive::open(programs / GetParam());
  ASSERT_TRUE(archive.ok());
  const Json graph = Json::parse(*archive->entry("models/model.json"))["graph_module"]["graph"];
  MLIRContext context(MLIRContext::Threading::DISABLED);

  std::set<std::string> seen;
  int64_t refusals = 0;
  for (const Json &node : graph["nodes"]) {
    if (!seen.insert(targetOf(node).str() + std::to_string(node["inputs"].size())).second)
      continue;
    Json single = graphOf(node, graph);
    // Alone, an assertion's condition is an input, which cannot be checked, and all the results of
    // an embedding bag are outputs.
    const bool isRefused =
        targetOf(node).contains("_assert_async") || targetOf(node).contains("embedding_bag");
    ASSERT_EQ(importGraph(single, context).ok(), !isRefused) << single;
    auto attempt = [&] {
      Status status = importGraph(single, context);
      if (status.ok())
        return;
      ++refusals;
      // The verifier is the last resort, and cannot name the operator.
      EXPECT_FALSE(StringRef(status.error().message).contains("the imported model is not valid"))
          << status.error().message << '\n'
          << single;
    };
    damage(single["nodes"][0], attempt);
    damage(single["tensor_values"], attempt);
  }
  EXPECT_GT(refusals, 0);
}

INSTANTIATE_TEST_SUITE_P(
    , DamagedNode,
    testing::Values("activations/model.pt2", "aliases/model.pt2", "arithmetic/model.pt2",
                    "bags/model.pt2", "dtypes/model.pt2", "factories/model.pt2",
                    "indexing/model.pt2", "matrices/model.pt2", "mutation/model.pt2",
                    "norms/model.core.pt2", "norms/model.pt2", "products/model.pt2",
                    "recurrent/model.pt2", "reductions/model.pt2", "sampling/model.pt2",
                    "scans/model.pt2", "special/model.pt2", "views/model.pt2",
                    "windows/model.core.pt2", "windows/model.pt2"));

} // namespace
} // namespace kerf::pt2
