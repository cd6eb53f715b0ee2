// The families whose layers all attend.
#include <cmath>

#include "import/llm/network.hpp"
#include "ops/language/ops.hpp"
#include "support/text.hpp"

namespace tomnn::llm {
namespace {

bool slides(Network& net, int64_t layer, bool usually) {
  return net.layerType(layer, {"full_attention", "sliding_attention"}, usually ? 1 : 0) == 1;
}

// 0 when no layer has one.
int64_t windowOf(Network& net, const std::function<bool(int64_t layer)>& usuallySlides) {
  const int64_t window = net.config.sizeOr("sliding_window", 0);
  for (int64_t layer = 0; layer < net.layers; ++layer) {
    if (slides(net, layer, usuallySlides(layer))) return window;
  }
  return 0;
}

Value* experts(Network& net, Value* x, const std::string& name) {
  constexpr int64_t kMostExperts = 1024;
  Builder& build = net.build;
  const int64_t count =
      net.config.size(net.config.has("num_local_experts") ? "num_local_experts" : "num_experts", kMostExperts);
  Matrix router = net.matrix(name + ".gate", count, net.width);
  router.role = Matrix::Gate;
  Value* scores = build.softmax(build.reshape(net.linear(x, router), {-1, count}), 1);
  Values chosen =
      build.topK(scores, build.scalar(Element::I64, net.config.size("num_experts_per_tok", count)), 1, true);
  if (net.config.flag("norm_topk_prob"))
    chosen[0] = build.div(chosen[0], build.reduce(op::ReduceSum, chosen[0], {1}, true));
  net.enter(name, "Experts");
  Value* tokens = build.reshape(x, {-1, net.width});
  Node& node = build.createTyped(op::Experts, {tokens, chosen[0], chosen[1]}, {}, {tokens->type});
  Node& after = build.anchor();
  for (int64_t expert = 0; expert < count; ++expert) {
    Region& body = build.graph().createRegion();
    node.addRegion(body);
    build.insertBefore(body.terminator());
    Value* some = net.rows(body.addArgument({Element::F32, Dims{Dim::unknown(), net.width}}), net.width);
    some = net.mlp(some, cat(name, ".experts.", expert), net.config.size("moe_intermediate_size"));
    body.terminator().addOperand(build.reshape(some, {-1, net.width}));
  }
  build.insertBefore(after);
  build.origins = node.origins;
  return net.rows(node.result(), net.width);
}

}  // namespace

// Also Mistral, which has a window, and SmolLM3, where some layers ignore positions.
void buildLlama(Network& net) {
  Config& config = net.config;
  const std::string& type = config["model_type"].text;
  const auto rotates = [&](int64_t layer) {
    if (type != "smollm3") return true;
    if (config.has("no_rope_layers")) return config.numbers("no_rope_layers", net.layers)[layer] != 0;
    return (layer + 1) % config.size("no_rope_layer_interval") != 0;
  };
  const auto usuallySlides = [&](int64_t layer) {
    return type == "smollm3" ? config.flag("use_sliding_window") && !rotates(layer) : type != "llama";
  };
  config.ignore({"no_rope_layer_interval", "max_window_layers"});
  Value* x = net.embeddings(windowOf(net, usuallySlides));
  const std::array rotations{noRotation(net.headSize, net.positions, net.build), net.rotation()};
  const bool hasBias = config.flag("attention_bias");
  for (int64_t layer = 0; layer < net.layers; ++layer) {
    const auto name = [&](const char* part) { return cat("layers.", layer, ".", part); };
    const Attention how{rotations.at(rotates(layer) ? 1 : 0), slides(net, layer, usuallySlides(layer))};
    Value* seen = net.attention(net.norm(x, name("input_layernorm")), name("self_attn"), how, hasBias);
    x = net.build.add(x, net.linear(seen, name("self_attn.o_proj"), net.width, hasBias));
    Value* normed = net.norm(x, name("post_attention_layernorm"));
    x = net.build.add(x, net.mlp(normed, name("mlp"), config.size("intermediate_size"), config.flag("mlp_bias")));
  }
  net.finish(x, "norm");
}

// Qwen2 has biases before its attention, Qwen3 has norms there, and Qwen3-MoE has experts too.
void buildQwen(Network& net) {
  Config& config = net.config;
  const bool isSecond = config["model_type"].text.starts_with("qwen2");
  const bool hasExperts = config["model_type"].text == "qwen3_moe";
  const auto usuallySlides = [&](int64_t layer) {
    return hasExperts || config["max_window_layers"].number <= static_cast<double>(layer);
  };
  config.ignore({"sliding_window", "max_window_layers", "intermediate_size", "use_mrope"});
  Value* x = net.embeddings(config.flag("use_sliding_window") ? windowOf(net, usuallySlides) : 0);
  Attention how{.rotation = net.rotation(), .queryNorm = isSecond ? "" : "q_norm", .keyNorm = "k_norm"};
  const bool hasBias = config.flag("attention_bias");
  for (int64_t layer = 0; layer < net.layers; ++layer) {
    const auto name = [&](const char* part) { return cat("layers.", layer, ".", part); };
    how.hasWindow = slides(net, layer, usuallySlides(layer));
    Value* seen = net.attention(net.norm(x, name("input_layernorm")), name("self_attn"), how, isSecond || hasBias);
    x = net.build.add(x, net.linear(seen, name("self_attn.o_proj"), net.width, !isSecond && hasBias));
    Value* normed = net.norm(x, name("post_attention_layernorm"));
    const bool isSparse =
        hasExperts && !config.lists("mlp_only_layers", layer) && (layer + 1) % config.size("decoder_sparse_step") == 0;
    x = net.build.add(x, isSparse ? experts(net, normed, name("mlp"))
                                  : net.mlp(normed, name("mlp"), config.size("intermediate_size")));
  }
  net.finish(x, "norm");
}

void buildGemma3(Network& net) {
  Config& config = net.config;
  net.normsAddOne = true;
  net.activationKey = "hidden_activation";
  net.model.needsFloat32 = true;
  const auto usuallySlides = [&](int64_t layer) { return (layer + 1) % config.size("sliding_window_pattern") != 0; };
  config.ignore({"hidden_act"});
  Value* x = net.build.mul(net.embeddings(windowOf(net, usuallySlides)), std::sqrt(static_cast<double>(net.width)));
  Json local = config["rope_parameters"]["sliding_attention"];
  if (const Json& base = config["rope_local_base_freq"]; !local.has("rope_theta")) local.set("rope_theta", base);
  const std::array rotations{
      net.rotation(config.has("rope_scaling") ? config["rope_scaling"] : config["rope_parameters"]["full_attention"]),
      net.rotation(local)};
  const double gain = std::sqrt(static_cast<double>(net.headSize) / config.number("query_pre_attn_scalar"));
  const bool hasBias = config.flag("attention_bias");
  for (int64_t layer = 0; layer < net.layers; ++layer) {
    const auto name = [&](const char* part) { return cat("layers.", layer, ".", part); };
    const bool isLocal = slides(net, layer, usuallySlides(layer));
    const Attention how{rotations.at(isLocal ? 1 : 0), isLocal, "q_norm", "k_norm", gain};
    Value* seen = net.attention(net.norm(x, name("input_layernorm")), name("self_attn"), how, hasBias);
    seen = net.linear(seen, name("self_attn.o_proj"), net.width, hasBias);
    x = net.build.add(x, net.norm(seen, name("post_attention_layernorm")));
    Value* thought =
        net.mlp(net.norm(x, name("pre_feedforward_layernorm")), name("mlp"), config.size("intermediate_size"));
    x = net.build.add(x, net.norm(thought, name("post_feedforward_layernorm")));
  }
  net.finish(x, "norm", config.numberOr("final_logit_softcapping", 0));
}

// A Llama whose layers with one input are stored as one.
void buildPhi3(Network& net) {
  net.config.ignore({"full_attn_mod", "interpolate_factor"});
  Value* x = net.embeddings(net.config.sizeOr("sliding_window", 0));
  const Attention how{net.rotation(), true};
  const int64_t queries = net.heads * net.headSize;
  const int64_t keys = net.keyHeads * net.headSize;
  const int64_t size = net.config.size("intermediate_size");
  for (int64_t layer = 0; layer < net.layers; ++layer) {
    const auto name = [&](const char* part) { return cat("layers.", layer, ".", part); };
    Value* normed = net.norm(x, name("input_layernorm"));
    const Matrix three = net.matrix(name("self_attn.qkv_proj"), queries + 2 * keys, net.width);
    Value* query = net.linearPart(normed, three, "q", 0, queries);
    Value* key = net.linearPart(normed, three, "k", queries, keys);
    Value* value = net.linearPart(normed, three, "v", queries + keys, keys);
    x = net.build.add(
        x, net.linear(net.attend(query, key, value, name("self_attn"), how), name("self_attn.o_proj"), net.width));
    normed = net.norm(x, name("post_attention_layernorm"));
    const Matrix two = net.matrix(name("mlp.gate_up_proj"), 2 * size, net.width);
    Value* gate = net.linearPart(normed, two, "gate", 0, size);
    Value* up = net.linearPart(normed, two, "up", size, size);
    x = net.build.add(x, net.linear(net.gated(gate, up), name("mlp.down_proj"), net.width));
  }
  net.finish(x, "norm");
}

}  // namespace tomnn::llm
