// Between floats and the integers that stand for them.
#include "ops/constants/recipes.hpp"
#include "ops/expansions/primitives.hpp"
#include "ops/inference.hpp"

namespace tomnn {
namespace {

// Scales or zeros, repeated within their blocks so that they broadcast to x.
Value* spreadOver(Builder& build, Value* entries, Value* x) {
  if (entries->type.count() == 1) return build.reshape(entries, {});
  for (int64_t axis = 0; axis < entries->type.rank(); ++axis) {
    const Dim& blocks = entries->type.dim(axis);
    if (blocks == 1 || blocks == x->type.dim(axis)) continue;
    Value* size = build.dim(x, axis);
    // Never 0, though a Session first sizes an open batch as 1.
    entries = build.gather(entries,
                           build.div(build.iota(size), build.max(build.div(size, build.dim(entries, axis)), 1)), axis);
  }
  return entries;
}

void checkBlocks(const Call& call) {
  requireFloat(call, 1);
  requireFloat(call, 2);
  const Type& x = call.type(0);
  const Type& scale = call.type(1);
  if (!x.hasRank() || !scale.hasRank() || (scale.count() == 1 && call.type(2).count() == 1)) return;
  require(scale.rank() == x.rank() && compatible(scale, call.type(2)), "scales of ", describe(scale), " do not fit ",
          describe(x));
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (!x.dim(axis).isStatic() || !scale.dim(axis).isStatic() || x.dim(axis) == 0) continue;
    require(x.dim(axis).exactQuotient(scale.dim(axis)).has_value(), "scales of ", describe(scale), " do not fit ",
            describe(x));
  }
}

Types inferQuantize(const Call& call) {
  requireFloat(call, 0);
  checkBlocks(call);
  return {call.type(0).withElement(elementNamed(call.get(attr::to)))};
}

Types inferDequantize(const Call& call) {
  checkBlocks(call);
  return {call.type(0).withElement(Element::F32)};
}

Constants evaluateDequantize(const Call& call, const Types& /*results*/) {
  const ConstantPtr& codes = call.constant(0);
  if (codes->element() != Element::I8 && codes->element() != Element::U8)
    return evaluateExpansion(expandDequantize, call);
  return {recipe::dequantized(codes, call.constant(1), call.constant(2),
                              static_cast<int>(std::clamp<int64_t>(call.get(attr::bits), 2, 8)))};
}

}  // namespace

Values expandQuantize(Builder& build, const Values& operands, const Attributes& attributes) {
  Value* x = operands[0];
  Value* steps = build.div(x, spreadOver(build, operands[1], x));
  Value* zero = spreadOver(build, operands[2], x);
  Value* nearest = attributes.get(attr::halfUp) ? build.unary(op::Floor, build.add(steps, build.add(zero, 0.5F)))
                                                : build.add(build.unary(op::Round, steps), zero);
  Value* codes = build.clamp(nearest, attributes.get(attr::lowestCode), attributes.get(attr::highestCode));
  return {build.cast(codes, elementNamed(attributes.get(attr::to)))};
}

Values expandDequantize(Builder& build, const Values& operands, const Attributes& /*attributes*/) {
  Value* codes = build.cast(operands[0], Element::F32);
  Value* steps = build.sub(codes, spreadOver(build, operands[2], codes));
  return {build.mul(steps, spreadOver(build, operands[1], codes))};
}

constexpr auto kQuantizeKeys = takes<attr::to, attr::lowestCode, attr::highestCode, attr::halfUp>;
const OpDef op::Quantize{"Quantize", 3, 3, inferQuantize, evaluateBy<expandQuantize>, kLazy, kQuantizeKeys};
const OpDef op::Dequantize{"Dequantize", 3, 3, inferDequantize, evaluateDequantize, kLazy, takes<attr::bits>};

}  // namespace tomnn
