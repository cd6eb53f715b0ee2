// The activations, norms and products that ONNX Runtime's optimiser fuses.
#include "import/onnx/fused_ops.hpp"
#include "ops/builders/activations.hpp"
#include "ops/builders/normalization.hpp"
#include "ops/builders/shapes.hpp"

namespace tomnn::onnx {
namespace {

using namespace compose;

template <const OpDef& gelu>
Value* importBiasGelu(OnnxNode& node, Builder& build) {
  return build.unary(gelu, plus(build, node.input(0), node.optionalInput(1)));
}

Value* importQuickGelu(OnnxNode& node, Builder& build) {
  return swish(build, node.input(0), node.real("alpha", 1.702F));
}

Value* importBiasSplitGelu(OnnxNode& node, Builder& build) {
  Value* x = build.add(node.input(0), node.input(1));
  Value* half = build.div(build.dim(x, -1), 2);
  return build.mul(build.slice(x, -1, 0, half), build.unary(op::Gelu, build.slice(x, -1, half, kEnd)));
}

Value* importGemmFastGelu(OnnxNode& node, Builder& build) {
  return build.unary(op::GeluTanh, plus(build, build.matMul(node.input(0), node.input(1)), node.optionalInput(2)));
}

Value* importBiasAdd(OnnxNode& node, Builder& build) {
  return build.add(build.add(node.input(0), node.input(1)), node.input(2));
}

Value* inverseRms(Builder& build, Value* x, int64_t firstAxis, float epsilon) {
  const Ints axes = axisRange(firstAxis, x->type.rank());
  return build.unary(op::Rsqrt, build.add(build.reduce(op::ReduceMean, build.mul(x, x), axes, true), epsilon));
}

Values importSimplifiedLayerNormalization(OnnxNode& node, Builder& build) {
  node.ignore("stash_type");
  Value* x = node.input(0);
  const int64_t axis = checkedAxis(node.integer("axis", -1), x->type.rank());
  const float epsilon = node.real("epsilon", 1e-5F);
  return {layerNorm(build, x, x->type.rank() - axis, epsilon, node.input(1), nullptr, true),
          node.wantsOutput(1) ? inverseRms(build, x, axis, epsilon) : nullptr};
}

template <bool rms>
Values importSkipLayerNormalization(OnnxNode& node, Builder& build) {
  const float epsilon = node.real("epsilon", 1e-12F);
  // The bias comes first, to join the product that the input usually is.
  Value* sum = build.add(plus(build, node.input(0), node.optionalInput(rms ? 3 : 4)), node.input(1));
  Value* result = layerNorm(build, sum, 1, epsilon, node.input(2), rms ? nullptr : node.optionalInput(3), rms);
  if (!node.wantsOutput(1) && !node.wantsOutput(2)) return {result, nullptr, nullptr, sum};
  const int64_t last = sum->type.rank() - 1;
  Value* mean = rms ? build.fill({build.shapeOf(sum, 0, last), 1}, Element::F32, 0)
                    : build.reduce(op::ReduceMean, sum, {last}, true);
  return {result, mean, inverseRms(build, build.sub(sum, mean), last, epsilon), sum};
}

Values importEmbedLayerNormalization(OnnxNode& node, Builder& build) {
  node.ignore("mask_index_type");
  Value* words = node.input(0);
  Value* positions = node.hasInput(8) ? node.input(8) : build.iota(build.dim(words, 1));
  Value* sum = build.add(build.gather(node.input(2), words, 0), build.gather(node.input(3), positions, 0));
  if (node.hasInput(1)) sum = build.add(sum, build.gather(node.input(4), node.input(1), 0));
  Value* lengths = node.hasInput(7) ? build.reduce(op::ReduceSum,
                                                   build.cast(build.equal(node.input(7), 1), Element::I32), {1}, false)
                                    : build.fill({build.dim(words, 0)}, Element::I32, 0);
  return {layerNorm(build, sum, 1, node.real("epsilon", 1e-12F), node.input(5), node.input(6)), lengths, sum};
}

Value* groupNormOf(OnnxNode& node, Builder& build, Value* x) {
  require(x->type.rank() == 4, "the input must have rank 4");
  const bool channelsLast = node.flag("channels_last", true);
  if (channelsLast) x = build.moveAxis(x, 3, 1);
  Value* plain = groupNorm(build, x, node.integer("groups"), node.real("epsilon", 1e-5F));
  Value* result =
      build.add(build.mul(plain, alongChannels(build, node.input(1), 4)), alongChannels(build, node.input(2), 4));
  if (node.flag("activation")) result = build.unary(op::Silu, result);
  return channelsLast ? build.moveAxis(result, 1, 3) : result;
}

Value* importGroupNorm(OnnxNode& node, Builder& build) { return groupNormOf(node, build, node.input(0)); }

Values importSkipGroupNorm(OnnxNode& node, Builder& build) {
  if (!node.flag("channels_last", true)) node.refuse("channels_last");
  Value* skip = node.input(3)->type.rank() == 2 ? build.unsqueeze(node.input(3), {1, 2}) : node.input(3);
  Value* sum = build.add(plus(build, node.input(0), node.optionalInput(4)), skip);
  return {groupNormOf(node, build, sum), sum};
}

// `parameters` are the activation's attributes, in the order in which the standard lists them.
Value* activated(OnnxNode& node, Builder& build, Value* x, const Floats& parameters) {
  const std::string name = node.text("activation", "");
  const auto parameter = [&](size_t index) {
    require(index < parameters.size(), "the activation ", name, " lacks a parameter");
    return parameters[index];
  };
  if (name.empty()) return x;
  for (const OpDef* plain : {&op::Relu, &op::Tanh, &op::Sigmoid, &op::Softplus, &op::HardSwish}) {
    if (name == plain->name) return build.unary(*plain, x);
  }
  if (name == "LeakyRelu") return build.apply(op::LeakyRelu, {x}, {{attr::alpha, parameter(0)}});
  if (name == "Clip") return build.clamp(x, parameter(0), parameter(1));
  if (name == "HardSigmoid") return hardSigmoid(build, x, parameter(0), parameter(1));
  if (name == "Softsign") return softsign(build, x);
  if (name == "ThresholdedRelu") return build.select(build.greater(x, parameter(0)), x, 0);
  if (name == "ScaledTanh") return build.mul(build.unary(op::Tanh, build.mul(x, parameter(1))), parameter(0));
  if (name == "Elu") return elu(build, x, parameter(0));
  if (name == "Selu") return build.mul(elu(build, x, parameter(0)), parameter(1));
  node.refuse("activation");
}

Value* importFusedConv(OnnxNode& node, Builder& build) {
  Value* result = convolve(node, build, node.input(0), node.input(1), node.optionalInput(2));
  return activated(node, build, plus(build, result, node.optionalInput(3)), node.floats("activation_params", {}));
}

Value* importFusedGemm(OnnxNode& node, Builder& build) {
  Floats parameters;
  for (const char* name : {"activation_alpha", "activation_beta", "activation_gamma"}) {
    if (node.has(name)) parameters.push_back(node.real(name));
  }
  return activated(node, build, gemm(node, build, node.input(0), node.input(1), node.optionalInput(2)), parameters);
}

Value* importFusedMatMul(OnnxNode& node, Builder& build) {
  const auto operand = [&](size_t index, bool rowsFirst, bool transposed) {
    Value* x = node.input(index);
    if ((!rowsFirst && !transposed) || x->type.rank() < 2) return x;
    if (rowsFirst) x = build.moveAxis(x, 0, -2);
    return transposed ? build.moveAxis(x, -1, -2) : x;
  };
  Value* product = build.matMul(operand(0, node.flag("transBatchA"), node.flag("transA")),
                                operand(1, node.flag("transBatchB"), node.flag("transB")));
  const float alpha = node.real("alpha", 1);
  return alpha == 1 ? product : build.mul(product, alpha);
}

}  // namespace

OpRows ortLayerOps() {
  return {
      {"com.microsoft.Gelu", importBiasGelu<op::Gelu>},
      {"com.microsoft.BiasGelu", importBiasGelu<op::Gelu>},
      {"com.microsoft.FastGelu", importBiasGelu<op::GeluTanh>},
      {"com.microsoft.QuickGelu", importQuickGelu},
      {"com.microsoft.BiasSplitGelu", importBiasSplitGelu},
      {"com.microsoft.GemmFastGelu", importGemmFastGelu},
      {"com.microsoft.BiasAdd", importBiasAdd},
      {"SimplifiedLayerNormalization", importSimplifiedLayerNormalization, "ONNX Runtime's."},
      {"com.microsoft.SimplifiedLayerNormalization", importSimplifiedLayerNormalization},
      {"com.microsoft.SkipLayerNormalization", importSkipLayerNormalization<false>},
      {"com.microsoft.SkipSimplifiedLayerNormalization", importSkipLayerNormalization<true>},
      {"com.microsoft.EmbedLayerNormalization", importEmbedLayerNormalization},
      {"com.microsoft.GroupNorm", importGroupNorm},
      {"com.microsoft.SkipGroupNorm", importSkipGroupNorm},
      {"com.microsoft.FusedConv", importFusedConv},
      {"com.microsoft.FusedGemm", importFusedGemm},
      {"com.microsoft.FusedMatMul", importFusedMatMul},
      {"com.microsoft.TransposeMatMul", importFusedMatMul},
  };
}

}  // namespace tomnn::onnx
