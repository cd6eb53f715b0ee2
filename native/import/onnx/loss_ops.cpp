// The classification losses.
#include "import/onnx/fused_ops.hpp"
#include "ops/builders/activations.hpp"

namespace tomnn::onnx {
namespace {

Value* sumOfAll(Builder& build, Value* x) { return build.reduce(op::ReduceSum, build.reshape(x, {-1}), {0}, false); }

Value* negativeLogLikelihood(OnnxNode& node, Builder& build, Value* logProbabilities) {
  Value* labels = build.cast(node.input(1), Element::I64);
  Value* counted = node.has("ignore_index") ? build.notEqual(labels, node.integer("ignore_index")) : nullptr;
  if (counted != nullptr) labels = build.select(counted, labels, 0);
  const auto ifCounted = [&](Value* x) { return counted != nullptr ? build.select(counted, x, 0) : x; };

  Value* picked = build.apply(op::GatherElements, {logProbabilities, build.unsqueeze(labels, {1})},
                              {{attr::axis, 1}, {attr::nonNegative, true}});
  Value* weights = node.hasInput(2) ? build.gather(node.input(2), labels, 0) : nullptr;
  Value* losses = ifCounted(times(build, build.unary(op::Neg, build.squeeze(picked, {1})), weights));

  const std::string reduction = node.text("reduction", "mean");
  if (reduction == "none") return losses;
  if (reduction == "sum") return sumOfAll(build, losses);
  if (reduction != "mean") node.refuse("reduction");
  if (weights == nullptr) weights = build.fill({build.shapeOf(labels)}, Element::F32, 1);
  return build.div(sumOfAll(build, losses), sumOfAll(build, ifCounted(weights)));
}

Value* importNegativeLogLikelihoodLoss(OnnxNode& node, Builder& build) {
  return negativeLogLikelihood(node, build, node.input(0));
}

Values importSoftmaxCrossEntropyLoss(OnnxNode& node, Builder& build) {
  Value* logProbabilities = compose::logSoftmax(build, node.input(0), 1);
  return {negativeLogLikelihood(node, build, logProbabilities), logProbabilities};
}

}  // namespace

OpRows lossOps() {
  return {
      {"NegativeLogLikelihoodLoss", importNegativeLogLikelihoodLoss, Since{12}},
      {"SoftmaxCrossEntropyLoss", importSoftmaxCrossEntropyLoss, Since{12}},
  };
}

}  // namespace tomnn::onnx
