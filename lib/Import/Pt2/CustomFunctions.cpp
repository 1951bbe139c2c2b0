// No field of a node says that it is in a custom function, but its stack trace shows it. The trace
// has every frame that is named `forward`, and the module stack has every module that was called:
//
//   File "model.py", line 30, in forward     L__self__,,Model
//     return Round.apply(self.fc(x))
//   File "model.py", line 12, in forward     (no module)
//     return x.round()

#include "CustomFunctions.h"

#include "NodeList.h"
#include "kerf/Formats/Pt2/Pt2Archive.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

namespace kerf::pt2 {
namespace {

struct Frame {
  StringRef file, line, function, source;

  /// "model.py:12"
  std::string place() const {
    return (file.substr(file.find_last_of("/\\") + 1) + ":" + line).str();
  }
  /// Whether the file's path within PyTorch starts so.
  bool isIn(std::initializer_list<StringRef> starts) const {
    std::string path = file.str();
    std::ranges::replace(path, '\\', '/');
    const StringRef inside = StringRef(path).rsplit("/torch/").second;
    return llvm::any_of(starts, [&](StringRef start) { return inside.starts_with(start); });
  }
  bool isUsers() const {
    return !isIn({"nn/", "ao/", "utils/", "export/", "fx/", "autograd/", "_"});
  }
  /// Only a strict export has these frames.
  bool appliesFunction() const {
    return isIn({"_functorch/autograd_function.py", "autograd/function.py"});
  }
};

SmallVector<Frame> framesOf(const Json &node) {
  SmallVector<Frame> frames;
  for (StringRef text : llvm::split(textOf(field(field(node, "metadata"), "stack_trace")), '\n')) {
    text = text.trim();
    if (text.consume_front("File \"")) {
      auto [file, rest] = text.rsplit("\", line ");
      auto [line, function] = rest.split(", in ");
      frames.push_back({file, line, function, ""});
    } else if (!frames.empty() && frames.back().source.empty()) {
      frames.back().source = text;
    }
  }
  return frames;
}

/// Whether the user's frames named `forward` outnumber the modules that could own them.
bool hasForwardOfNoModule(const Json &node, ArrayRef<Frame> frames) {
  const StringRef stack = textOf(field(field(node, "metadata"), "nn_module_stack"));
  if (stack.empty())
    return false;
  // A module of the user's may inherit its `forward` from one of PyTorch's. But one of PyTorch's
  // may also be made on the spot, and not be in the stack, so theirs count only beside `apply`.
  int64_t spareOfUser = 0, spareOfTorch = 0;
  for (StringRef entry : llvm::split(stack, ';'))
    --(entry.rsplit(',').second.starts_with("torch.") ? spareOfTorch : spareOfUser);
  bool callsApply = false;
  StringRef caller;
  for (const Frame &frame : frames) {
    if (frame.function != "forward")
      continue;
    // As `super().forward(x)` does, which adds a frame and no module.
    const bool isCalledByName = caller.contains(".forward(");
    callsApply |= frame.isUsers() && caller.contains("apply(");
    if (!isCalledByName && (frame.isUsers() || frame.isIn({"nn/", "ao/"})))
      ++(frame.isUsers() ? spareOfUser : spareOfTorch);
    caller = frame.source;
  }
  return spareOfUser > 0 || (callsApply && spareOfUser + spareOfTorch > 0);
}

/// The place of the custom function that the node is in, or "".
std::string placeOfFunction(const Json &node) {
  const SmallVector<Frame> frames = framesOf(node);
  const auto users = llvm::filter_to_vector(frames, std::mem_fn(&Frame::isUsers));
  // A trace of generated code says nothing about the model's own.
  if (users.empty() || users.back().file.starts_with("<eval_with_key>"))
    return "";
  // Autograd makes this view for a function that returns its input, and has then left its frame.
  const SmallVector<StringRef> operands = operandNamesOf(node);
  const bool viewsAsItself = targetOf(node) == "aten.view_as.default" && operands.size() == 2 &&
                             operands[0] == operands[1] && !users.back().source.contains("view_as");
  // A static method has no `self`, unlike a module that is not registered as a submodule.
  const bool isStatic = !users.back().source.contains("self.") ||
                        llvm::any_of(ArrayRef(users).drop_back(), [](const Frame &frame) {
                          return frame.source.contains("apply(");
                        });
  return viewsAsItself || llvm::any_of(frames, std::mem_fn(&Frame::appliesFunction)) ||
                 (isStatic && hasForwardOfNoModule(node, frames))
             ? users.back().place()
             : "";
}

/// The values that the gradient reaches, each with a function that it has passed on the way, or "".
using Reached = llvm::StringMap<std::string>;

void reach(Reached &reached, StringRef value, const std::string &place) {
  if (std::string &known = reached[value]; known.empty())
    known = place;
}

void walkBack(const Json &graph, Reached &reached);

void walkRegion(const Json &node, Reached &reached) {
  ArrayRef<Json> inputs = elementsOf(field(node, "inputs"));
  const auto *subgraph = llvm::find_if(
      inputs, [](const Json &input) { return Union(field(input, "arg")).tag == "as_graph"; });
  if (subgraph == inputs.end())
    return;
  const Json &graph = field(field(field(*subgraph, "arg"), "as_graph"), "graph");
  // A strict export puts a function's body under no_grad.
  auto isApplied = [](const Json &inner) {
    return llvm::any_of(framesOf(inner), std::mem_fn(&Frame::appliesFunction));
  };
  if (field(field(inputs.front(), "arg"), "as_bool") == false &&
      !llvm::all_of(elementsOf(field(graph, "nodes")), isApplied))
    return;
  Reached inside;
  for (auto [name, output] : llvm::zip(resultNamesOf(node), elementsOf(field(graph, "outputs"))))
    if (reached.contains(name))
      reach(inside, tensorName(output), reached.lookup(name));
  walkBack(graph, inside);
  for (auto [operand, parameter] :
       llvm::zip(ArrayRef(subgraph + 1, inputs.end()), elementsOf(field(graph, "inputs"))))
    if (inside.contains(tensorName(parameter)))
      reach(reached, tensorName(field(operand, "arg")), inside.lookup(tensorName(parameter)));
}

void walkBack(const Json &graph, Reached &reached) {
  const llvm::DenseSet<StringRef> detached = findDetachedValues(graph);
  auto isFloat = [&](StringRef value) {
    const Json &code = field(field(field(graph, "tensor_values"), value), "dtype");
    const std::optional<rt::DType> dtype = rt::pt2DType(integerOf(code).value_or(-1));
    return dtype && rt::isFloat(*dtype);
  };
  for (const Json &node : llvm::reverse(elementsOf(field(graph, "nodes")))) {
    const StringRef target = targetOf(node);
    if (isRegion(target)) {
      walkRegion(node, reached);
      continue;
    }
    // Within a function nothing stops the gradient, which its backward computes.
    const std::string own = placeOfFunction(node);
    if (own.empty() && target.starts_with("aten.detach"))
      continue;
    // What is written in place may be read through another view.
    const bool writes = target.rsplit('.').first.ends_with("_");
    for (StringRef result : resultNamesOf(node))
      if ((writes || reached.contains(result)) &&
          (!own.empty() || (isFloat(result) && !detached.contains(result))))
        for (StringRef operand : operandNamesOf(node))
          reach(reached, operand, own.empty() ? reached.lookup(result) : own);
  }
}

} // namespace

std::map<std::string, std::string> findCustomGradients(const Json &graph, const Json &signature) {
  Reached reached;
  for (const Json &spec : elementsOf(field(signature, "output_specs")))
    if (StringRef name = tensorName(field(field(spec, "user_output"), "arg"));
        !name.empty() && reached.empty())
      reach(reached, name, "");
  walkBack(graph, reached);

  std::map<std::string, std::string> places;
  for (const Json &spec : elementsOf(field(signature, "input_specs"))) {
    const Json &parameter = field(spec, "parameter");
    const StringRef value = textOf(field(field(parameter, "arg"), "name"));
    const StringRef name = textOf(field(parameter, "parameter_name"));
    if (const std::string place = reached.lookup(value);
        !name.empty() && !place.empty() &&
        field(field(field(graph, "tensor_values"), value), "requires_grad") != false)
      places[name.str()] = place;
  }
  return places;
}

} // namespace kerf::pt2
