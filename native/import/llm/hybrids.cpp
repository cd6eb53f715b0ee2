// The families where most layers keep a state of fixed size in place of attention.
#include "import/llm/network.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/language/ops.hpp"
#include "support/text.hpp"

namespace tomnn::llm {
namespace {

Value* deltaNet(Network& net, Value* x, const std::string& name) {
  constexpr int64_t kLargest = 4096;
  Builder& build = net.build;
  const int64_t heads = net.config.size("linear_num_value_heads", kLargest);
  const int64_t keyHeads = net.config.size("linear_num_key_heads", kLargest);
  const int64_t keySize = net.config.size("linear_key_head_dim", kLargest);
  const int64_t valueSize = net.config.size("linear_value_head_dim", kLargest);
  const int64_t channels = 2 * keyHeads * keySize + heads * valueSize;
  const auto perHead = [&](const char* part, Value* bias) {
    Matrix matrix = net.matrix(name + part, heads, net.width);
    matrix.role = Matrix::Gate;
    return net.linear(x, matrix, bias);
  };
  Value* mixed = net.linear(x, name + ".in_proj_qkv", channels);
  Value* gate = net.linear(x, name + ".in_proj_z", heads * valueSize);
  Value* step = build.unary(op::Sigmoid, perHead(".in_proj_b", nullptr));
  Value* time = build.unary(op::Softplus, perHead(".in_proj_a", net.vector(name + ".dt_bias", {heads})));
  net.enter(name, "GatedDeltaNet");
  Value* rate = build.reshape(net.vector(name + ".A_log", {heads}), {1, heads, 1, 1});
  // A GGUF has the rate itself.
  if (!net.source.isGguf) rate = build.unary(op::Neg, build.unary(op::Exp, rate));
  Value* kernel =
      net.vector(name + ".conv1d.weight", {channels, 1, net.config.size("linear_conv_kernel_dim", kLargest)});
  Value* recalled = build.apply(
      op::GatedDeltaRule, {mixed, build.mul(time, rate), step, kernel},
      {{attr::heads, heads}, {attr::keyHeads, keyHeads}, {attr::keySize, keySize}, {attr::valueSize, valueSize}});
  net.normsAddOne = false;
  recalled = net.rows(net.norm(recalled, name + ".norm"), heads * valueSize);
  net.normsAddOne = true;
  recalled->type = gate->type;
  return net.linear(net.gated(gate, recalled), name + ".out_proj", net.width);
}

// Each head of q_proj is a query and then a gate for what it finds.
Value* gatedAttention(Network& net, Value* x, const std::string& name, const Attention& how) {
  const int64_t queries = net.heads * net.headSize;
  const Matrix both = net.matrix(name + ".q_proj", 2 * queries, net.width);
  const auto half = [&](const char* part, int64_t which) {
    const ConstantPtr rows =
        recipe::sliced(recipe::reshaped(both.weights, {net.heads, 2, net.headSize, net.width}), 1, which, 1);
    return net.linear(x, {both.name + part, recipe::reshaped(rows, {queries, net.width, 1, 1}), both.type});
  };
  Value* query = half(".query", 0);
  Value* gate = half(".gate", 1);
  Value* key = net.linear(x, name + ".k_proj", net.keyHeads * net.headSize);
  Value* value = net.linear(x, name + ".v_proj", net.keyHeads * net.headSize);
  Value* seen = net.attend(query, key, value, name, how);
  return net.linear(net.build.mul(seen, net.build.unary(op::Sigmoid, gate)), name + ".o_proj", net.width);
}

Value* shortConv(Network& net, Value* x, const std::string& name) {
  Value* parts = net.linear(x, name + ".in_proj", 3 * net.width);
  net.enter(name, "ShortConv");
  Value* kernel = net.vector(name + ".conv.weight", {net.width, 1, net.config.size("conv_L_cache", 4096)});
  return net.linear(net.build.apply(op::GatedShortConv, {parts, kernel}), name + ".out_proj", net.width);
}

int64_t lfm2MlpSize(Config& config) {
  config.ignore({"intermediate_size", "block_ffn_dim_multiplier", "block_multiple_of"});
  const int64_t size = config.size(config.has("block_ff_dim") ? "block_ff_dim" : "intermediate_size");
  if (!config.flag("block_auto_adjust_ff_dim")) return size;
  const int64_t reduced = 2 * size / 3;
  if (!config.has("block_ffn_dim_multiplier")) return reduced;
  const int64_t step = config.size("block_multiple_of");
  const double scaled = std::min(config.number("block_ffn_dim_multiplier"), 64.0) * static_cast<double>(reduced);
  return (static_cast<int64_t>(scaled) + step - 1) / step * step;
}

}  // namespace

void buildQwen35(Network& net) {
  Config& config = net.config;
  net.normsAddOne = true;
  config.choice("hidden_act", {"silu", "swish"});
  config.ignore({"attn_output_gate"});
  Value* x = net.embeddings();
  const Attention how{.rotation = net.rotation(), .queryNorm = "q_norm", .keyNorm = "k_norm"};
  for (int64_t layer = 0; layer < net.layers; ++layer) {
    const auto name = [&](const char* part) { return cat("layers.", layer, ".", part); };
    const size_t usual = (layer + 1) % config.size("full_attention_interval") == 0 ? 0 : 1;
    const bool attends = net.layerType(layer, {"full_attention", "linear_attention"}, usual) == 0;
    Value* normed = net.norm(x, name("input_layernorm"));
    x = net.build.add(
        x, attends ? gatedAttention(net, normed, name("self_attn"), how) : deltaNet(net, normed, name("linear_attn")));
    normed = net.norm(x, name("post_attention_layernorm"));
    x = net.build.add(x, net.mlp(normed, name("mlp"), config.size("intermediate_size")));
  }
  net.finish(x, "norm");
}

void buildLfm2(Network& net) {
  Config& config = net.config;
  net.epsilonKey = "norm_eps";
  // The published configs say much twice.
  config.ignore({"block_dim", "block_norm_eps", "block_use_swiglu", "conv_dim", "conv_dim_out", "num_heads",
                 "use_pos_enc", "theta", "tie_embedding", "full_attn_idxs", "conv_L_cache"});
  if (config.has("theta")) config.setDefaults(cat(R"({"rope_theta": )", config.number("theta"), "}"));
  Value* x = net.embeddings();
  const Attention how{.rotation = net.rotation(), .queryNorm = "q_layernorm", .keyNorm = "k_layernorm"};
  const int64_t size = lfm2MlpSize(config);
  for (int64_t layer = 0; layer < net.layers; ++layer) {
    const auto name = [&](const char* part) { return cat("layers.", layer, ".", part); };
    const size_t usual = !config.has("full_attn_idxs") || config.lists("full_attn_idxs", layer) ? 0 : 1;
    Value* normed = net.norm(x, name("operator_norm"));
    if (net.layerType(layer, {"full_attention", "conv"}, usual) == 0) {
      Value* seen = net.attention(normed, name("self_attn"), how, false);
      x = net.build.add(x, net.linear(seen, name("self_attn.out_proj"), net.width));
    } else {
      x = net.build.add(x, shortConv(net, normed, name("conv")));
    }
    normed = net.norm(x, name("ffn_norm"));
    Value* gate = net.linear(normed, name("feed_forward.w1"), size);
    Value* up = net.linear(normed, name("feed_forward.w3"), size);
    x = net.build.add(x, net.linear(net.gated(gate, up), name("feed_forward.w2"), net.width));
  }
  net.finish(x, "embedding_norm");
}

}  // namespace tomnn::llm
