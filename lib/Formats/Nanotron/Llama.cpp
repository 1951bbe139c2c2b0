#include "Llama.h"

#include "Paths.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace kerf::rt::nanotron {
namespace {

namespace fs = std::filesystem;

constexpr const char *keepsNames =
    "'kerf export' to a file gives its weights under their own names";

/// Some rows of one of Nanotron's weights, which are a weight of their own in transformers.
struct Part {
  std::string name;
  int64_t rows;
  /// If not 0, each head of this many rows is in the order 0, H/2, 1, H/2 + 1 and so on.
  int64_t interleavedHead = 0;
};

struct Weight {
  std::string name;
  int64_t columns; ///< 0 for a vector.
  std::vector<Part> parts;
};

std::string configIn(const std::string &step) {
  return quote((fs::path(step) / configName).native());
}

Result<std::vector<Weight>> weightsOf(const std::string &step, const Json &config) {
  std::string wrong;
  auto size = [&](const char *key, int64_t most = 1 << 24) {
    const int64_t value = integerOf(memberOf(config, key)).value_or(0);
    if (value >= 1 && value <= most)
      return value;
    wrong = key;
    return int64_t{1};
  };
  auto flag = [&](const char *key, bool absent) {
    const Json &value = memberOf(config, key);
    if (config.contains(key) && !value.is_boolean())
      wrong = key;
    return value.is_boolean() ? value.get<bool>() : absent;
  };
  const int64_t width = size("hidden_size"), inner = size("intermediate_size"),
                vocabulary = size("vocab_size"), heads = size("num_attention_heads"),
                layers = size("num_hidden_layers", 2048), head = width / heads;
  const int64_t keyHeads =
      memberOf(config, "num_key_value_heads").is_null() ? heads : size("num_key_value_heads");
  // Before Nanotron had this option, it always interleaved.
  const int64_t interleaved = flag("rope_interleaved", true) ? head : 0;
  const bool isTied = flag("tie_word_embeddings", false);
  if (wrong.empty() && width % (2 * heads) != 0)
    wrong = "num_attention_heads";
  if (!wrong.empty())
    return Error{configIn(step) + " has no usable " + quote(wrong), "restore it from a copy"};

  std::vector<Weight> weights = {{"model.token_position_embeddings.pp_block.token_embedding",
                                  width,
                                  {{"model.embed_tokens", vocabulary}}},
                                 {"model.final_layer_norm.pp_block", 0, {{"model.norm", width}}}};
  if (!isTied)
    weights.push_back({"model.lm_head.pp_block", width, {{"lm_head", vocabulary}}});
  for (int64_t layer = 0; layer < layers; ++layer) {
    const std::string from = "model.decoder." + std::to_string(layer) + ".pp_block.",
                      to = "model.layers." + std::to_string(layer) + ".";
    weights.push_back({from + "attn.qkv_proj",
                       width,
                       {{to + "self_attn.q_proj", width, interleaved},
                        {to + "self_attn.k_proj", keyHeads * head, interleaved},
                        {to + "self_attn.v_proj", keyHeads * head}}});
    weights.push_back({from + "attn.o_proj", width, {{to + "self_attn.o_proj", width}}});
    weights.push_back({from + "mlp.gate_up_proj",
                       width,
                       {{to + "mlp.gate_proj", inner}, {to + "mlp.up_proj", inner}}});
    weights.push_back({from + "mlp.down_proj", inner, {{to + "mlp.down_proj", width}}});
    for (const char *norm : {"input_layernorm", "post_attention_layernorm"})
      weights.push_back({from + norm, 0, {{to + norm, width}}});
  }
  return weights;
}

StoredTensor rowsOf(const StoredTensor &fused, int64_t first, const Part &part) {
  const int64_t rows = part.rows, head = part.interleavedHead, block = std::max<int64_t>(head, 1);
  auto assemble = [=](const Bounds &wanted, char *whole) -> Status {
    const int64_t columns = fused.shape[1], rowBytes = columns * byteWidth(fused.dtype);
    Bounds bounds = wanted.empty() ? Bounds{{0, rows - 1}, {0, columns - 1}} : wanted;
    const int64_t begin = std::max<int64_t>(bounds[0].first, 0) / block * block,
                  end = std::min(rows, (bounds[0].second / block + 1) * block);
    bounds[0] = {first + begin, first + end - 1};
    KERF_LET(source, fused.assembled(bounds));
    for (int64_t row = begin; row < end; ++row) {
      const int64_t within = row % block, half = head / 2;
      const int64_t from = head == 0 ? row : row - within + within % half * 2 + within / half;
      std::memcpy(whole + row * rowBytes, source.data + (first + from) * rowBytes, rowBytes);
    }
    return {};
  };
  return StoredTensor::inShards(fused.dtype, {rows, fused.shape[1]}, assemble);
}

/// Maximal update parametrisation scales attention otherwise, and shows only in the YAML.
bool usesMup(const std::string &step) {
  auto yaml = MappedFile::open(fs::path(step) / yamlName);
  return yaml.ok() && (*yaml)->bytes().find("use_mup: true") != std::string_view::npos;
}

} // namespace

