// Activations, the softmax family and Dropout.
#include "ops/builders/activations.hpp"

#include "import/onnx/table.hpp"
#include "ops/builders/normalization.hpp"
#include "ops/builders/shapes.hpp"

namespace tomnn::onnx {
namespace {

Value* importLeakyRelu(OnnxNode& node, Builder& build) {
  return build.apply(op::LeakyRelu, {node.input(0)}, {{attr::alpha, node.real("alpha", 0.01F)}});
}

Value* importPRelu(OnnxNode& node, Builder& build) {
  Value* x = node.input(0);
  Value* slope = node.input(1);
  if (node.opset() < 7 && slope->type.rank() == 1) slope = compose::alongChannels(build, slope, x->type.rank());
  if (isFloat(x->type.element)) return build.binary(op::PRelu, x, slope);
  return build.select(build.less(x, 0), build.mul(x, slope), x);
}

Value* importElu(OnnxNode& node, Builder& build) { return compose::elu(build, node.input(0), node.real("alpha", 1)); }

Value* importSelu(OnnxNode& node, Builder& build) {
  return build.mul(compose::elu(build, node.input(0), node.real("alpha", 1.67326319F)),
                   node.real("gamma", 1.05070102F));
}

Value* importCelu(OnnxNode& node, Builder& build) { return compose::celu(build, node.input(0), node.real("alpha", 1)); }

Value* importGelu(OnnxNode& node, Builder& build) {
  const std::string approximate = node.text("approximate", "none");
  if (approximate != "none" && approximate != "tanh") node.refuse("approximate");
  return build.unary(approximate == "tanh" ? op::GeluTanh : op::Gelu, node.input(0));
}

Value* importSwish(OnnxNode& node, Builder& build) {
  return compose::swish(build, node.input(0), node.real("alpha", 1));
}

Value* importHardSigmoid(OnnxNode& node, Builder& build) {
  return compose::hardSigmoid(build, node.input(0), node.real("alpha", 0.2F), node.real("beta", 0.5F));
}

Value* importThresholdedRelu(OnnxNode& node, Builder& build) {
  return build.select(build.greater(node.input(0), node.real("alpha", 1)), node.input(0), 0);
}

Value* importShrink(OnnxNode& node, Builder& build) {
  Value* x = build.cast(node.input(0), Element::F32);
  const float bias = node.real("bias", 0);
  const float threshold = node.real("lambd", 0.5F);
  Value* above = build.select(build.greater(x, threshold), build.sub(x, bias), 0);
  return build.cast(build.select(build.less(x, -threshold), build.add(x, bias), above), node.input(0)->type.element);
}

Value* softmax(Builder& build, Value* x, int64_t axis) { return build.softmax(x, axis); }

Value* hardmax(Builder& build, Value* x, int64_t axis) {
  const int64_t rank = x->type.rank();
  axis = checkedAxis(axis, rank);
  Value* best = build.unsqueeze(build.apply(op::ArgMax, {x}, {{attr::axis, axis}}), {axis});
  Value* positions = build.unsqueeze(build.iota(build.dim(x, axis)), compose::axisRange(1, rank - axis));
  return build.cast(build.equal(best, positions), Element::F32);
}

// Before opset 13, these worked on the axis and all after it as one.
template <Value* (*along)(Builder&, Value*, int64_t)>
Value* importAlongAxis(OnnxNode& node, Builder& build) {
  Value* x = node.input(0);
  const int64_t given = node.integer("axis", node.opset() >= 13 ? -1 : 1);
  if (node.opset() >= 13 || given == -1) return along(build, x, given);
  const int64_t axis = checkedAxis(given, x->type.rank());
  if (product(std::span(x->type.dims()).subspan(axis + 1)) == Dim(1)) return along(build, x, axis);
  return build.reshape(along(build, compose::mergeAxesFrom(build, x, axis), axis), {build.shapeOf(x)});
}

Values importDropout(OnnxNode& node, Builder& build) {
  node.ignore("seed");
  node.ignore("is_test");
  const float ratio = node.isConstant(1) ? node.floatInput(1) : node.real("ratio", 0.5F);
  if (node.hasInput(2) && ratio != 0 && node.intInput(2) != 0) {
    fail(Code::UnsupportedOp, "Dropout is in training mode", "Export the model in evaluation mode.");
  }
  Value* x = node.input(0);
  Value* y = build.apply(op::Dropout, {x}, {{attr::ratio, ratio}});
  if (!node.wantsOutput(1)) return {y};
  return {y, build.fill({build.shapeOf(x)}, node.opset() < 10 ? Element::F32 : Element::Bool, 1)};
}

Value* importSwiGlu(OnnxNode& node, Builder& build) { return build.mul(importSwish(node, build), node.input(1)); }

Value* importGeGlu(OnnxNode& node, Builder& build) { return build.mul(importGelu(node, build), node.input(1)); }

}  // namespace

OpRows activationOps() {
  return {
      {"Relu", op::Relu},
      {"Sigmoid", op::Sigmoid},
      {"Tanh", op::Tanh},
      {"Softplus", op::Softplus},
      {"HardSwish", op::HardSwish, Since{14}},
      {"LeakyRelu", importLeakyRelu},
      {"PRelu", importPRelu},
      {"Elu", importElu},
      {"Selu", importSelu},
      {"Celu", importCelu, Since{12}},
      {"Gelu", importGelu, Since{20}},
      {"Swish", importSwish, Since{24}},
      {"HardSigmoid", importHardSigmoid},
      {"Softsign", compose::softsign},
      {"Mish", compose::mish, Since{18}},
      {"ThresholdedRelu", importThresholdedRelu},
      {"Shrink", importShrink, Since{9}},
      {"Softmax", importAlongAxis<softmax>},
      {"LogSoftmax", importAlongAxis<compose::logSoftmax>},
      {"Hardmax", importAlongAxis<hardmax>},
      {"Dropout", importDropout, "Not in training mode."},
      {"SwiGLU", importSwiGlu, Since{28}},
      {"GeGLU", importGeGlu, Since{29}},
  };
}

}  // namespace tomnn::onnx
