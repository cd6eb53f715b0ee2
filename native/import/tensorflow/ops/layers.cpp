// Matrix products, biases and normalisations.
#include "import/tensorflow/ops/image_layout.hpp"
#include "import/tensorflow/table.hpp"
#include "ops/builders/activations.hpp"
#include "ops/builders/einsum.hpp"
#include "ops/builders/normalization.hpp"

namespace tomnn::tensorflow {
namespace {

Value* flipped(Builder& build, Value* x, bool flips) { return flips ? build.moveAxis(x, -1, -2) : x; }

Value* importMatMul(TfNode& node, Builder& build) {
  Value* a = flipped(build, node.input(0, 2), node.flag("transpose_a"));
  Value* y = build.matMul(a, flipped(build, node.input(1, 2), node.flag("transpose_b")));
  return node.op() == "MatMul" ? y : applyFused(node, build, y, 2);
}

Value* importBatchMatMul(TfNode& node, Builder& build) {
  const auto operand = [&](size_t index, std::string_view flag) {
    Value* x = flipped(build, node.input(index), node.flag(flag));
    return node.op() == "BatchMatMulV3" ? build.cast(x, node.element("Tout")) : x;
  };
  Value* a = operand(0, "adj_x");
  return build.matMul(a, operand(1, "adj_y"));
}

Value* importEinsum(TfNode& node, Builder& build) {
  return compose::einsum(build, node.text("equation"), node.inputs(0, node.inputCount()));
}

Value* importBiasAdd(TfNode& node, Builder& build) {
  Value* x = node.input(0);
  Value* bias = node.input(1, 1);
  const bool isChannelsFirst = ImageLayout(node, 2).firstSpatialAxis() == 2;
  return build.add(x, isChannelsFirst ? compose::alongChannels(build, bias, x->type.rank()) : bias);
}

Items importFusedBatchNorm(TfNode& node, Builder& build) {
  const ImageLayout layout(node, node.text("data_format", "NHWC").size() == 5 ? 3 : 2);
  const float epsilon = node.real("epsilon", 1e-4F);
  const float momentum = node.real("exponential_avg_factor", 1);
  Value* x = compose::toChannelsFirst(build, layout.input(node, build, 0), layout.axes());
  const auto output = [&](Value* y) { return layout.output(build, compose::toChannelsLast(build, y, layout.axes())); };
  if (!node.flag("is_training", true)) {
    Value* y = build.apply(op::BatchNorm, {x, node.input(1, 1), node.input(2, 1), node.input(3, 1), node.input(4, 1)},
                           {{attr::epsilon, epsilon}});
    return {output(y), node.input(3), node.input(4)};
  }
  // With the batch's own statistics, as Keras's LayerNormalization has it.
  Ints axes = compose::axisRange(1, layout.rank());
  axes[0] = 0;
  const auto perChannel = [&](Value* vector) { return compose::alongChannels(build, vector, layout.rank()); };
  Value* mean = build.reduce(op::ReduceMean, x, axes, false);
  Value* centred = build.sub(x, perChannel(mean));
  Value* variance = build.reduce(op::ReduceMean, build.mul(centred, centred), axes, false);
  Value* scale = build.div(node.input(1, 1), build.unary(op::Sqrt, build.add(variance, epsilon)));
  Value* y = build.add(build.mul(centred, perChannel(scale)), perChannel(node.input(2, 1)));
  if (momentum != 1) return {output(y)};
  Value* count = build.cast(build.mul(build.dim(x, 0), compose::countOf(build, x, 2, layout.rank())), Element::F32);
  return {output(y), mean, build.mul(variance, build.div(count, build.max(build.sub(count, 1), 1)))};
}

Value* importGlobalNormalization(TfNode& node, Builder& build) {
  Value* scale = build.unary(op::Rsqrt, build.add(node.input(2, 1), node.real("variance_epsilon")));
  if (node.flag("scale_after_normalization")) scale = build.mul(scale, node.input(4, 1));
  return build.add(build.mul(node.input(0, 4), scale), build.sub(node.input(3, 1), build.mul(node.input(1, 1), scale)));
}

Value* importLrn(TfNode& node, Builder& build) {
  const int64_t radius = node.integer("depth_radius", 5);
  if (radius < 0 || radius > kEnd) node.refuse("depth_radius");
  const compose::LocalResponse response{radius, radius, node.real("bias", 1), node.real("alpha", 1),
                                        node.real("beta", 0.5F)};
  return compose::toChannelsLast(
      build, compose::localResponseNorm(build, compose::toChannelsFirst(build, node.input(0, 4), 2), response), 2);
}

Value* importSoftmax(TfNode& node, Builder& build) { return build.softmax(node.input(0), -1); }
Value* importLogSoftmax(TfNode& node, Builder& build) { return compose::logSoftmax(build, node.input(0), -1); }

}  // namespace

Value* applyFused(TfNode& node, Builder& build, Value* y, size_t next) {
  node.ignore({"num_args", "num_host_args", "epsilon", "leakyrelu_alpha"});
  for (const std::string& step : node.texts("fused_ops")) {
    if (step == "BiasAdd" || step == "Add") {
      y = build.add(y, node.input(next++));
    } else if (step == "FusedBatchNorm") {
      const Values given = node.inputs(next, next + 4);
      Value* scale = build.mul(given[0], build.unary(op::Rsqrt, build.add(given[3], node.real("epsilon", 1e-4F))));
      y = build.mul(y, scale);
      y = build.add(y, build.sub(given[1], build.mul(given[2], scale)));
      next += 4;
    } else if (step == "LeakyRelu") {
      y = build.apply(op::LeakyRelu, {y}, {{attr::alpha, node.real("leakyrelu_alpha", 0.2F)}});
    } else if (step == "GeluExact" || step == "GeluApproximate") {
      y = build.unary(step == "GeluExact" ? op::Gelu : op::GeluTanh, y);
    } else if (step == "Relu6" || step == "Elu") {
      y = step == "Elu" ? compose::elu(build, y, 1) : compose::relu6(build, y);
    } else if (isAmong(step, {"Relu", "Tanh", "Sigmoid"})) {
      y = build.unary(step == "Relu" ? op::Relu : step == "Tanh" ? op::Tanh : op::Sigmoid, y);
    } else {
      node.refuse("fused_ops");
    }
  }
  require(next == node.inputCount(), "the inputs do not fit the fused ops");
  return y;
}

OpRows layerOps() {
  return {
      {"MatMul _FusedMatMul", importMatMul},
      {"BatchMatMul BatchMatMulV2 BatchMatMulV3", importBatchMatMul},
      {"Einsum", importEinsum},
      {"BiasAdd BiasAddV1", importBiasAdd},
      {"FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", importFusedBatchNorm,
       outputs("y batch_mean batch_variance reserve_space_1 reserve_space_2 reserve_space_3"),
       "With `is_training`, it uses the batch's statistics."},
      {"BatchNormWithGlobalNormalization", importGlobalNormalization},
      {"LRN", importLrn},
      {"Softmax", importSoftmax},
      {"LogSoftmax", importLogSoftmax},
  };
}

}  // namespace tomnn::tensorflow
