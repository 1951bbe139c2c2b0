// The signature of an ONNX model: its inputs, the sizes that they leave open, and its outputs.

#include "../Formats.h"
#include "Graph.h"
#include "TrainingCheck.h"
#include "kerf/Dialect/TrainingNotes.h"
#include "kerf/Support/ErrorCode.h"
#include "kerf/Support/Formatting.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <onnx/onnx_pb.h>

namespace kerf::onnx {
namespace {

using llvm::formatv;

constexpr int64_t unbound = -1;

struct Input {
  StringRef name;
  int64_t typeNumber;
  Shape shape;
  /// The name of each open dimension, if it has one.
  SmallVector<StringRef> symbols;

  std::string describe(size_t dim) const {
    return formatv("dimension {0} of {1}", dim, quote(name));
  }
};

Result<std::vector<Input>> inputsOf(const Outline &outline) {
  llvm::StringSet<> initializers;
  for (const TensorProto &initializer : outline.graph().initializer())
    if (const rt::OnnxTensor *stored = outline.tensor(initializer))
      initializers.insert(stored->valueName);
  std::vector<Input> inputs;
  for (const auto &value : outline.graph().input()) {
    if (initializers.contains(value.name()))
      continue;
    const auto &type = value.type().tensor_type();
    if (!type.has_shape() || type.shape().dim_size() > limits::rank)
      return Error{formatv("input {0} is not a tensor with a known rank of at most {1}",
                           quote(value.name()), limits::rank)};
    Input &input = inputs.emplace_back(Input{value.name(), type.elem_type()});
    for (const auto &dim : type.shape().dim()) {
      input.shape.push_back(dim.has_dim_value() ? dim.dim_value() : unbound);
      input.symbols.push_back(dim.dim_param());
    }
  }
  return inputs;
}

/// Gives each open dimension its size. Those with one name have one size.
class SizeBinder {
public:
  SizeBinder(MutableArrayRef<Input> inputs, const ImportOptions &options)
      : inputs(inputs), options(options) {}

  Status bindAll() {
    KERF_TRY(bindFromFile());
    fillFromSymbols();
    KERF_TRY(bindOption(0, options.batchSize, "batch size"));
    KERF_TRY(bindOption(1, options.seqLen, "sequence length"));
    for (const Input &input : inputs)
      for (auto [dim, size] : llvm::enumerate(input.shape))
        if (size == unbound)
          return Error{"the model leaves " + input.describe(dim) + " open", remedyFor(input, dim),
                       ErrorCode::OpenInputSize};
    return {};
  }

private:
  static std::string remedyFor(const Input &input, size_t dim) {
    std::string file = "give an --inputs file that holds " + quote(input.name);
    if (dim > 1)
      return file + ", or export the model with that size fixed";
    return file + (dim == 0 ? ", or --batch-size" : ", or --seq-len");
  }

  Status bind(Input &input, size_t dim, int64_t size) {
    if (size < 1 || size > limits::elements)
      return Error{formatv("{0} cannot have size {1}", input.describe(dim), size)};
    input.shape[dim] = size;
    if (input.symbols[dim].empty())
      return {};
    auto [first, firstDim] = binders.try_emplace(input.symbols[dim], &input, dim).first->second;
    if (first->shape[firstDim] == size)
      return {};
    return Error{formatv("{0} is given as {1} and {2} as {3}, but both are the model's {4}",
                         first->describe(firstDim), first->shape[firstDim], input.describe(dim),
                         size, quote(input.symbols[dim])),
                 "give them one size, or export the model with a name for each"};
  }

  /// A fixed size that the file contradicts is reported by whoever loads the file.
  Status bindFromFile() {
    for (Input &input : inputs) {
      auto given = options.inputShapes.find(input.name.str());
      if (given == options.inputShapes.end())
        continue;
      if (given->second.size() != input.shape.size() && llvm::is_contained(input.shape, unbound))
        return Error{formatv("input {0} has {1} dimensions, but is given with shape {2}",
                             quote(input.name), input.shape.size(), formatShape(given->second))};
      for (auto [dim, size] : llvm::enumerate(given->second))
        if (dim < input.shape.size() && input.shape[dim] == unbound)
          KERF_TRY(bind(input, dim, size));
    }
    return {};
  }

  void fillFromSymbols() {
    for (Input &input : inputs)
      for (auto [size, symbol] : llvm::zip(input.shape, input.symbols))
        if (auto found = binders.find(symbol); size == unbound && found != binders.end())
          size = found->second.first->shape[found->second.second];
  }

  Status bindOption(size_t dim, std::optional<int64_t> size, StringRef option) {
    const Input *fixed = nullptr;
    bool fits = !size;
    for (Input &input : inputs) {
      if (!size || dim >= input.shape.size())
        continue;
      if (input.shape[dim] == unbound)
        KERF_TRY(bind(input, dim, *size));
      if (input.shape[dim] == size || options.inputShapes.contains(input.name.str()))
        fits = true;
      else if (!fixed)
        fixed = &input;
    }
    fillFromSymbols();
    if (fits || !fixed)
      return {};
    return Error{formatv("the {0} is fixed: {1} is given as {2}, but the model needs {3}", option,
                         fixed->describe(dim), *size, fixed->shape[dim]),
                 "export it again with that size, or with dynamic_shapes",
                 dim == 0 ? ErrorCode::BatchSizeDoesNotFit : ErrorCode::SeqLenDoesNotFit};
  }

  MutableArrayRef<Input> inputs;
  const ImportOptions &options;
  /// The dimension that first gave each name a size.
  llvm::StringMap<std::pair<const Input *, size_t>> binders;
};

Result<OwningOpRef<ModuleOp>> importFile(const rt::OnnxFile &file, StringRef path,
                                         MLIRContext &context, const ImportOptions &options) {
  KERF_LET(outline, Outline::parse(file));
  KERF_TRY(checkOperators(outline));
  KERF_LET(inputs, inputsOf(outline));
  KERF_TRY(SizeBinder(inputs, options).bindAll());

  nn::ModelBuilder model(context);
  Program program(model, outline);
  SmallString<256> absolute(path);
  model.setWeightsFile(llvm::sys::fs::make_absolute(absolute) ? path : absolute.str());
  SmallVector<Datum> arguments;
  for (const Input &input : inputs) {
    arguments.push_back(
        model.input(input.name, input.shape, program.elementType(input.typeNumber)));
    if (model.failed())
      return Error{"input " + quote(input.name) + ": " + model.error().message,
                   model.error().remedy};
  }
  KERF_LET(results, importMainGraph(program, arguments));
  model.setModulePath("");
  for (auto [output, result] : llvm::zip_equal(outline.graph().output(), results))
    model.output(output.name(), program.tensorOf(result));
  if (options.train && options.dropout == true)
    return Error{"--dropout on needs the model's rates, which an ONNX export does not keep",
                 "leave the option out, or train a .pt2 archive", ErrorCode::NoDropoutRates};
  KERF_LET(module, model.finish());
  noteForTraining(*module, program);
  return std::move(module);
}

} // namespace
} // namespace kerf::onnx

namespace kerf {

Result<OwningOpRef<ModuleOp>> importOnnx(const std::string &path, MLIRContext &context,
                                         const ImportOptions &options) {
  KERF_LET(file, rt::OnnxFile::open(path));
  auto module = onnx::importFile(file, path, context, options);
  if (!module.ok())
    return Error{path + ": " + module.error().message, module.error().remedy, module.error().code};
  return module;
}

} // namespace kerf
