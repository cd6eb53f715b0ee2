// ONNX Runtime's fused attention, as its CPU kernels compute it.
#include "import/onnx/fused_ops.hpp"
#include "ops/builders/attention.hpp"
#include "ops/builders/rotary.hpp"
#include "support/checked.hpp"

namespace tomnn::onnx {
namespace {

using namespace compose;

struct Heads {
  Value* query;
  Value* key;
  Value* value;
};

// The mask is each entry's length, followed by its first position when it is twice as long as the batch.
Value* keysInRange(Builder& build, Value* scores, Value* mask) {
  if (mask->type.dim(0) == scores->type.dim(0)) return keysBefore(build, scores, mask);
  Value* batch = build.dim(scores, 0);
  Value* hasStarts = build.cast(build.equal(build.dim(mask, 0), build.mul(batch, 2)), Element::I64);
  Value* starts = build.gather(mask, build.add(build.iota(batch), build.mul(batch, hasStarts)), 0);
  Value* tooEarly = keysBefore(build, scores, build.mul(build.cast(starts, Element::I64), hasStarts));
  return build.binary(op::And, keysBefore(build, scores, build.slice(mask, 0, 0, batch)),
                      build.unary(op::Not, tooEarly));
}

Value* allowedKeys(Builder& build, Value* scores, Value* mask) {
  const int64_t rank = mask->type.rank();
  if (rank == 1) return keysInRange(build, scores, mask);
  if (rank != 2 && rank != 3) fail(Code::UnsupportedOp, cat("a mask of rank ", rank, " is not supported"));
  return build.unsqueeze(build.greater(mask, 0), rank == 2 ? Ints{1, 2} : Ints{1});
}

// The result and the masked scores. `heads` gains the past keys and values; all but it may be null.
Values attend(OnnxNode& node, Builder& build, Heads& heads, const Values& past, Value* mask, Value* bias) {
  Operand offset = 0;
  if (!past.empty()) {
    offset = build.dim(past[0], 2);
    heads.key = build.concat({past[0], heads.key}, 2);
    heads.value = build.concat({past[1], heads.value}, 2);
  }
  Value* scores = plus(build, attentionScores(build, heads.query, heads.key, readScale(node)), bias);
  const float penalty = node.real("mask_filter_value", -10000);
  if (mask != nullptr) scores = build.add(scores, maskBias(build, allowedKeys(build, scores, mask), penalty));
  if (node.flag("unidirectional")) {
    // A lone query sees every key.
    Value* allowed = build.binary(op::Or, build.greaterOrEqual(keyDistances(build, scores, offset), 0),
                                  build.equal(build.dim(scores, 2), 1));
    scores = build.add(scores, maskBias(build, allowed));
  }
  return {mergeHeads(build, groupedMatMul(build, build.softmax(scores, 3), heads.value)), scores};
}

// For the ops that project their own input, and keep keys and values in one tensor.
Values selfAttention(OnnxNode& node, Builder& build, Value* projected, Value* mask, Value* past, Value* bias) {
  refuseUnlessZero(node, "do_rotary");
  refuseUnlessZero(node, "past_present_share_buffer");
  node.ignore("rotary_embedding_dim");
  const Dim width = projected->type.dim(-1);
  if (!width.isStatic()) fail(Code::NeedsShape, "the weights' size is not known");
  const Ints sizes = node.ints("qkv_hidden_sizes", Ints(3, width.value() / 3));
  require(sizes.size() == 3 && sizes[0] > 0 && sizes[1] > 0 && sizes[2] > 0 &&
              checkedAdd(checkedAdd(sizes[0], sizes[1]), sizes[2]) == width.value(),
          "the sizes ", sizes, " do not add up to the weights' ", width.value());
  const auto part = [&](int64_t start, int64_t size) {
    return splitHeads(build, build.slice(projected, 2, start, start + size), node.integer("num_heads"));
  };
  Heads heads{part(0, sizes[0]), part(sizes[0], sizes[1]), part(sizes[0] + sizes[1], sizes[2])};
  const Values earlier = past != nullptr ? Values{build.gather(past, 0, 0), build.gather(past, 1, 0)} : Values{};
  Value* result = attend(node, build, heads, earlier, mask, bias).front();
  if (!node.wantsOutput(1)) return {result};
  return {result, build.concat({build.unsqueeze(heads.key, {0}), build.unsqueeze(heads.value, {0})}, 0)};
}

Values importPackedAttention(OnnxNode& node, Builder& build) {
  Value* projected = plus(build, build.matMul(node.input(0), node.input(1)), node.optionalInput(2));
  return selfAttention(node, build, projected, node.optionalInput(3), node.optionalInput(4), node.optionalInput(5));
}

Values importQAttention(OnnxNode& node, Builder& build) {
  const auto real = [&](size_t index) {
    Value* codes = node.input(index);
    return dequantize(build, codes, perAxis(build, codes, node.input(index + 3), node.optionalInput(index + 6), -1));
  };
  Value* projected = build.add(build.matMul(real(0), real(1)), node.input(2));
  return selfAttention(node, build, projected, node.optionalInput(5), node.optionalInput(8), nullptr);
}

Heads multiHeadOperands(OnnxNode& node, Builder& build) {
  const int64_t count = node.integer("num_heads");
  // [batch, length, heads, 2 or 3, head size] holds several operands.
  const auto unpacked = [&](size_t input, int64_t index) {
    return build.reshapeKeeping(build.gather(node.input(input), index, 3), {0, 0, -1});
  };
  Values parts;
  if (node.input(0)->type.rank() == 5) {
    parts = {unpacked(0, 0), unpacked(0, 1), unpacked(0, 2)};
  } else if (node.input(1)->type.rank() == 5) {
    parts = {node.input(0), unpacked(1, 0), unpacked(1, 1)};
  } else {
    parts = {node.input(0), node.input(1), node.input(2)};
  }
  Value* start = build.scalar(Element::I64, 0);
  for (Value*& part : parts) {
    // Keys and values that come split into heads have their bias already.
    if (part->type.rank() == 4) continue;
    if (node.hasInput(3)) {
      Value* end = build.add(start, build.dim(part, 2));
      part = build.add(part, build.slice(node.input(3), 0, start, end));
      start = end;
    }
    part = splitHeads(build, part, count);
  }
  return {parts[0], parts[1], parts[2]};
}

Values importMultiHeadAttention(OnnxNode& node, Builder& build) {
  refuseInputs(node, 8, 9, "a cache that is updated in place");
  Heads heads = multiHeadOperands(node, build);
  const Values past = node.hasInput(6) ? Values{node.input(6), node.input(7)} : Values{};
  const Values results = attend(node, build, heads, past, node.optionalInput(4), node.optionalInput(5));
  return {results[0], heads.key, heads.value, results[1]};
}

// `positions` is [batch or 1, length].
Value* rotatedAt(Builder& build, Value* x, Value* positions, Value* cos, Value* sin, bool interleaved) {
  const auto angles = [&](Value* cache) { return build.unsqueeze(build.gather(cache, positions, 0), {1}); };
  return rotatePairs(build, x, angles(cos), angles(sin), interleaved);
}

Value* importOrtRotaryEmbedding(OnnxNode& node, Builder& build) {
  refuseUnlessZero(node, "is_packed_batching");
  if (node.real("scale", 1) != 1) node.refuse("scale");
  const int64_t given = node.integer("rotary_embedding_dim", 0);
  const int64_t count = node.integer("num_heads", 0);
  const Dim rotated = node.input(2)->type.dim(1) * 2;
  if (given != 0 && conflict(rotated, given)) node.refuse("rotary_embedding_dim", "the cache has another size");

  Value* x = node.input(0);
  const bool merged = x->type.rank() == 3;
  if (merged && given == 0 && rotated.isStatic()) {
    x = build.transpose(build.reshapeKeeping(x, {0, 0, -1, rotated.value()}), {0, 2, 1, 3});
  } else if (merged) {
    if (count == 0) fail(Code::NeedsShape, "neither the number of heads nor their size is known");
    x = splitHeads(build, x, count);
  }
  Value* positions = node.input(1);
  if (positions->type.rank() < 2) {
    positions = build.add(build.reshape(positions, {1, 1}), build.iota(build.dim(x, 2)));
  }
  Value* result = rotatedAt(build, x, positions, node.input(2), node.input(3), node.flag("interleaved"));
  return merged ? mergeHeads(build, result) : result;
}

Heads groupQueryOperands(OnnxNode& node, Builder& build) {
  const int64_t count = node.integer("num_heads");
  const int64_t groups = node.integer("kv_num_heads");
  require(count > 0 && groups > 0, "the numbers of heads must be positive");
  if (node.hasInput(1)) {
    return {splitHeads(build, node.input(0), count), splitHeads(build, node.input(1), groups),
            splitHeads(build, node.input(2), groups)};
  }
  Value* all = splitHeads(build, node.input(0), checkedAdd(count, checkedMul(2, groups)));
  return {build.slice(all, 1, 0, count), build.slice(all, 1, count, count + groups),
          build.slice(all, 1, count + groups, kEnd)};
}

// `size` rows: each entry's `kept` rows of the past, then its new ones, then zeros. `kept` is [batch, 1].
Value* updatedCache(Builder& build, Value* past, Value* fresh, Value* kept, Value* size) {
  Value* padded = build.pad(fresh, {0, 0, 0, 0, 0, 0, 1, 0});
  Value* rows = build.iota(size);
  Value* offsets = build.min(build.sub(rows, kept), build.dim(fresh, 2));
  if (past == nullptr) return gatherPerBatch(build, padded, build.max(offsets, 0), 2);
  Value* indexes = build.select(build.less(offsets, 0), rows, build.add(offsets, build.dim(past, 2)));
  return gatherPerBatch(build, build.concat({past, padded}, 2), indexes, 2);
}

// A sink is a score that takes its share of the softmax, and has no value.
Value* softmaxWithSink(Builder& build, Value* scores, Value* sinks) {
  Value* column = build.expand(build.reshape(sinks, {-1, 1, 1}), {build.shapeOf(scores, 0, 3), 1});
  return build.slice(build.softmax(build.concat({column, scores}, 3), 3), 3, 1, kEnd);
}

Values importGroupQueryAttention(OnnxNode& node, Builder& build) {
  refuseInputs(node, 12, node.inputCount(), "a quantised cache, a norm or padded queries");
  for (const char* name : {"sliding_window_cache", "qk_output", "kv_cache_bit_width"}) refuseUnlessZero(node, name);
  for (const char* name : {"k_quant_type", "v_quant_type"}) {
    if (node.text(name, "NONE") != "NONE") node.refuse(name);
  }
  for (const char* name : {"qk_norm_epsilon", "q_norm_epsilon", "k_norm_epsilon"}) node.ignore(name);
  auto [query, key, value] = groupQueryOperands(node, build);
  Value* length = build.dim(query, 2);
  Value* totals = build.add(build.reshape(build.cast(node.input(5), Element::I64), {-1, 1}), 1);
  // A first prompt may be padded, and so longer than its total.
  Value* kept = build.max(build.sub(totals, length), 0);
  Value* total = asScalar(build, node.input(6), Element::I64);
  Value* size = node.hasInput(3) ? build.max(total, build.dim(node.input(3), 2)) : total;

  const bool interleaved = node.flag("rotary_interleaved");
  if (node.flag("do_rotary")) {
    Value* positions = build.add(kept, build.iota(length));
    if (Value* given = node.optionalInput(9)) {
      // A first prompt counts on from the first of them.
      Value* counted = build.add(build.gather(build.reshape(given, {-1}), 0, 0), positions);
      positions = build.select(build.equal(total, length), counted, given);
    }
    query = rotatedAt(build, query, positions, node.input(7), node.input(8), interleaved);
    key = rotatedAt(build, key, positions, node.input(7), node.input(8), interleaved);
  }
  key = updatedCache(build, node.optionalInput(3), key, kept, size);
  value = updatedCache(build, node.optionalInput(4), value, kept, size);

  Value* scores = softCap(build, attentionScores(build, query, key, readScale(node)), node.real("softcap", 0));
  if (Value* bias = node.optionalInput(10)) {
    scores = build.add(scores, build.pad(bias, {0, 0, 0, 0, 0, 0, 0, build.sub(size, build.dim(bias, 3))}));
  }
  Value* allowed = keysBefore(build, scores, totals);
  Value* distances = keyDistances(build, scores, build.unsqueeze(kept, {2, 3}));
  if (node.flag("causal", true)) allowed = build.binary(op::And, allowed, build.greaterOrEqual(distances, 0));
  if (const int64_t window = node.integer("local_window_size", -1); window >= 0) {
    allowed = build.binary(op::And, allowed, build.less(distances, window));
  }
  scores = build.add(scores, maskBias(build, allowed));

  Value* sinks = node.integer("smooth_softmax", -1) == 1 ? build.scalar(Element::F32, 0) : nullptr;
  if (node.hasInput(11)) sinks = node.input(11);
  Value* weights = sinks != nullptr ? softmaxWithSink(build, scores, sinks) : build.softmax(scores, 3);
  return {mergeHeads(build, groupedMatMul(build, weights, value)), key, value};
}

}  // namespace

OpRows ortAttentionOps() {
  constexpr std::string_view kPlain = "Without `do_rotary`, a shared cache buffer or a mask of rank 4.";
  return {
      {"com.microsoft.Attention", importPackedAttention, kPlain},
      {"com.microsoft.QAttention", importQAttention, kPlain},
      {"com.microsoft.MultiHeadAttention", importMultiHeadAttention, "Without a shared cache buffer."},
      {"com.microsoft.GroupQueryAttention", importGroupQueryAttention,
       "Without a quantised or sliding cache, norms, `query_seqlens` or `qk_output`."},
      {"com.microsoft.RotaryEmbedding", importOrtRotaryEmbedding, "Without packed batches."},
  };
}

}  // namespace tomnn::onnx
