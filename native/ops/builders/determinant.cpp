// Gaussian elimination with partial pivoting: the determinant is the product of the pivots, negated for each swap.
#include "ops/builders/determinant.hpp"

#include "ops/expansions/parts.hpp"
#include "ops/inference.hpp"

namespace tomnn {

constexpr int64_t kUnrolledPivots = 16;

Value* determinant(Builder& build, Value* x) {
  const int64_t rank = x->type.rank();
  require(isFloat(x->type.element) && rank >= 2 && !conflict(x->type.dim(-1), x->type.dim(-2)), describe(x->type),
          " does not hold square matrices of floats");
  Value* size = build.dim(x, rank - 1);
  Value* leading = build.shapeOf(x, 0, rank - 2);
  Value* count = build.reduce(op::ReduceProd, build.list({1, leading}), {0}, false);
  Value* matrices = build.reshape(x, {count, size, size});
  Value* rows = placeAt(build, build.iota(size), 1, 3);
  const auto eliminate = [&](Value* step, const Values& carried) -> Values {
    Value* at = build.list({step});
    Value* a = carried[0];
    Value* candidates = build.select(build.less(rows, step), -1, build.unary(op::Abs, build.gather(a, at, 2)));
    Value* chosen = build.unsqueeze(build.apply(op::ArgMax, {candidates}, {{attr::axis, 1}}), {1});
    Value* isChosen = build.equal(rows, chosen);
    Value* pivotRow = build.reduce(op::ReduceSum, build.select(isChosen, a, 0), {1}, true);
    Value* pivot = build.gather(pivotRow, at, 2);
    // Rows up to this step's are never read again, so only half of the swap is needed.
    a = build.select(isChosen, build.gather(a, at, 1), a);
    Value* factors = build.div(build.gather(a, at, 2), build.select(build.notEqual(pivot, 0), pivot, 1));
    factors = build.select(build.greater(rows, step), factors, 0);
    Value* signedPivot = build.select(build.equal(chosen, step), pivot, build.unary(op::Neg, pivot));
    return {build.sub(a, build.mul(factors, pivotRow)), build.mul(carried[1], signedPivot)};
  };
  Value* ones = build.fill({count, 1, 1}, Element::F32, 1);
  Value* products = repeatSteps(build, size, kUnrolledPivots, {matrices, ones}, eliminate)[1];
  return build.reshape(products, {leading});
}

}  // namespace tomnn
