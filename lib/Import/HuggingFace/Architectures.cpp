#include "Architectures.h"

#include "kerf/Support/Formatting.h"

#include <map>
#include <mutex>

namespace kerf::hf {
namespace {

/// DeepSeek published this with its weights, before transformers had the same model.
bool isPublishedCode(StringRef name) {
  return name.consume_front("modeling_deepseek.DeepseekV3") &&
         (name == "Model" || name == "ForCausalLM");
}

/// Only a language model's head is built, or that of a base model with tied weights.
void refuseOtherHeads(const Model &model) {
  const Config &config = model.config;
  auto isLanguageModel = [](StringRef name) {
    return name.ends_with("ForCausalLM") || name.ends_with("LMHeadModel");
  };
  std::string base = config.text("model_type", "") + "Model";
  std::erase(base, '_');
  auto isBase = [&](StringRef name) { return name.equals_insensitive(base); };
  const std::vector<std::string> classes = config.texts("architectures");
  const bool saysSo = llvm::any_of(classes, isLanguageModel);
  if (!classes.empty() && !saysSo && llvm::none_of(classes, isBase))
    config.refuse("architectures", "only the language-modelling head is implemented",
                  "export this model to .pt2");

  const Config code = config.child("auto_map");
  for (StringRef loader : {"AutoModelForCausalLM", "AutoModel",
                           "AutoModelForSequenceClassification", "AutoModelForTokenClassification"})
    if (code.has(loader) && (!saysSo || loader == "AutoModelForCausalLM") &&
        !isPublishedCode(code.text(loader, "")))
      code.refuse(loader, "a model's own Python code is never run",
                  "export the model to .pt2, or remove 'auto_map' if that code changes nothing");

  // A tied model that has lost its language head still finds every weight.
  for (StringRef head :
       {"score", "classifier", "qa_outputs", "v_head", "value_head", "reward_head"})
    if (!saysSo && model.stores(head))
      model.builder.fail("the checkpoint has the head " + quote(head) +
                             ", but only the language-modelling head is implemented",
                         "export this model to .pt2; to run it as a language model, name that "
                         "class under 'architectures' in the config");
}

/// A config can keep a built-in `model_type` and still describe another model.
void refuseVariants(const Config &config) {
  if (config.has("is_causal") && !config.flag("is_causal", true))
    config.refuse("is_causal", "only causal attention is implemented", "export this model to .pt2");
  for (StringRef key : {"per_layer_config", "pruned_heads"})
    if (config.has(key))
      config.refuse(key, "layers that differ in this way are not implemented",
                    "export this model to .pt2");
}

Architecture builtIn(Tensor (*build)(Model &, const Tensor &)) {
  return [build](Model &model, const Tensor &ids) {
    refuseOtherHeads(model);
    refuseVariants(model.config);
    model.conventions.tokenTypes = rt::TokenTypes::Ignored;
    Tensor logits = build(model, ids);
    // As in transformers, a family without token types accepts them, and leaves them unused.
    if (model.conventions.tokenTypes == rt::TokenTypes::Ignored)
      model.tokenInput("token_type_ids", ids);
    return logits;
  };
}

struct Registry {
  static Registry &get() {
    static Registry registry;
    return registry;
  }

  std::mutex lock;
  std::map<std::string, Architecture> byModelType = {{"gpt2", builtIn(gpt2)},
                                                     {"llama", builtIn(llama)},
                                                     {"ministral", builtIn(mistral)},
                                                     {"mistral", builtIn(mistral)},
                                                     {"mixtral", builtIn(mixtral)},
                                                     {"opt", builtIn(opt)},
                                                     {"qwen2", builtIn(qwen2)},
                                                     {"qwen3", builtIn(qwen3)},
                                                     {"qwen3_moe", builtIn(qwen3Mixture)},
                                                     {"gemma3_text", builtIn(gemma3)},
                                                     {"gpt_oss", builtIn(gptOss)},
                                                     {"deepseek_v3", builtIn(deepSeekV3)}};
};

} // namespace

void registerArchitecture(StringRef modelType, Architecture architecture) {
  Registry &registry = Registry::get();
  std::scoped_lock guard(registry.lock);
  registry.byModelType[modelType.str()] = std::move(architecture);
}

Architecture findArchitecture(const Config &config) {
  std::string type = config.text("model_type", "");
  Registry &registry = Registry::get();
  std::scoped_lock guard(registry.lock);
  if (auto found = registry.byModelType.find(type); found != registry.byModelType.end())
    return found->second;
  auto known = llvm::to_vector_of<std::string>(llvm::make_first_range(registry.byModelType));
  config.refuse("model_type", "kerf builds only " + quoteAll(known, /*isWhole=*/true),
                config.has("model_type")
                    ? "export any other model to .pt2, or register an architecture for it"
                    : "a model's config.json names its type; kerf's own options go in --config");
  return nullptr;
}

} // namespace kerf::hf
