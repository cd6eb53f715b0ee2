// Ops that run along axes: reductions, arg-extremes, running sums and sorting.
#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/matrix.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/evaluation.hpp"
#include "ops/inference.hpp"
#include "ops/ops.hpp"

namespace tomnn::op {
namespace {

using kernels::Reduction;

Type reducedType(const Type& x, const Ints& axes, bool keepDims) {
  if (!x.hasRank()) return {x.element};
  Dims dims = x.dims();
  const Ints sorted = checkedAxes(axes, x.rank());
  for (size_t i = sorted.size(); i-- > 0;) {
    dims[sorted[i]] = 1;
    if (!keepDims) dims.erase(dims.begin() + sorted[i]);
  }
  return {x.element, dims};
}

Types inferReduce(const Call& call) {
  const Type& x = call.type(0);
  require(x.element != Element::Bool, "booleans cannot be reduced");
  Type type = reducedType(x, call.get(attr::axes), call.get(attr::keepDims));
  if (call.node.is(ReduceProd) && x.contents && !toNumbers(*x.contents)) type.contents = Dims{product(*x.contents)};
  return {type};
}

int64_t reduceIntegers(Reduction function, Element element, const int64_t* values, int64_t count, int64_t stride) {
  const int valueBits = static_cast<int>(8 * sizeOf(element)) - (isSigned(element) ? 1 : 0);
  const int64_t highest = valueBits >= 63 ? std::numeric_limits<int64_t>::max() : (int64_t{1} << valueBits) - 1;
  const int64_t lowest = isSigned(element) ? -highest - 1 : 0;
  int64_t result = function == Reduction::Sum       ? 0
                   : function == Reduction::Product ? 1
                   : function == Reduction::Min     ? highest
                                                    : lowest;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t value = values[i * stride];
    switch (function) {
      case Reduction::Sum:
        result = static_cast<int64_t>(static_cast<uint64_t>(result) + static_cast<uint64_t>(value));
        break;
      case Reduction::Product:
        result = static_cast<int64_t>(static_cast<uint64_t>(result) * static_cast<uint64_t>(value));
        break;
      case Reduction::Min: result = std::min(result, value); break;
      case Reduction::Max: result = std::max(result, value); break;
    }
  }
  return result;
}

ConstantPtr reduceAxis(Reduction function, const ConstantPtr& x, int64_t axis, Element element) {
  const AroundAxis around(x->dims(), axis);
  Ints dims = x->dims();
  dims[axis] = 1;
  auto result = std::make_shared<Tensor>(isFloat(element) ? element : Element::I64, dims);
  if (isFloat(element)) {
    kernels::reduce(function, reinterpret_cast<const float*>(load(x)->resident()), result->elements<float>().data(),
                    around.outer, around.extent, around.inner);
    return result;
  }
  const Ints values = toInts(*x);
  for (int64_t i = 0; i < result->count(); ++i) {
    const int64_t first = around.extent == 0 ? 0 : i / around.inner * around.extent * around.inner + i % around.inner;
    result->elements<int64_t>()[i] =
        reduceIntegers(function, element, values.data() + first, around.extent, around.inner);
  }
  return result;
}

Constants evaluateReduction(Reduction function, const Call& call, const Type& result) {
  ConstantPtr x = call.constant(0);
  int64_t reduced = 1;
  for (const int64_t axis : checkedAxes(call.get(attr::axes), std::ssize(x->dims()))) {
    reduced *= x->dims()[axis];
    x = reduceAxis(function, x, axis, result.element);
  }
  if (call.node.is(ReduceMean) && isFloat(result.element)) {
    if (call.get(attr::zeroIfEmpty)) reduced = std::max<int64_t>(reduced, 1);
    x = recipe::binary(kernels::Binary::Div, x, recipe::filled({}, static_cast<float>(reduced)));
  } else if (call.node.is(ReduceMean)) {
    Ints sums = toInts(*x);
    for (int64_t& sum : sums) sum /= std::max<int64_t>(reduced, 1);
    x = intConstant(Element::I64, x->dims(), sums);
  }
  return {recipe::reshaped(recipe::cast(x, result.element), result.staticDims())};
}

template <Reduction function>
constexpr OpDef reduction(std::string_view name) {
  return {name,
          1,
          1,
          inferReduce,
          [](const Call& call, const Types& results) { return evaluateReduction(function, call, results[0]); },
          {},
          takes<attr::axes, attr::keepDims, attr::zeroIfEmpty>};
}

// For each line along the axis, the positions of its `k` largest or smallest elements, laid out like the operand.
Ints rankedPositions(const ConstantPtr& x, int64_t axis, int64_t k, bool largest) {
  const AroundAxis around(x->dims(), axis);
  require(k <= around.extent, "cannot take ", k, " of ", around.extent, " elements");
  std::vector<double> values = toDoubles(*x);
  for (double& value : values) value = std::isnan(value) ? -HUGE_VAL : largest ? -value : value;
  Ints positions(static_cast<size_t>(around.outer * k * around.inner));
  std::vector<std::pair<double, int64_t>> line(static_cast<size_t>(around.extent));
  for (int64_t outer = 0; outer < around.outer; ++outer) {
    for (int64_t inner = 0; inner < around.inner; ++inner) {
      for (int64_t i = 0; i < around.extent; ++i)
        line[i] = {values[(outer * around.extent + i) * around.inner + inner], i};
      std::partial_sort(line.begin(), line.begin() + k, line.end());
      for (int64_t i = 0; i < k; ++i) positions[(outer * k + i) * around.inner + inner] = line[i].second;
    }
  }
  return positions;
}

Types inferArg(const Call& call) {
  return {reducedType(call.type(0), {call.get(attr::axis)}, false).withElement(Element::I64)};
}

Constants evaluateArg(const Call& call, const Types& results) {
  const Ints positions = rankedPositions(call.constant(0), call.get(attr::axis), 1, call.node.is(ArgMax));
  return {intConstant(Element::I64, results[0].staticDims(), positions)};
}

Types inferCumSum(const Call& call) {
  if (call.type(0).hasRank()) checkedAxis(call.get(attr::axis), call.type(0).rank());
  return inferLikeOperand(call);
}

Constants evaluateCumSum(const Call& call, const Types& results) {
  const AroundAxis around(call.constant(0)->dims(), call.get(attr::axis));
  std::vector<double> values = toDoubles(*call.constant(0));
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (i / around.inner % around.extent != 0) values[i] += values[i - around.inner];
  }
  return {fromNumbers(results[0].element, call.constant(0)->dims(), values)};
}

