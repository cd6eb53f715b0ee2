#include "ops/builders/activations.hpp"

namespace tomnn::compose {

Value* elu(Builder& build, Value* x, float alpha) {
  Value* below = build.sub(build.unary(op::Exp, x), 1);
  return build.select(build.greater(x, 0), x, alpha == 1 ? below : build.mul(below, alpha));
}

Value* selu(Builder& build, Value* x) { return build.mul(elu(build, x, 1.6732632F), 1.0507010F); }

Value* celu(Builder& build, Value* x, float alpha) {
  Value* below = build.mul(build.sub(build.unary(op::Exp, build.div(x, alpha)), 1), alpha);
  return build.select(build.greater(x, 0), x, below);
}

Value* swish(Builder& build, Value* x, float alpha) {
  return alpha == 1 ? build.unary(op::Silu, x) : build.mul(x, build.unary(op::Sigmoid, build.mul(x, alpha)));
}

Value* relu6(Builder& build, Value* x) { return build.clamp(x, 0, 6); }

Value* hardSigmoid(Builder& build, Value* x, float alpha, float beta) {
  return build.clamp(build.add(build.mul(x, alpha), beta), 0, 1);
}

Value* softsign(Builder& build, Value* x) { return build.div(x, build.add(build.unary(op::Abs, x), 1)); }

Value* mish(Builder& build, Value* x) { return build.mul(x, build.unary(op::Tanh, build.unary(op::Softplus, x))); }

Value* logSoftmax(Builder& build, Value* x, int64_t axis) {
  Value* shifted = build.sub(x, build.reduce(op::ReduceMax, x, {axis}, true));
  Value* total = build.reduce(op::ReduceSum, build.unary(op::Exp, shifted), {axis}, true);
  return build.sub(shifted, build.unary(op::Log, total));
}

}  // namespace tomnn::compose
