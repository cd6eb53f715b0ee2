#include "ops/builders/matrices.hpp"

#include "ops/builders/indexing.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/inference.hpp"

namespace tomnn::compose {
namespace {

constexpr int64_t kUnrolledPivots = 16;

// [matrices, rows, columns]
Value* stackOfMatrices(Builder& build, Value* x) {
  const int64_t rank = x->type.rank();
  return build.reshape(x, {countOf(build, x, 0, rank - 2), build.shapeOf(x, rank - 2, rank)});
}

Value* sideOf(Builder& build, Value* x) {
  require(isFloat(x->type.element) && x->type.rank() >= 2 && !conflict(x->type.dim(-1), x->type.dim(-2)),
          describe(x->type), " does not hold square matrices of floats");
  return build.dim(x, -1);
}

// Partial pivoting: of the rows from `step` on, the one with the largest entry in that column.
struct Pivot {
  Pivot(Builder& build, Value* a, Value* step) : rows(placeAt(build, build.iota(build.dim(a, 1)), 1, 3)) {
    Value* at = build.list({step});
    Value* candidates = build.select(build.less(rows, step), -1, build.unary(op::Abs, build.gather(a, at, 2)));
    chosen = build.unsqueeze(build.apply(op::ArgMax, {candidates}, {{attr::axis, 1}}), {1});
    Value* isChosen = build.equal(rows, chosen);
    row = build.reduce(op::ReduceSum, build.select(isChosen, a, 0), {1}, true);
    entry = build.gather(row, at, 2);
    rest = build.select(isChosen, build.gather(a, at, 1), a);
    column = build.gather(rest, at, 2);
  }

  Value* rows;  // Their numbers.
  Value* chosen;
  Value* row;
  Value* entry;
  Value* rest;  // The matrices, with the step's row in the chosen one's place.
  Value* column;
};

}  // namespace

// The product of the pivots, negated for each swap.
Value* determinant(Builder& build, Value* x) {
  Value* size = sideOf(build, x);
  Value* matrices = stackOfMatrices(build, x);
  const auto eliminate = [&](Value* step, const Values& carried) -> Values {
    const Pivot pivot(build, carried[0], step);
    Value* factors = build.div(pivot.column, build.select(build.notEqual(pivot.entry, 0), pivot.entry, 1));
    factors = build.select(build.greater(pivot.rows, step), factors, 0);
    Value* signedPivot = build.select(build.equal(pivot.chosen, step), pivot.entry, build.unary(op::Neg, pivot.entry));
    return {build.sub(pivot.rest, build.mul(factors, pivot.row)), build.mul(carried[1], signedPivot)};
  };
  Value* ones = build.fill({build.dim(matrices, 0), 1, 1}, Element::F32, 1);
  Value* products = repeatSteps(build, size, kUnrolledPivots, {matrices, ones}, eliminate)[1];
  return build.reshape(products, {build.shapeOf(x, 0, x->type.rank() - 2)});
}

Value* solve(Builder& build, Value* a, Value* b) {
  Value* size = sideOf(build, a);
  require(b->type.rank() >= 2, "the right-hand side ", describe(b->type), " holds no matrix");
  a = build.expand(a, {build.shapeOf(b, 0, b->type.rank() - 2), 1, 1});
  b = build.expand(b, {build.shapeOf(a, 0, a->type.rank() - 2), 1, 1});
  const auto eliminate = [&](Value* step, const Values& carried) -> Values {
    const Pivot pivot(build, carried[0], step);
    Value* unit = build.div(pivot.row, pivot.entry);
    return {build.select(build.equal(pivot.rows, step), unit, build.sub(pivot.rest, build.mul(pivot.column, unit)))};
  };
  Value* reduced =
      repeatSteps(build, size, kUnrolledPivots, {stackOfMatrices(build, build.concat({a, b}, -1))}, eliminate)[0];
  return build.reshape(build.slice(reduced, 2, size, kEnd), {build.shapeOf(b)});
}

Value* inverse(Builder& build, Value* x) {
  Value* size = sideOf(build, x);
  return solve(build, x, build.cast(mainDiagonal(build, size, size), Element::F32));
}

Value* cholesky(Builder& build, Value* x) {
  Value* size = sideOf(build, x);
  Value* matrices = stackOfMatrices(build, x);
  const auto eliminate = [&](Value* step, const Values& carried) -> Values {
    Value* at = build.list({step});
    Value* places = build.iota(size);
    Value* column = build.gather(carried[0], at, 2);
    column = build.div(column, build.unary(op::Sqrt, build.gather(column, at, 1)));
    column = build.select(build.less(build.unsqueeze(places, {1}), step), 0, column);
    Value* rest = build.sub(carried[0], build.mul(column, build.transpose(column, {0, 2, 1})));
    return {build.select(build.equal(places, step), column, rest)};
  };
  return build.reshape(repeatSteps(build, size, kUnrolledPivots, {matrices}, eliminate)[0], {build.shapeOf(x)});
}

Value* diagonal(Builder& build, Value* x, int64_t offset) {
  require(x->type.rank() >= 2, describe(x->type), " holds no matrix");
  const int64_t row = std::max<int64_t>(-offset, 0);
  const int64_t column = std::max<int64_t>(offset, 0);
  Value* columns = build.dim(x, -1);
  Value* rowsLeft = build.sub(build.dim(x, -2), row);
  Value* steps = build.iota(build.max(build.min(rowsLeft, build.sub(columns, column)), 0));
  Value* starts = build.mul(build.add(steps, row), columns);
  Value* places = build.add(starts, build.add(steps, column));
  return build.gather(mergeAxesFrom(build, x, x->type.rank() - 2), places, -1);
}

Value* withDiagonal(Builder& build, Value* x, Value* entries, int64_t offset) {
  // Each row is offered the entry that it would hold.
  Value* rows = build.dim(x, -2);
  Value* padded = build.slice(padAxis(build, entries, -1, std::max<int64_t>(-offset, 0), rows, 0), -1, 0, rows);
  Value* isOn = build.equal(diagonalOffsets(build, x), offset);
  return build.select(isOn, build.unsqueeze(padded, {-1}), x);
}

Value* diagonalMatrix(Builder& build, Value* entries, int64_t offset) {
  Value* size = build.add(build.dim(entries, -1), std::abs(offset));
  return withDiagonal(build, build.fill({size, size}, entries->type.element, 0), entries, offset);
}

Value* cross(Builder& build, Value* a, Value* b, int64_t axis) {
  require(!conflict(a->type.dim(axis), 3) && !conflict(b->type.dim(axis), 3), "a cross product takes vectors of 3");
  const auto term = [&](Value* x, Value* y) {
    Value* next = build.gather(x, build.ints({1, 2, 0}), axis);
    return build.mul(next, build.gather(y, build.ints({2, 0, 1}), axis));
  };
  Value* forward = term(a, b);
  return build.sub(forward, term(b, a));
}

}  // namespace tomnn::compose
