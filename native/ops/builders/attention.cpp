#include "ops/builders/attention.hpp"

#include "ops/inference.hpp"

namespace tomnn::compose {
namespace {

void requireRank(Value* x, int64_t rank) {
  require(x->type.rank() == rank, "attention needs an operand of rank ", rank, ", not ", describe(x->type));
}

// Moves rows between the axes of heads and of length.
Value* regroup(Builder& build, Value* x, Value* heads) {
  return build.apply(op::Reshape, {x, build.list({0, heads, -1, 0})}, {{attr::allowZero, false}});
}

}  // namespace

Value* splitHeads(Builder& build, Value* x, int64_t heads) {
  requireRank(x, 3);
  const Dim width = x->type.dim(2);
  require(heads > 0 && (!width.isStatic() || width.value() % heads == 0), describe(x->type), " cannot be split into ",
          heads, " heads");
  return build.transpose(build.reshapeKeeping(x, {0, 0, heads, width.isStatic() ? width.value() / heads : -1}),
                         {0, 2, 1, 3});
}

Value* mergeHeads(Builder& build, Value* x) {
  const Dim width = x->type.dim(1) * x->type.dim(3);
  return build.reshapeKeeping(build.transpose(x, {0, 2, 1, 3}), {0, 0, width.isStatic() ? width.value() : -1});
}

Value* groupedMatMul(Builder& build, Value* a, Value* b) {
  requireRank(a, 4);
  requireRank(b, 4);
  const Dim heads = a->type.dim(1);
  const Dim groups = b->type.dim(1);
  if (heads == groups) return build.matMul(a, b);
  require(!heads.isStatic() || !groups.isStatic() || heads.exactQuotient(groups), "the heads of ", describe(a->type),
          " are not a multiple of those of ", describe(b->type));
  // Stacking a group's rows saves repeating `b`.
  Value* product = build.matMul(regroup(build, a, build.dim(b, 1)), b);
  return build.reshape(product, {build.shapeOf(a, 0, 3), build.dim(b, 3)});
}

Value* scaledQuery(Builder& build, Value* query, std::optional<float> scale) {
  if (scale) return build.mul(query, *scale);
  Value* size = build.cast(build.dim(query, query->type.rank() - 1), Element::F32);
  return build.mul(query, build.div(1.0F, build.unary(op::Sqrt, size)));
}

Value* attentionScores(Builder& build, Value* query, Value* key, std::optional<float> scale) {
  requireRank(query, 4);
  requireRank(key, 4);
  return groupedMatMul(build, scaledQuery(build, query, scale), build.transpose(key, {0, 1, 3, 2}));
}

Value* softCap(Builder& build, Value* scores, float cap) {
  return cap > 0 ? build.mul(build.unary(op::Tanh, build.div(scores, cap)), cap) : scores;
}

Value* maskBias(Builder& build, Value* allowed, float penalty) { return build.select(allowed, 0.0F, penalty); }

MaskedSoftmax maskedSoftmax(Builder& build, Value* scores, Value* bias) {
  Value* seesAny = build.reduce(op::ReduceMax, build.cast(build.greater(bias, kMasked), Element::F32), {-1}, true);
  return {build.softmax(build.add(scores, build.select(build.greater(seesAny, 0), bias, 0)), -1), seesAny};
}

Value* keyDistances(Builder& build, Value* scores, Operand offset) {
  Value* queries = build.add(build.unsqueeze(build.iota(build.dim(scores, 2)), {1}), offset);
  return build.sub(queries, build.iota(build.dim(scores, 3)));
}

Value* keysBefore(Builder& build, Value* scores, Value* lengths) {
  return build.greater(build.reshape(build.cast(lengths, Element::I64), {-1, 1, 1, 1}),
                       build.iota(build.dim(scores, 3)));
}

Value* gatherPerBatch(Builder& build, Value* x, Value* indexes, int64_t axis) {
  // Whole rows are gathered, which the runtime does far faster than single elements.
  const int64_t rank = x->type.rank();
  Value* blocks = build.dim(x, 0);
  Ints between;
  for (int64_t i = 1; i < axis; ++i) {
    blocks = build.mul(blocks, build.dim(x, i));
    between.push_back(i);
  }
  Value* size = build.dim(x, axis);
  Value* rows = build.reshape(x, {build.mul(blocks, size), build.shapeOf(x, axis + 1, rank)});
  Value* firstRows = build.reshape(build.mul(build.iota(blocks), size), {build.shapeOf(x, 0, axis), 1});
  return build.gather(rows, build.add(firstRows, between.empty() ? indexes : build.unsqueeze(indexes, between)), 0);
}

}  // namespace tomnn::compose