Result<std::optional<Error>> translateLlama(const std::string &step, const Json &config,
                                            TensorFile &weights) {
  const std::string subject = quote(step) + " holds a model of Nanotron's own";
  if (memberOf(config, "is_llama_config") != true)
    return std::optional(Error{subject + ", and no " + configName +
                                   " says that it is Llama, the only one that kerf translates",
                               keepsNames});
  if (usesMup(step))
    return std::optional(
        Error{subject + " with use_mup, whose attention is not scaled as Llama's is", keepsNames});

  KERF_LET(expected, weightsOf(step, config));
  std::map<std::string, StoredTensor> unclaimed = weights.tensors, translated;
  for (const Weight &weight : expected) {
    const std::string name = weight.name + ".weight";
    std::vector<int64_t> shape = {0};
    for (const Part &part : weight.parts)
      shape.front() += part.rows;
    if (weight.columns > 0)
      shape.push_back(weight.columns);
    const StoredTensor *stored = weights.find(name);
    if (!stored)
      return Error{quote(step) + " lacks the weight " + quote(name),
                   "a checkpoint needs the shards of all its ranks; copy the whole folder"};
    if (stored->shape != shape)
      return Error{"the weight " + quote(name) + " is " + formatShape(stored->shape) + ", but " +
                       configIn(step) + " makes it " + formatShape(shape),
                   "check that the config is this model's"};
    int64_t first = 0;
    for (const Part &part : weight.parts) {
      translated[part.name + ".weight"] =
          weight.parts.size() == 1 ? *stored : rowsOf(*stored, first, part);
      first += part.rows;
    }
    unclaimed.erase(name);
  }
  if (!unclaimed.empty())
    return std::optional(Error{subject + " with the weight " + quote(unclaimed.begin()->first) +
                                   ", which the Llama of its config lacks",
                               keepsNames});
  weights.tensors = std::move(translated);
  return std::nullopt;
}

Result<Json> translateLlamaConfig(const std::string &step, const Json &config) {
  constexpr std::array same = {
      "bos_token_id",        "eos_token_id",      "hidden_act",          "hidden_size",
      "initializer_range",   "intermediate_size", "num_attention_heads", "max_position_embeddings",
      "num_key_value_heads", "num_hidden_layers", "pad_token_id",        "rms_norm_eps",
      "tie_word_embeddings", "rope_theta",        "use_cache",           "vocab_size"};
  constexpr std::array spent = {"is_llama_config",      "rope_interleaved", "pretraining_tp",
                                "_attn_implementation", "z_loss_enabled",   "z_loss_coefficient"};
  Json translated = {{"model_type", "llama"}, {"architectures", {"LlamaForCausalLM"}}};
  for (const auto &entry : config.items()) {
    const Json &value = entry.value();
    const bool isOff = (entry.key() == "rope_scaling" && value.is_null()) ||
                       (entry.key() == "attention_bias" && value == false);
    if (std::ranges::count(same, entry.key()) > 0)
      translated[entry.key()] = value;
    else if (!isOff && std::ranges::count(spent, entry.key()) == 0)
      return Error{configIn(step) + " sets " + quote(entry.key()) +
                       ", and kerf does not know what Nanotron made of that",
                   "add --model-config FILE, or export to one .safetensors file"};
  }
  return translated;
}

} // namespace kerf::rt::nanotron
