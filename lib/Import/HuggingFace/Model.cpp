#include "kerf/Import/HuggingFace/Model.h"

#include "kerf/Dialect/Conventions.h"
#include "kerf/Formats/TensorFile.h"
#include "kerf/Formats/TorchFloats.h"
#include "kerf/Support/Formatting.h"

#include "llvm/Support/FormatVariadic.h"

namespace kerf::hf {

using llvm::formatv;
using rt::DType;

static Type floatType(DType dtype, Builder types) {
  if (rt::isHalf(dtype))
    return dtype == DType::BF16 ? Type(types.getBF16Type()) : types.getF16Type();
  return dtype == DType::F64 ? Type(types.getF64Type()) : types.getF32Type();
}

/// transformers' `dtype="auto"`: what the config says, or else what the checkpoint holds.
static DType chooseElement(const Config &config, const rt::TensorFile *checkpoint) {
  auto choices = llvm::to_vector_of<std::string>(llvm::make_second_range(rt::torchFloats));
  choices.emplace_back("auto");
  std::string named = config.choice(config.spelling("dtype", "torch_dtype"), "auto", choices);
  for (const auto &[dtype, name] : rt::torchFloats)
    if (name == named)
      return dtype;
  // Old checkpoints also hold masks and frequencies, whose types say nothing about the weights'.
  if (checkpoint)
    for (const auto &[name, tensor] : checkpoint->tensors)
      if (rt::isFloat(tensor.dtype) && tensor.shape.size() == 2)
        return tensor.dtype;
  return DType::F32;
}

static bool holdSameNumbers(const rt::StoredTensor &a, const rt::StoredTensor &b) {
  if (a.shape != b.shape || a.dtype != b.dtype || !rt::isFloat(a.dtype))
    return false;
  constexpr int64_t chunk = 4096;
  std::vector<double> as(chunk), bs(chunk);
  int64_t total = nn::boundedProduct(a.shape);
  for (int64_t done = 0; done < total && as == bs; done += chunk) {
    int64_t count = std::min(chunk, total - done);
    a.read(done, 1, count, DType::F64, as.data());
    b.read(done, 1, count, DType::F64, bs.data());
  }
  return as == bs;
}

Model::Model(nn::ModelBuilder &builder, Config config, const rt::TensorFile *checkpoint,
             ImportOptions options)
    : builder(builder), config(std::move(config)),
      element(floatType(chooseElement(this->config, checkpoint), Builder(&builder.context()))),
      checkpoint(checkpoint), options(std::move(options)) {
  // transformers takes a zero here for a missing value.
  if (double deviation = this->config.optionalReal("initializer_range").value_or(0); deviation > 0)
    conventions.deviation = deviation;
}

std::optional<nn::Tensor> Model::tokenInput(StringRef name, const nn::Tensor &ids,
                                            bool mayBeOneRow) {
  auto given = options.inputShapes.find(name.str());
  if (given == options.inputShapes.end() && options.packed && name == "position_ids")
    return builder.input(name, ids.shape(), builder.i64());
  if (given == options.inputShapes.end() || !options.inputShapes.contains("input_ids"))
    return std::nullopt;
  const std::vector<int64_t> &shape = given->second;
  if (!llvm::equal(shape, ids.shape()) &&
      !(mayBeOneRow && shape == std::vector{int64_t{1}, ids.size(1)}))
    return builder.fail(formatv("input {0} has the shape {1}, but 'input_ids' has {2}", quote(name),
                                formatShape(shape), formatShape(ids.shape())),
                        "give one number for each token; to pack documents, let 'position_ids' "
                        "restart at each");
  return builder.input(name, shape, builder.i64());
}

void Model::tie(StringRef first, StringRef second) {
  if (checkpoint) {
    const rt::StoredTensor *a = checkpoint->find(first.str()), *b = checkpoint->find(second.str());
    if (a && b && !holdSameNumbers(*a, *b))
      return;
  }
  partners[first] = second;
  partners[second] = first;
}

std::string Model::fullNameOf(StringRef name) const {
  return path.empty() ? name.str() : path + "." + name.str();
}

void Model::startAs(rt::InitialValue value) {
  value.weight = fullNameOf(value.weight);
  conventions.exceptions.push_back(std::move(value));
}

bool Model::stores(StringRef module) const {
  return checkpoint &&
         llvm::any_of(llvm::make_first_range(checkpoint->tensors),
                      [&](StringRef name) { return name.split('.').first == module; });
}

void Model::checkStored(const std::string &name, ArrayRef<int64_t> shape) {
  const rt::StoredTensor *stored = checkpoint->find(name);
  if (auto partner = partners.find(name); !stored && partner != partners.end())
    stored = checkpoint->find(partner->second);

  if (const Error *problem = checkpoint->whyUnusable(name); !stored && problem) {
    builder.fail(problem->message, problem->remedy);
  } else if (!stored) {
    auto present = llvm::to_vector_of<std::string>(llvm::make_first_range(checkpoint->tensors));
    builder.fail(
        formatv("the checkpoint lacks the weight {0} ({1})", quote(name), formatShape(shape)),
        name == "lm_head.weight"
            ? "if the head is the embedding, set tie_word_embeddings to true in the config"
            : "check that the config is this checkpoint's; the nearest name there is " +
                  quote(nearestName(name, present)));
  } else if (!llvm::equal(stored->shape, shape)) {
    builder.fail(formatv("weight {0} has the shape {1} in the checkpoint, but the config gives {2}",
                         quote(name), formatShape(stored->shape), formatShape(shape)),
                 "check that the config is this checkpoint's");
  } else if (!rt::isFloat(stored->dtype)) {
    builder.fail(formatv("weight {0} is {1} in the checkpoint, and quantized weights are not "
                         "implemented",
                         quote(name), rt::dtypeName(stored->dtype)),
                 "save it as F32, BF16 or F16");
  }
}

nn::Tensor Model::parameter(StringRef name, ArrayRef<int64_t> shape) {
  if (builder.failed())
    return {};
  std::string fullName = fullNameOf(name);
  if (checkpoint)
    checkStored(fullName, shape);
  auto partner = partners.find(fullName);
  return builder.parameter(fullName, shape, element,
                           partner == partners.end() ? "" : std::max(fullName, partner->second));
}

nn::Tensor Model::buffer(StringRef name, ArrayRef<int64_t> shape, Type type) {
  if (checkpoint && !builder.failed())
    checkStored(fullNameOf(name), shape);
  return builder.buffer(fullNameOf(name), shape, type);
}

void Model::addToLoss(StringRef key, function_ref<nn::Tensor()> term) {
  extraLossKey = key;
  if (options.train)
    extraLoss = term();
}

static NamedAttrList describe(const rt::Conventions &conventions, Builder b) {
  NamedAttrList fields;
  if (conventions.tokenTypes != rt::TokenTypes::Unknown)
    fields.set(
        "token_types",
        b.getStringAttr(conventions.tokenTypes == rt::TokenTypes::Added ? "added" : "ignored"));
  fields.set("deviation", b.getF64FloatAttr(conventions.deviation));
  SmallVector<Attribute> exceptions;
  for (const rt::InitialValue &value : conventions.exceptions) {
    NamedAttrList own;
    own.set("weight", b.getStringAttr(value.weight));
    own.set("mean", b.getF64FloatAttr(value.mean));
    own.set("deviation", b.getF64FloatAttr(value.deviation));
    if (value.zeroRow)
      own.set("zero_row", b.getI64IntegerAttr(*value.zeroRow));
    exceptions.push_back(own.getDictionary(b.getContext()));
  }
  fields.set("exceptions", b.getArrayAttr(exceptions));
  return fields;
}

Result<OwningOpRef<ModuleOp>> Model::finish(const nn::Tensor &logits) {
  builder.output("logits", logits);
  if (extraLoss)
    builder.output(extraLossOutput, *extraLoss);
  KERF_LET(module, builder.finish());
  Builder b(module->getContext());
  NamedAttrList fields = describe(conventions, b);
  if (!extraLossKey.empty())
    fields.set("extra_loss", b.getStringAttr(extraLossKey));
  if (!ignoresPacking.empty())
    fields.set("ignores_packing", b.getStringAttr(ignoresPacking));
  module.get()->setAttr(attr::conventions, fields.getDictionary(b.getContext()));
  return std::move(module);
}

Module::Module(Model &model, const Twine &name) : model(model), parentLength(model.path.size()) {
  model.path += (model.path.empty() ? "" : ".") + name.str();
  model.builder.setModulePath(model.path);
}

Module::~Module() {
  model.path.resize(parentLength);
  model.builder.setModulePath(model.path);
}

} // namespace kerf::hf
