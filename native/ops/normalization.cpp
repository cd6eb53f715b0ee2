// Softmax and the normalisations.
#include <numeric>

#include "ops/evaluation.hpp"
#include "ops/expansions/primitives.hpp"
#include "ops/inference.hpp"
#include "support/limits.hpp"

namespace tomnn {

Values expandLayerNorm(Builder& build, const Values& operands, const Attributes& attributes) {
  Ints axes(static_cast<size_t>(attributes.get(attr::normalizedAxes)));
  std::iota(axes.begin(), axes.end(), -std::ssize(axes));
  Value* x = operands[0];
  if (!attributes.get(attr::rms)) x = build.sub(x, build.reduce(op::ReduceMean, x, axes, true));
  Value* variance = build.reduce(op::ReduceMean, build.mul(x, x), axes, true);
  x = build.div(x, build.unary(op::Sqrt, build.add(variance, attributes.get(attr::epsilon))));
  if (operands.size() > 1) x = build.mul(x, operands[1]);
  return {operands.size() > 2 ? build.add(x, operands[2]) : x};
}

Values expandBatchNorm(Builder& build, const Values& operands, const Attributes& attributes) {
  Value* x = operands[0];
  Value* scale = build.div(operands[1], build.unary(op::Sqrt, build.add(operands[4], attributes.get(attr::epsilon))));
  Value* shift = build.sub(operands[2], build.mul(operands[3], scale));
  Ints alongChannels(static_cast<size_t>(std::max<int64_t>(x->type.rank() - 1, 1)), 1);
  alongChannels[0] = -1;
  Value* scaled = build.mul(x, build.reshapeKeeping(scale, alongChannels));
  return {build.add(scaled, build.reshapeKeeping(shift, alongChannels))};
}

namespace op {
namespace {

Types inferSoftmax(const Call& call) {
  if (call.type(0).hasRank()) checkedAxis(call.get(attr::axis), call.type(0).rank());
  return inferLikeFloatOperand(call);
}

Values expandSoftmax(Builder& build, const Values& operands, const Attributes& attributes) {
  const Ints axis{attributes.get(attr::axis)};
  Value* powers = build.unary(Exp, build.sub(operands[0], build.reduce(ReduceMax, operands[0], axis, true)));
  return {build.div(powers, build.reduce(ReduceSum, powers, axis, true))};
}

Types inferLayerNorm(const Call& call) {
  const Type& x = call.type(0);
  const int64_t axes = call.get(attr::normalizedAxes);
  require(axes >= 1 && axes <= (x.hasRank() ? x.rank() : limits::kRank), "cannot normalise ", axes, " axes of ",
          describe(x));
  for (size_t i = 1; i < call.arity(); ++i) {
    requireFloat(call, i);
    require(compatible(x, {x.element, broadcast(x.shape, call.type(i).shape)}), "a scale or a bias of ",
            describe(call.type(i)), " is larger than ", describe(x));
  }
  return inferLikeFloatOperand(call);
}

Types inferBatchNorm(const Call& call) {
  const Type& x = call.type(0);
  for (size_t i = 1; i < call.arity(); ++i) {
    requireFloat(call, i);
    if (x.hasRank() && x.rank() > 1 && call.type(i).hasRank()) unify(x.dim(1), product(call.type(i).dims()));
  }
  return inferLikeFloatOperand(call);
}

}  // namespace

const OpDef Softmax{"Softmax", 1, 1, inferSoftmax, evaluateBy<expandSoftmax>, {}, takes<attr::axis>};
constexpr auto kLayerNormKeys = takes<attr::normalizedAxes, attr::epsilon, attr::rms>;
const OpDef LayerNorm{"LayerNorm", 1, 3, inferLayerNorm, evaluateBy<expandLayerNorm>, {}, kLayerNormKeys};
const OpDef BatchNorm{"BatchNorm", 5, 5, inferBatchNorm, evaluateBy<expandBatchNorm>, {}, takes<attr::epsilon>};

}  // namespace op
}  // namespace tomnn