Types inferTopK(const Call& call) {
  requireInteger(call, 1);
  const Dims k = entriesOf(call.type(1)).value_or(Dims{Dim::unknown()});
  require(k.size() == 1, "k must be one number");
  Type values = inferLikeOperand(call)[0];
  if (values.shape) {
    Dim& size = (*values.shape)[checkedAxis(call.get(attr::axis), values.rank())];
    require(!size.isStatic() || !k[0].isStatic() || k[0].value() <= size.value(), "cannot take ", k[0].value(), " of ",
            size.value(), " elements");
    size = asSize(k[0]);
  }
  return {values, values.withElement(Element::I64)};
}

Constants evaluateTopK(const Call& call, const Types& results) {
  const ConstantPtr& x = call.constant(0);
  const int64_t axis = call.get(attr::axis);
  const int64_t k = results[0].dim(axis).value();
  const AroundAxis around(x->dims(), axis);
  const Ints positions = rankedPositions(x, axis, k, call.get(attr::largest));
  Ints offsets(positions.size());
  for (int64_t i = 0; i < std::ssize(offsets); ++i) {
    offsets[i] = (i / (k * around.inner) * around.extent + positions[i]) * around.inner + i % around.inner;
  }
  const Ints dims = results[0].staticDims();
  return {pick(x, offsets, 1, dims), intConstant(Element::I64, dims, positions)};
}

}  // namespace

const OpDef ReduceSum = reduction<Reduction::Sum>("ReduceSum");
const OpDef ReduceMean = reduction<Reduction::Sum>("ReduceMean");
const OpDef ReduceProd = reduction<Reduction::Product>("ReduceProd");
const OpDef ReduceMin = reduction<Reduction::Min>("ReduceMin");
const OpDef ReduceMax = reduction<Reduction::Max>("ReduceMax");
const OpDef ArgMin{"ArgMin", 1, 1, inferArg, evaluateArg, {}, takes<attr::axis>};
const OpDef ArgMax{"ArgMax", 1, 1, inferArg, evaluateArg, {}, takes<attr::axis>};
const OpDef CumSum{"CumSum", 1, 1, inferCumSum, evaluateCumSum, {}, takes<attr::axis>};
const OpDef TopK{"TopK", 2, 2, inferTopK, evaluateTopK, {}, takes<attr::axis, attr::largest>};

}  // namespace tomnn::op
