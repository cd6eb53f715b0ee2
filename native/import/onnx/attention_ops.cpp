// The standard's attention, its position embedding and its cache update.
#include "import/onnx/fused_ops.hpp"
#include "import/onnx/node_state.hpp"
#include "ops/builders/attention.hpp"
#include "ops/builders/rotary.hpp"

namespace tomnn::onnx {
namespace {

using namespace compose;

Value* headsOf(OnnxNode& node, Builder& build, size_t input, std::string_view count) {
  Value* x = node.input(input);
  if (x->type.rank() == 3) return splitHeads(build, x, node.integer(count));
  node.ignore(count);
  return x;
}

Value* withPast(Builder& build, Value* past, Value* x) { return past != nullptr ? build.concat({past, x}, 2) : x; }

Value* maskAsBias(OnnxNode& node, Builder& build, Value* mask, Value* scores) {
  Value* bias = mask->type.element == Element::Bool ? maskBias(build, mask) : build.cast(mask, Element::F32);
  const int64_t rank = bias->type.rank();
  if (node.opset() < 24 || rank == 0 || bias->type.dim(-1) == scores->type.dim(3)) return bias;
  // The keys past the end of a short mask are masked.
  Operands pads(2 * rank - 1, 0);
  pads.emplace_back(build.sub(build.dim(scores, 3), build.dim(bias, rank - 1)));
  return build.pad(bias, pads, kMasked);
}

Operand firstQueryPosition(OnnxNode& node, Builder& build, Value* query) {
  if (node.hasInput(4)) return build.dim(node.input(4), 2);
  if (!node.hasInput(6)) return 0;
  build.remark(Severity::Note, Code::RuntimeLimit,
               "the causal mask ends at nonpad_kv_seqlen, as in ONNX Runtime; ONNX 1.22 starts it at the first key");
  return build.sub(build.reshape(node.input(6), {-1, 1, 1, 1}), build.dim(query, 2));
}

Values importAttention(OnnxNode& node, Builder& build) {
  node.ignore("softmax_precision");
  Value* query = headsOf(node, build, 0, "q_num_heads");
  Value* key = withPast(build, node.optionalInput(4), headsOf(node, build, 1, "kv_num_heads"));
  Value* value = withPast(build, node.optionalInput(5), headsOf(node, build, 2, "kv_num_heads"));

  Value* scores =
      attentionScores(build, query, key, node.has("scale") ? std::optional(node.real("scale")) : std::nullopt);
  Value* capped = softCap(build, scores, node.real("softcap", 0));
  Value* bias = node.hasInput(3) ? maskAsBias(node, build, node.input(3), scores) : nullptr;
  const auto allow = [&](Value* keys) {
    bias = bias != nullptr ? build.add(bias, maskBias(build, keys)) : maskBias(build, keys);
  };
  if (node.flag("is_causal"))
    allow(build.greaterOrEqual(keyDistances(build, scores, firstQueryPosition(node, build, query)), 0));
  if (node.hasInput(6)) allow(keysBefore(build, scores, node.input(6)));
  Value* masked = bias != nullptr ? build.add(capped, bias) : capped;
  const auto [weights, seesAny] = node.hasInput(3) || node.hasInput(6)
                                      ? maskedSoftmax(build, capped, bias)
                                      : MaskedSoftmax{build.softmax(masked, 3), nullptr};
  const auto seen = [&](Value* x) { return seesAny != nullptr ? build.mul(x, seesAny) : x; };
  Value* result = seen(groupedMatMul(build, weights, value));

  const Values stages = {scores, capped, masked, seen(weights)};
  const int64_t stage = node.integer("qk_matmul_output_mode", 0);
  if (stage < 0 || stage > 3) node.refuse("qk_matmul_output_mode");
  return {node.input(0)->type.rank() == 3 ? mergeHeads(build, result) : result, key, value, stages[stage]};
}

Value* modified(OnnxNode& node, Builder& build, std::string_view graph, Value* x) {
  if (!node.has(graph)) return x;
  const Values results = inlineGraph(node, build, graph, {x});
  require(results.size() == 1, "'", graph, "' must have one output");
  return results.front();
}

Value* importFlexAttention(OnnxNode& node, Builder& build) {
  node.ignore("softmax_precision");
  Value* scores = attentionScores(build, node.input(0), node.input(1),
                                  node.has("scale") ? std::optional(node.real("scale")) : std::nullopt);
  Value* weights = build.softmax(modified(node, build, "score_mod", scores), 3);
  return groupedMatMul(build, modified(node, build, "prob_mod", weights), node.input(2));
}

Value* importRotaryEmbedding(OnnxNode& node, Builder& build) {
  Value* x = headsOf(node, build, 0, "num_heads");
  require(x->type.rank() == 4, "the input must have rank 3 or 4");
  const int64_t given = node.integer("rotary_embedding_dim", 0);
  const Dim rotated = given != 0 ? Dim(given) : x->type.dim(3);
  const auto angles = [&](Value* cache) {
    if (node.hasInput(3)) cache = build.gather(cache, node.input(3), 0);
    require(cache->type.rank() == 3 && !conflict(cache->type.dim(2) * 2, rotated),
            "the cache does not have an entry for each rotated pair");
    return build.unsqueeze(cache, {1});
  };
  Value* result = rotatePairs(build, x, angles(node.input(1)), angles(node.input(2)), node.flag("interleaved"));
  return node.input(0)->type.rank() == 3 ? mergeHeads(build, result) : result;
}

// Each row of the result is picked from the cache, or from the update that is appended to it.
Value* importTensorScatter(OnnxNode& node, Builder& build) {
  Value* cache = node.input(0);
  Value* update = node.input(1);
  const int64_t axis = checkedAxis(node.integer("axis", -2), cache->type.rank());
  if (axis == 0) node.refuse("axis", "it is the batch axis");
  const std::string mode = node.text("mode", "linear");
  if (mode != "linear" && mode != "circular") node.refuse("mode");

  Value* size = build.dim(cache, axis);
  Value* rows = build.unsqueeze(build.iota(size), {0});
  Value* offsets = node.hasInput(2) ? build.sub(rows, build.unsqueeze(node.input(2), {1})) : rows;
  if (mode == "circular") offsets = build.binary(op::FloorMod, offsets, size);
  Value* written =
      build.binary(op::And, build.greaterOrEqual(offsets, 0), build.less(offsets, build.dim(update, axis)));
  return gatherPerBatch(build, build.concat({cache, update}, axis),
                        build.select(written, build.add(offsets, size), rows), axis);
}

}  // namespace

OpRows attentionOps() {
  return {
      {"Attention", importAttention, Since{23}},
      {"RotaryEmbedding", importRotaryEmbedding, Since{23}},
      {"TensorScatter", importTensorScatter, Since{24}},
      {"ai.onnx.preview.FlexAttention", importFlexAttention},
  };
}

}  // namespace tomnn::onnx
