#include "import/llm/gguf_settings.hpp"

#include <array>

#include "support/text.hpp"

namespace tomnn::llm {
namespace {

using Renaming = std::array<std::string_view, 2>;

constexpr auto kSettingNames = std::to_array<Renaming>({
    {"block_count", "num_hidden_layers"},
    {"context_length", "max_position_embeddings"},
    {"embedding_length", "hidden_size"},
    {"feed_forward_length", "intermediate_size"},
    {"attention.head_count", "num_attention_heads"},
    {"attention.head_count_kv", "num_key_value_heads"},
    {"attention.key_length", "head_dim"},
    {"attention.layer_norm_rms_epsilon", "rms_norm_eps"},
    {"attention.sliding_window", "sliding_window"},
    {"attention.sliding_window_pattern", "sliding_window_pattern"},
    {"rope.freq_base", "rope_theta"},
    {"rope.freq_base_swa", "rope_local_base_freq"},
    {"expert_count", "num_experts"},
    {"expert_used_count", "num_experts_per_tok"},
    {"expert_feed_forward_length", "moe_intermediate_size"},
    {"final_logit_softcapping", "final_logit_softcapping"},
    {"shortconv.l_cache", "conv_L_cache"},
    {"full_attention_interval", "full_attention_interval"},
    {"ssm.conv_kernel", "linear_conv_kernel_dim"},
    {"ssm.state_size", "linear_key_head_dim"},
    {"ssm.group_count", "linear_num_key_heads"},
    {"ssm.time_step_rank", "linear_num_value_heads"},
});

constexpr auto kScalingNames = std::to_array<Renaming>({
    {"rope.scaling.type", "rope_type"},
    {"rope.scaling.factor", "factor"},
    {"rope.scaling.original_context_length", "original_max_position_embeddings"},
    {"rope.scaling.attn_factor", "attention_factor"},
    {"rope.scaling.yarn_beta_fast", "beta_fast"},
    {"rope.scaling.yarn_beta_slow", "beta_slow"},
});

Json renamed(std::span<const Renaming> names, Config& given) {
  Json values;
  for (const auto& [from, to] : names) {
    // Writers give 0 for what a model does not have.
    if (given.has(from) && (given[from].kind != Json::Kind::Number || given[from].isTrue()))
      values.set(to, given[from]);
  }
  return values;
}

Json scalingOf(Config& given, Tensors& tensors, int64_t pairs) {
  Json scaling = renamed(kScalingNames, given);
  if (scaling["rope_type"].text == "none") return {};
  if (scaling.has("factor") && !scaling.has("rope_type")) scaling.set("rope_type", Json::of("linear"));
  constexpr auto kTables = std::to_array<Renaming>({{"rope_freqs.weight", "divisors"},
                                                    {"rope_factors_long.weight", "long_factor"},
                                                    {"rope_factors_short.weight", "short_factor"}});
  for (const auto& [tensor, key] : kTables) {
    if (tensors.find(std::string(tensor)) == nullptr) continue;
    Json list{.kind = Json::Kind::List};
    for (const float factor : toFloats(*tensors.take(std::string(tensor), {pairs})))
      list.items.push_back(Json::of(factor));
    scaling.set(key, std::move(list));
    if (key != "divisors") scaling.set("rope_type", Json::of("longrope"));
  }
  return scaling;
}

// LFM2 lists its heads of keys by layer, with none for a convolution.
void adoptLayerTypes(Json& values) {
  const Json heads = values["num_key_value_heads"];
  Json types{.kind = Json::Kind::List};
  for (const Json& count : heads.items) {
    types.items.push_back(Json::of(count.isTrue() ? "full_attention" : "conv"));
    if (count.isTrue()) values.set("num_key_value_heads", count);
  }
  values.set("layer_types", std::move(types));
  values.set("norm_eps", values["rms_norm_eps"]);
  values.set("block_auto_adjust_ff_dim", Json::of(0.0));
}

std::string modelTypeOf(const std::string& architecture) {
  if (isAmong(architecture, {"llama", "smollm3", "qwen2", "qwen3", "phi3", "lfm2"})) return architecture;
  if (architecture == "qwen3moe") return "qwen3_moe";
  if (architecture == "qwen35") return "qwen3_5_text";
  if (architecture == "gemma3") return "gemma3_text";
  fail(Code::UnsupportedModel, cat("the GGUF file's architecture '", architecture, "' cannot be converted"),
       "These can: llama, smollm3, qwen2, qwen3, qwen3moe, qwen35, gemma3, phi3 and lfm2.");
}

}  // namespace

void adoptGgufSettings(const Json& settings, Source& source) {
  const std::string& architecture = settings["general.architecture"].text;
  const std::string type = modelTypeOf(architecture);
  Json own;
  for (size_t i = 0; i < settings.keys.size(); ++i) {
    if (settings.keys[i].starts_with(architecture + "."))
      own.set(settings.keys[i].substr(architecture.size() + 1), settings.items[i]);
  }
  Config given(std::move(own));
  given.ignore({"vocab_size", "attention.value_length", "rope.dimension_sections", "rope.scaling.finetuned"});
  Json values = renamed(kSettingNames, given);
  const auto set = [&](std::string_view key, auto number) { values.set(key, Json::of(static_cast<double>(number))); };
  values.set("model_type", Json::of(type));
  const int64_t width = given.size("embedding_length");
  const int64_t heads = given.size("attention.head_count");
  const int64_t headSize = std::max<int64_t>(given.sizeOr("attention.key_length", width / heads), 1);
  const int64_t rotated = given.sizeOr("rope.dimension_count", headSize);
  // The half keeps the product from rounding down.
  if (rotated != headSize || architecture == "qwen35")
    set("partial_rotary_factor", std::min((static_cast<double>(rotated) + 0.5) / static_cast<double>(headSize), 1.0));
  values.set("rope_scaling", scalingOf(given, source.tensors, rotated / 2));
  const StoredTensor* table = source.tensors.find("embed_tokens.weight");
  set("vocab_size", table != nullptr ? table->dims[0] : 1);
  set("tie_word_embeddings", true);
  if (architecture != "qwen2") set("attention_bias", source.tensors.find("layers.0.self_attn.q_proj.bias") != nullptr);
  if (architecture == "qwen3moe") set("norm_topk_prob", true);
  if (architecture == "qwen35")
    set("linear_value_head_dim", given.size("ssm.inner_size") / given.size("ssm.time_step_rank"));
  if (architecture == "lfm2") adoptLayerTypes(values);
  if (architecture == "gemma3") {
    // The file does not say so, and llama.cpp knows the one exception, the 27B model, by its depth.
    constexpr int64_t kLayersOf27B = 62;
    set("query_pre_attn_scalar", given.size("block_count") == kLayersOf27B ? width / heads : headSize);
    if (!values.has("sliding_window")) set("sliding_window_pattern", 1);
  }
  if (const Json& pooling = given["pooling_type"]; pooling.isTrue()) {
    if (!pooling.count(3)) Config::refuse("pooling_type", "is that of a reranker");
    source.pooling = {pooling.number == 1 ? Pooling::Mean : pooling.number == 2 ? Pooling::First : Pooling::Last, true};
  }
  if (given.has("attention.causal") && !given.flag("attention.causal"))
    Config::refuse("attention.causal", "must be true");
  given.reportUnread(source.remarks);
  for (const auto& [from, to] :
       {Renaming{"temp", "temperature"}, {"top_k", "top_k"}, {"top_p", "top_p"}, {"min_p", "min_p"}})
    source.generation.set(to, settings[cat("general.sampling.", from)]);
  source.config = Config(std::move(values));
  if (architecture == "lfm2") source.config.ignore({"rms_norm_eps"});
}

}  // namespace tomnn::llm
