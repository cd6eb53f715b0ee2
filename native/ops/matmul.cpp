#include "ops/constants/recipes.hpp"
#include "ops/evaluation.hpp"
#include "ops/inference.hpp"
#include "ops/ops.hpp"
#include "support/checked.hpp"

namespace tomnn::op {
namespace {

// A vector is a matrix of one row on the left, and of one column on the right.
template <class List>
std::pair<List, List> asMatrices(List a, List b) {
  if (a.size() == 1) a.insert(a.begin(), 1);
  if (b.size() == 1) b.push_back(1);
  return {a, b};
}

Dims batchOf(const Dims& a, const Dims& b) {
  return broadcast(Dims(a.begin(), a.end() - 2), Dims(b.begin(), b.end() - 2)).value_or(Dims{});
}

Types inferMatMul(const Call& call) {
  requireSameElement(call, 0, 1);
  const Type& left = call.type(0);
  const Type& right = call.type(1);
  if (!left.hasRank() || !right.hasRank()) return {Type{left.element}};
  require(left.rank() > 0 && right.rank() > 0, "a scalar is not a matrix");
  const auto [a, b] = asMatrices(left.dims(), right.dims());
  if (conflict(a.back(), b[b.size() - 2]))
    fail(Code::InvalidGraph, cat("cannot multiply ", describe(left), " by ", describe(right)));
  Dims dims = batchOf(a, b);
  if (left.rank() > 1) dims.push_back(a[a.size() - 2]);
  if (right.rank() > 1) dims.push_back(b.back());
  return {Type{left.element, dims}};
}

ConstantPtr integerProduct(const ConstantPtr& a, const ConstantPtr& b) {
  const int64_t depth = a->dims()[1];
  const int64_t width = b->dims()[1];
  const Ints left = toInts(*a);
  const Ints right = toInts(*b);
  Ints sums(static_cast<size_t>(Tensor(Element::I64, {a->dims()[0], width}).count()));
  for (int64_t i = 0; i < std::ssize(sums); ++i) {
    uint64_t sum = 0;
    for (int64_t k = 0; k < depth; ++k) {
      sum += static_cast<uint64_t>(left[i / width * depth + k]) * static_cast<uint64_t>(right[k * width + i % width]);
    }
    sums[i] = static_cast<int64_t>(sum);
  }
  return intConstant(a->element(), {a->dims()[0], width}, sums);
}

Constants evaluateMatMul(const Call& call, const Types& results) {
  const Ints dims = results[0].staticDims();
  if (product(dims) == 0) return {std::make_shared<Tensor>(results[0].element, dims)};
  const auto [a, b] = asMatrices(call.constant(0)->dims(), call.constant(1)->dims());
  const Ints batch = toNumbers(batchOf(toDims(a), toDims(b))).value_or(Ints{});
  // Every matrix of the batch, in one stack of rows.
  const auto stacked = [&](const ConstantPtr& operand, const Ints& own) {
    Ints full = batch;
    full.insert(full.end(), own.end() - 2, own.end());
    return recipe::reshaped(recipe::broadcasted(recipe::reshaped(operand, own), full),
                            {product(batch) * own[own.size() - 2], own.back()});
  };
  const auto multiply = isFloat(results[0].element) ? recipe::matrixProduct : integerProduct;
  const ConstantPtr left = stacked(call.constant(0), a);
  if (b.size() == 2) return {recipe::reshaped(multiply(left, recipe::reshaped(call.constant(1), b)), dims)};
  const ConstantPtr right = stacked(call.constant(1), b);
  const int64_t rows = a[a.size() - 2];
  Constants products;
  for (int64_t i = 0; i < product(batch); ++i) {
    products.push_back(
        multiply(recipe::sliced(left, 0, i * rows, rows), recipe::sliced(right, 0, i * a.back(), a.back())));
  }
  return {recipe::reshaped(recipe::concatenated(products, 0), dims)};
}

}  // namespace

const OpDef MatMul{"MatMul", 2, 2, inferMatMul, evaluateMatMul, kLazy};

}  // namespace tomnn::op
