// The steps of scaled dot-product attention. Queries, keys and values are [batch, heads, length, head size].
#pragma once

#include <limits>
#include <optional>

#include "ops/builder.hpp"

namespace tomnn::compose {

inline constexpr float kMasked = -std::numeric_limits<float>::infinity();

// From and to [batch, length, heads * head size].
Value* splitHeads(Builder& build, Value* x, int64_t heads);
Value* mergeHeads(Builder& build, Value* x);

// A matrix product for each head, where one head of `b` may serve several consecutive heads of `a`.
Value* groupedMatMul(Builder& build, Value* a, Value* b);
// The query times the scale, which by default is 1 / sqrt(head size).
Value* scaledQuery(Builder& build, Value* query, std::optional<float> scale);
// [batch, heads, query length, key length]
Value* attentionScores(Builder& build, Value* query, Value* key, std::optional<float> scale);
// cap * tanh(scores / cap). A cap of 0 is none.
Value* softCap(Builder& build, Value* scores, float cap);

// What to add to the scores: 0 where `allowed` holds, and `penalty` elsewhere.
Value* maskBias(Builder& build, Value* allowed, float penalty = kMasked);
struct MaskedSoftmax {
  Value* weights;
  // 0 for a query whose keys are all masked, and else 1. The weights, or what they give, must be multiplied by it.
  Value* seesAny;
};
// The frameworks give such a query zeros, where a softmax of nothing but minus infinity is NaN.
MaskedSoftmax maskedSoftmax(Builder& build, Value* scores, Value* bias);
// How far each key lies behind each query, the first of which is at `offset`; causal attention allows 0 and more.
// [query length, key length], broadcast with the offset.
Value* keyDistances(Builder& build, Value* scores, Operand offset);
// Whether each key comes before its batch entry's length: [batch, 1, 1, key length].
Value* keysBefore(Builder& build, Value* scores, Value* lengths);

// A Gather along `axis`, with its own indexes for each batch entry: they are [batch, count].
Value* gatherPerBatch(Builder& build, Value* x, Value* indexes, int64_t axis);

}  // namespace tomnn::compose
