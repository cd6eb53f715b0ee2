#include "ops/builders/activations.hpp"

#include "import/torch/aten/table.hpp"
#include "ops/builders/normalization.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::torch {
namespace {

Value* importRelu(AtenCall& call, Builder& build) { return build.unary(op::Relu, call.tensor(0)); }

Value* importRelu6(AtenCall& call, Builder& build) { return build.clamp(call.tensor(0), 0, 6); }

Value* importHardTanh(AtenCall& call, Builder& build) {
  return build.clamp(call.tensor(0), call.real(1, -1), call.real(2, 1));
}

Value* importHardSigmoid(AtenCall& call, Builder& build) {
  return compose::hardSigmoid(build, call.floats(0), 1.0F / 6, 0.5F);
}

Value* importLeakyRelu(AtenCall& call, Builder& build) {
  return build.apply(op::LeakyRelu, {call.floats(0)}, {{attr::alpha, call.real(1, 0.01F)}});
}

Value* importPRelu(AtenCall& call, Builder& build) {
  Value* x = call.floats(0);
  Value* slope = call.floats(1);
  slope =
      slope->type.count() == 1 ? compose::toScalar(build, slope) : compose::alongChannels(build, slope, x->type.rank());
  return build.binary(op::PRelu, x, slope);
}

Value* importElu(AtenCall& call, Builder& build) {
  Value* x = call.floats(0);
  const float scale = call.real(2, 1);
  const float steepness = call.real(3, 1);
  require(steepness > 0, "the input's scale must be positive");
  if (steepness != 1) x = build.mul(x, steepness);
  Value* y = compose::elu(build, x, call.real(1, 1) * steepness);
  return scale == steepness ? y : build.mul(y, scale / steepness);
}

Value* importCelu(AtenCall& call, Builder& build) { return compose::celu(build, call.floats(0), call.real(1, 1)); }

Value* importGelu(AtenCall& call, Builder& build) {
  return build.unary(call.keyword("approximate").text == "tanh" ? op::GeluTanh : op::Gelu, call.floats(0));
}

Value* importSoftplus(AtenCall& call, Builder& build) {
  Value* x = call.floats(0);
  const float beta = call.real(1, 1);
  const float threshold = call.real(2, 20);
  Value* steep = beta == 1 ? x : build.mul(x, beta);
  Value* y = build.unary(op::Softplus, steep);
  if (beta != 1) y = build.div(y, beta);
  // From the usual threshold on, the two agree in a float.
  return threshold >= 20 ? y : build.select(build.greater(steep, threshold), x, y);
}

Value* importLogSigmoid(AtenCall& call, Builder& build) {
  return build.unary(op::Neg, build.unary(op::Softplus, build.unary(op::Neg, call.floats(0))));
}

Value* importThreshold(AtenCall& call, Builder& build) {
  return build.select(build.lessOrEqual(call.floats(0), call.real(1)), call.real(2), call.floats(0));
}

Value* importHardShrink(AtenCall& call, Builder& build) {
  return build.select(build.greater(build.unary(op::Abs, call.floats(0)), call.real(1, 0.5F)), call.floats(0), 0);
}

Value* importSoftShrink(AtenCall& call, Builder& build) {
  const float bound = call.real(1, 0.5F);
  return build.sub(call.floats(0), build.clamp(call.floats(0), -bound, bound));
}

Value* importGlu(AtenCall& call, Builder& build) {
  Value* x = call.floats(0);
  const int64_t axis = call.integer(1, -1);
  Value* half = build.div(build.dim(x, axis), 2);
  return build.mul(build.slice(x, axis, 0, half), build.unary(op::Sigmoid, build.slice(x, axis, half, kEnd)));
}

template <bool isLog>
Value* importSoftmax(AtenCall& call, Builder& build) {
  call.ignore(2);  // A dtype, and all floats are alike here.
  call.keyword("dtype");
  return isLog ? compose::logSoftmax(build, call.floats(0), call.integer(1))
               : build.softmax(call.floats(0), call.integer(1));
}

Object importDropout(AtenCall& call, Builder& /*build*/) {
  const bool isTraining = call.flag(2);
  if (call.real(1) > 0 && isTraining) {
    fail(Code::UnsupportedAttribute, "the model was saved in training mode, where dropout is random",
         "Call model.eval() before saving it.");
  }
  return call.at(0);
}

Object importNativeDropout(AtenCall& call, Builder& build) {
  if (!call.has(2)) AtenCall::refuse("dropout without `train`");
  Value* x = call.tensors.read(importDropout(call, build));
  return call.tuple({x, build.fill({build.shapeOf(x)}, Element::Bool, 1)});
}

// A row of nothing but minus infinity gives zeros.
Value* importSafeSoftmax(AtenCall& call, Builder& build) {
  call.ignore(2);
  Value* x = call.floats(0);
  // Element by element, since a maximum may start from a finite number.
  Value* isFinite = build.cast(build.greaterOrEqual(x, -kLargestFloat), Element::F32);
  Value* isLive = build.greater(build.reduce(op::ReduceMax, isFinite, {call.integer(1)}, true), 0);
  Value* weights = build.softmax(build.select(isLive, x, 0), call.integer(1));
  return build.mul(weights, build.cast(isLive, Element::F32));
}

// (x, lower, upper, training)
Value* importRandomRelu(AtenCall& call, Builder& build) {
  if (call.flag(3)) AtenCall::refuse("training mode");
  return build.apply(op::LeakyRelu, {call.floats(0)},
                     {{attr::alpha, (call.real(1, 0.125F) + call.real(2, 1.0F / 3)) / 2}});
}

Object importNoisyRelu(AtenCall& call, Builder& /*build*/) {
  const Objects given = call.leading(5);
  return call.heap.make(Kind::Tuple, {call.apply("rrelu", {given[0], given[2], given[3], given[4]}), given[1]});
}

}  // namespace

OpRows activationOps() {
  return {
      {"relu", importRelu},
      {"sigmoid special_expit", op::Sigmoid},
      {"silu", op::Silu},
      {"hardswish", op::HardSwish},
      {"relu6", importRelu6},
      {"hardtanh", importHardTanh},
      {"hardsigmoid", importHardSigmoid},
      {"leaky_relu", importLeakyRelu},
      {"prelu", importPRelu},
      {"elu", importElu},
      {"selu", compose::selu},
      {"celu", importCelu},
      {"gelu", importGelu},
      {"mish", compose::mish},
      {"softplus", importSoftplus},
      {"log_sigmoid", importLogSigmoid},
      {"threshold", importThreshold},
      {"hardshrink", importHardShrink},
      {"softshrink", importSoftShrink},
      {"glu", importGlu},
      {"softmax _softmax", importSoftmax<false>},
      {"log_softmax _log_softmax", importSoftmax<true>},
      {"dropout dropout_ feature_dropout feature_dropout_ alpha_dropout feature_alpha_dropout", importDropout,
       "Not in training mode."},
      {"native_dropout", importNativeDropout, "Not in training mode."},
      {"_safe_softmax", importSafeSoftmax},
      {"rrelu", importRandomRelu, "Not in training mode."},
      {"rrelu_with_noise_functional", importNoisyRelu, "Not in training mode."},
  };
}

}  // namespace tomnn::torch
