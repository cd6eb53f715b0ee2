#include "ops/builders/scans.hpp"

#include "ops/builders/indexing.hpp"

namespace tomnn::compose {

// Hillis and Steele's scan: each round doubles how far back an element reaches.
Value* cumulative(Builder& build, Value* x, int64_t axis, const std::function<Value*(Value*, Value*)>& combine) {
  const auto round = [&](Value* y, Value* reach) {
    Value* earlier = build.slice(y, axis, 0, build.sub(build.dim(x, axis), reach));
    Value* later = combine(earlier, build.slice(y, axis, reach, kEnd));
    return build.reshape(build.concat({build.slice(y, axis, 0, reach), later}, axis), {build.shapeOf(x)});
  };
  if (const Dim size = x->type.dim(axis); size.isStatic()) {
    Value* y = x;
    for (int64_t reach = 1; reach < std::min(size.value(), kEnd); reach *= 2)
      y = round(y, build.scalar(Element::I64, reach));
    return y;
  }
  Value* size = build.dim(x, axis);
  Value* isLong = build.greater(size, 1);
  return build.loop(nullptr, isLong, {x, build.scalar(Element::I64, 1)},
                    [&](Value* /*iteration*/, const Values& carried) {
                      Value* next = build.mul(carried[1], 2);
                      return Values{build.greater(size, next), round(carried[0], carried[1]), next};
                    })[0];
}

Value* cumulative(Builder& build, Value* x, int64_t axis, const OpDef& op) {
  return cumulative(build, x, axis, [&](Value* a, Value* b) { return build.binary(op, a, b); });
}

Value* logAddExp(Builder& build, Value* a, Value* b) {
  Value* larger = build.max(a, b);
  Value* smaller = build.min(a, b);
  // Equal infinities have no difference.
  Value* differs = build.greater(larger, smaller);
  return build.add(larger, build.unary(op::Softplus, build.select(differs, build.sub(smaller, larger), 0)));
}

Value* boundsReached(Builder& build, Value* bounds, Value* count) {
  Value* ones = build.fill({build.shapeOf(bounds)}, Element::I64, 1);
  Value* marks = reduceSegments(build, ones, bounds, build.add(count, 1), "add", 0);
  return build.slice(build.apply(op::CumSum, {marks}, {{attr::axis, 0}}), 0, 0, count);
}

Value* repeatedPositions(Builder& build, Value* counts) {
  Value* ends = build.apply(op::CumSum, {counts}, {{attr::axis, 0}});
  return boundsReached(build, ends, build.reduce(op::ReduceSum, counts, {0}, false));
}

}  // namespace tomnn::compose
