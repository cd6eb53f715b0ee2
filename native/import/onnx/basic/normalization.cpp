// Normalisations. All are computed in F32, whatever `stash_type` asks for.
#include "ops/builders/normalization.hpp"

#include "import/onnx/table.hpp"
#include "ops/builders/shapes.hpp"

namespace tomnn::onnx {
namespace {

using compose::alongChannels;
using compose::axisRange;

constexpr float kEpsilon = 1e-5F;

struct Moments {
  Value* mean;
  Value* variance;
};

Moments momentsOf(Builder& build, Value* x, const Ints& axes) {
  Value* mean = build.reduce(op::ReduceMean, x, axes, true);
  Value* centred = build.sub(x, mean);
  return {mean, build.reduce(op::ReduceMean, build.mul(centred, centred), axes, true)};
}

// By inputs 1 and 2.
Value* scaleChannels(OnnxNode& node, Builder& build, Value* x) {
  const int64_t rank = x->type.rank();
  return build.add(build.mul(x, alongChannels(build, node.input(1), rank)), alongChannels(build, node.input(2), rank));
}

Value* normalizeChannels(OnnxNode& node, Builder& build, const Moments& moments, float epsilon) {
  Value* deviation = build.unary(op::Sqrt, build.add(moments.variance, epsilon));
  return scaleChannels(node, build, build.div(build.sub(node.input(0), moments.mean), deviation));
}

Values importBatchNormalization(OnnxNode& node, Builder& build) {
  node.ignore("is_test");
  const float epsilon = node.real("epsilon", kEpsilon);
  const float momentum = node.real("momentum", 0.9F);
  const bool isSpatial = node.flag("spatial", true);
  Value* x = node.input(0);
  if (node.flag("training_mode")) {
    Ints axes = axisRange(0, x->type.rank());
    std::erase(axes, 1);
    const Moments moments = momentsOf(build, x, axes);
    const auto running = [&](size_t index, Value* current) {
      return build.add(build.mul(node.input(index), momentum), build.mul(build.squeeze(current, axes), 1 - momentum));
    };
    return {normalizeChannels(node, build, moments, epsilon), running(3, moments.mean), running(4, moments.variance)};
  }
  for (size_t i = 1; i < node.outputCount(); ++i) {
    if (node.wantsOutput(i))
      fail(Code::UnsupportedOp, "the op is in training mode", "Export the model in evaluation mode.");
  }
  if (isSpatial || node.input(1)->type.rank() == 1)
    return {build.apply(op::BatchNorm, node.inputs(), {{attr::epsilon, epsilon}})};
  return {normalizeChannels(node, build, {node.input(3), node.input(4)}, epsilon)};
}

Value* importInstanceNormalization(OnnxNode& node, Builder& build) {
  Value* x = node.input(0);
  require(x->type.rank() >= 3, describe(x->type), " has no spatial axis");
  return scaleChannels(
      node, build, compose::layerNorm(build, x, x->type.rank() - 2, node.real("epsilon", kEpsilon), nullptr, nullptr));
}

Value* importGroupNormalization(OnnxNode& node, Builder& build) {
  node.ignore("stash_type");
  Value* x = node.input(0);
  const int64_t groups = node.integer("num_groups");
  Value* y = compose::groupNorm(build, x, groups, node.real("epsilon", kEpsilon));
  if (node.opset() >= 21 || node.input(1)->type.count() != groups) return scaleChannels(node, build, y);
  // Until opset 21 there was one scale and bias for each group.
  Value* grouped = scaleChannels(node, build, build.reshapeKeeping(y, {0, groups, -1}));
  return build.reshape(grouped, {build.shapeOf(x)});
}

// How many of the last axes are normalised.
int64_t trailingAxes(OnnxNode& node) {
  node.ignore("stash_type");
  const int64_t axis = node.integer("axis", -1);
  const Type& type = node.input(0)->type;
  return axis == -1 ? 1 : type.rank() - checkedAxis(axis, type.rank());
}

Values importLayerNormalization(OnnxNode& node, Builder& build) {
  Value* x = node.input(0);
  const int64_t axes = trailingAxes(node);
  const float epsilon = node.real("epsilon", kEpsilon);
  Value* y = compose::layerNorm(build, x, axes, epsilon, node.input(1), node.optionalInput(2));
  if (!node.wantsOutput(1) && !node.wantsOutput(2)) return {y};
  const Moments moments = momentsOf(build, x, axisRange(-axes, 0));
  node.setOutputType(1, DataType::Float);
  node.setOutputType(2, DataType::Float);
  return {y, moments.mean, build.unary(op::Rsqrt, build.add(moments.variance, epsilon))};
}

Value* importRmsNormalization(OnnxNode& node, Builder& build) {
  return compose::layerNorm(build, node.input(0), trailingAxes(node), node.real("epsilon", kEpsilon), node.input(1),
                            nullptr, true);
}

Value* importLrn(OnnxNode& node, Builder& build) {
  const int64_t size = node.integer("size");
  require(size > 0, "the size must be positive");
  const float scale = node.real("alpha", 1e-4F) / static_cast<float>(size);
  return compose::localResponseNorm(build, node.input(0),
                                    {(size - 1) / 2, size / 2, node.real("bias", 1), scale, node.real("beta", 0.75F)});
}

Value* importLpNormalization(OnnxNode& node, Builder& build) {
  Value* x = node.input(0);
  const int64_t p = node.integer("p", 2);
  if (p != 1 && p != 2) node.refuse("p");
  Value* norm =
      build.reduce(op::ReduceSum, p == 1 ? build.unary(op::Abs, x) : build.mul(x, x), {node.integer("axis", -1)}, true);
  if (p == 2) norm = build.unary(op::Sqrt, norm);
  return build.div(x, build.select(build.greater(norm, 0), norm, 1));
}

Value* importMeanVarianceNormalization(OnnxNode& node, Builder& build) {
  Value* x = node.input(0);
  Ints axes = node.ints("axes", node.flag("across_channels") ? Ints{0, 1, 2, 3} : Ints{0, 2, 3});
  if (axes.empty()) axes = compose::axisRange(0, x->type.rank());
  const Moments moments = momentsOf(build, x, axes);
  Value* centred = build.sub(x, moments.mean);
  if (!node.flag("normalize_variance", true)) return centred;
  return build.div(centred, build.add(build.unary(op::Sqrt, moments.variance), node.real("epsilon", 1e-9F)));
}

}  // namespace

OpRows normalizationOps() {
  return {
      {"BatchNormalization", importBatchNormalization, "Training mode from opset 14 only."},
      {"InstanceNormalization", importInstanceNormalization},
      {"GroupNormalization", importGroupNormalization, Since{18}},
      // ONNX Runtime's optimiser wrote it before it was standard.
      {"LayerNormalization", importLayerNormalization},
      {"RMSNormalization", importRmsNormalization, Since{23}},
      {"LRN", importLrn},
      {"LpNormalization", importLpNormalization},
      {"MeanVarianceNormalization", importMeanVarianceNormalization},
  };
}

}  // namespace tomnn::onnx
