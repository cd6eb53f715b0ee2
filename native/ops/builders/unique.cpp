// A stable sort brings equal entries together, with the first of them in front.
#include "ops/builders/unique.hpp"

#include "ops/expansions/parts.hpp"

namespace tomnn {
namespace {

constexpr int64_t kUnrolledColumns = 32;

Value* ascendingOrder(Builder& build, Value* keys) { return build.topK(keys, build.dim(keys, 0), 0, false)[1]; }

// Sorts by each column in turn, from the last.
Value* lexicographicOrder(Builder& build, Value* rows) {
  Value* columns = build.dim(rows, 1);
  Value* last = build.sub(columns, 1);
  const auto refine = [&](Value* step, const Values& order) -> Values {
    Value* keys = build.gather(build.gather(rows, build.sub(last, step), 1), order[0], 0);
    return {build.gather(order[0], ascendingOrder(build, keys), 0)};
  };
  return repeatSteps(build, columns, kUnrolledColumns, {build.iota(build.dim(rows, 0))}, refine)[0];
}

Distinct uniqueOfSome(Builder& build, Value* x, int64_t axis, bool sorted) {
  Value* count = build.dim(x, axis);
  Value* rows = build.moveAxis(x->type.element == Element::Bool ? build.cast(x, Element::I32) : x, axis, 0);
  rows = x->type.rank() == 1 ? build.unsqueeze(rows, {1}) : build.reshape(rows, {count, -1});
  Value* order = lexicographicOrder(build, rows);
  Value* places = build.iota(count);
  Value* previous = build.gather(order, build.max(build.sub(places, 1), 0), 0);
  Value* differences = build.notEqual(build.gather(rows, order, 0), build.gather(rows, previous, 0));
  Value* differs = build.reduce(op::ReduceMax, build.cast(differences, Element::I64), {1}, false);
  Value* opens = build.max(differs, build.sub(1, places));
  Value* starts = build.squeeze(build.unary(op::NonZero, opens), {1});
  Value* groups = build.sub(build.apply(op::CumSum, {opens}, {{attr::axis, 0}}), 1);

  Value* firsts = build.gather(order, starts, 0);
  Value* inverse = build.gather(groups, ascendingOrder(build, order), 0);
  Value* counts = build.sub(build.slice(build.list({starts, count}), 0, 1, kEnd), starts);
  if (!sorted) {
    Value* occurrence = ascendingOrder(build, firsts);
    firsts = build.gather(firsts, occurrence, 0);
    counts = build.gather(counts, occurrence, 0);
    inverse = build.gather(ascendingOrder(build, occurrence), inverse, 0);
  }
  return {build.gather(x, firsts, axis), firsts, inverse, counts};
}

}  // namespace

Distinct unique(Builder& build, Value* x, int64_t axis, bool sorted) {
  const auto some = [&]() -> Values {
    const Distinct found = uniqueOfSome(build, x, axis, sorted);
    return {found.values, found.firsts, found.inverse, found.counts};
  };
  const auto none = [&]() -> Values { return {x, build.ints({}), build.ints({}), build.ints({})}; };
  const Values results = build.branch(build.greater(build.dim(x, axis), 0), some, none);
  return {results[0], results[1], results[2], results[3]};
}

}  // namespace tomnn
