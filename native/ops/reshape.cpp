// Ops that read or change a shape and leave the elements as they are.

#include "ops/constants/recipes.hpp"
#include "ops/inference.hpp"
#include "ops/ops.hpp"

namespace tomnn::op {
namespace {

Types inferShape(const Call& call) {
  const Type& x = call.type(0);
  return {Type{Element::I64, Dims{x.hasRank() ? Dim(x.rank()) : Dim::unknown()}, x.shape}};
}

Constants evaluateShape(const Call& call, const Types& /*results*/) {
  const Ints& dims = call.constant(0)->dims();
  return {intConstant(Element::I64, {std::ssize(dims)}, dims)};
}

Dim remainingSize(const Type& x, const Dim& others) {
  if (!x.hasRank()) return Dim::unknown();
  const Dim total = product(x.dims());
  if (total == 0) return 0;
  if (const std::optional<Dim> quotient = total.exactQuotient(others)) return *quotient;
  require(!total.isStatic() || !others.isStatic(), "cannot reshape ", describe(x), " to a multiple of ",
          others.value());
  return Dim::opaque("/", {total, others});
}

Types inferReshape(const Call& call) {
  requireInteger(call, 1);
  const Type& x = call.type(0);
  std::optional<Dims> target = entriesOf(call.type(1));
  if (!target) return {Type{x.element}};
  Dims& dims = *target;
  std::optional<size_t> rest;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    Dim& dim = dims[axis];
    if (dim == -1) {
      require(!rest, "a shape has more than one -1");
      rest = axis;
      dim = 1;
    } else if (dim == 0 && !call.get(attr::allowZero)) {
      dim = x.hasRank() ? x.dim(static_cast<int64_t>(axis)) : Dim::unknown();
    } else if (!dim.isStatic() && dim.mayBeNegative()) {
      dim = Dim::unknown();
    }
  }
  if (rest) dims[*rest] = remainingSize(x, product(dims));
  Type type{x.element, std::move(target), x.contents};
  if (x.hasRank()) {
    require(!conflict(product(x.dims()), product(type.dims())), "cannot reshape ", describe(x), " to ", describe(type));
  }
  return {type};
}

Types inferSqueeze(const Call& call) {
  Type type = call.type(0);
  if (!type.shape) return {type};
  const Ints axes = checkedAxes(call.get(attr::axes), type.rank());
  for (size_t i = axes.size(); i-- > 0;) {
    require(!conflict(type.dim(axes[i]), 1), "cannot squeeze axis ", axes[i], " of ", describe(call.type(0)));
    type.shape->erase(type.shape->begin() + axes[i]);
  }
  return {type};
}

Types inferUnsqueeze(const Call& call) {
  Type type = call.type(0);
  if (!type.shape) return {type};
  const Ints& axes = call.get(attr::axes);
  for (const int64_t axis : checkedAxes(axes, type.rank() + std::ssize(axes))) {
    type.shape->insert(type.shape->begin() + axis, 1);
  }
  return {type};
}

Constants evaluateReshape(const Call& call, const Types& results) {
  return {recipe::reshaped(call.constant(0), results[0].staticDims())};
}

}  // namespace

const OpDef Shape{"Shape", 1, 1, inferShape, evaluateShape, kLazy};
const OpDef Reshape{"Reshape", 2, 2, inferReshape, evaluateReshape, kLazy, takes<attr::allowZero>};
const OpDef Squeeze{"Squeeze", 1, 1, inferSqueeze, evaluateReshape, kLazy, takes<attr::axes>};
const OpDef Unsqueeze{"Unsqueeze", 1, 1, inferUnsqueeze, evaluateReshape, kLazy, takes<attr::axes>};

}  // namespace tomnn::op
