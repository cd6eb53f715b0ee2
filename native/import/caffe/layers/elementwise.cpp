// Activations, and arithmetic between blobs.
#include <cmath>

#include "import/caffe/table.hpp"
#include "ops/builders/activations.hpp"

namespace tomnn::caffe {
namespace {

Values importRelu(Layer& layer, Builder& build) {
  const float slope = layer.params("relu_param").real("negative_slope", 0);
  if (slope == 0) return {build.unary(op::Relu, layer.bottom())};
  return {build.apply(op::LeakyRelu, {layer.bottom()}, {{attr::alpha, slope}})};
}

Values importClip(Layer& layer, Builder& build) {
  const Params params = layer.params("clip_param");
  return {build.clamp(layer.bottom(), params.real("min"), params.real("max"))};
}

Values importPrelu(Layer& layer, Builder& build) {
  const Params params = layer.params("prelu_param");
  Value* x = layer.bottom();
  const Dims shape = params.flag("channel_shared", false) ? Dims{} : Dims{x->type.dim(1)};
  return {build.binary(op::PRelu, x, alignedAt(build, layer.weight(shape, params.child("filler")), 1, x))};
}

Values importElu(Layer& layer, Builder& build) {
  return {compose::elu(build, layer.bottom(), layer.params("elu_param").real("alpha", 1))};
}

Values importSwish(Layer& layer, Builder& build) {
  Value* x = layer.bottom();
  return {build.mul(x, build.unary(op::Sigmoid, affine(build, x, layer.params("swish_param").real("beta", 1), 0)))};
}

Values importThreshold(Layer& layer, Builder& build) {
  const float threshold = layer.params("threshold_param").real("threshold", 0);
  return {build.cast(build.greater(layer.bottom(), threshold), Element::F32)};
}

Value* scaledAndShifted(Layer& layer, Builder& build, const Params& params) {
  return affine(build, layer.bottom(), params.real("scale", 1), params.real("shift", 0));
}

// Its natural logarithm. A base of -1 stands for e.
float logOfBase(const Params& params) {
  const float base = params.real("base", -1);
  require(base == -1 || (base > 0 && base != 1), "the base cannot be ", base);
  return base == -1 ? 1 : std::log(base);
}

Values importPower(Layer& layer, Builder& build) {
  const Params params = layer.params("power_param");
  Value* base = scaledAndShifted(layer, build, params);
  const float power = params.real("power", 1);
  return {power == 1 ? base : build.binary(op::Pow, base, power)};
}

Values importExp(Layer& layer, Builder& build) {
  const Params params = layer.params("exp_param");
  return {build.unary(op::Exp, affine(build, scaledAndShifted(layer, build, params), logOfBase(params), 0))};
}

Values importLog(Layer& layer, Builder& build) {
  const Params params = layer.params("log_param");
  return {affine(build, build.unary(op::Log, scaledAndShifted(layer, build, params)), 1 / logOfBase(params), 0)};
}

Values importDropout(Layer& layer, Builder& build) {
  const Params params = layer.params("dropout_param");
  if (layer.isInTraining()) refuseSetting("random dropout, which 'phase: TRAIN' asks for,");
  const float ratio = params.real("dropout_ratio", 0.5F);
  if (!params.flag("scale_train", true)) return {affine(build, layer.bottom(), 1 - ratio, 0)};
  return {build.apply(op::Dropout, {layer.bottom()}, {{attr::ratio, ratio}})};
}

Values importEltwise(Layer& layer, Builder& build) {
  const Params params = layer.params("eltwise_param");
  params.ignore({"stable_prod_grad"});
  const std::string_view operation =
      params.has("operation") ? params.choice("operation", {"PROD", "SUM", "MAX"}) : "SUM";
  const Values& bottoms = layer.bottoms();
  const Floats coefficients = params.reals("coeff");
  require(coefficients.empty() || (coefficients.size() == bottoms.size() && operation != "PROD"),
          "only a sum takes coefficients, one for each bottom");
  const OpDef& op = operation == "SUM" ? op::Add : operation == "MAX" ? op::Max : op::Mul;
  Value* result = nullptr;
  for (size_t i = 0; i < bottoms.size(); ++i) {
    require(compatible(bottoms[0]->type, bottoms[i]->type), "the bottoms ", describe(bottoms[0]->type), " and ",
            describe(bottoms[i]->type), " differ in shape");
    Value* term =
        coefficients.empty() || operation != "SUM" ? bottoms[i] : affine(build, bottoms[i], coefficients[i], 0);
    result = i == 0 ? term : build.binary(op, result, term);
  }
  return {result};
}

// The factor of a Scale or the term of a Bias: its second bottom, or else a blob for some of the first one's axes.
Value* secondOperand(Layer& layer, const Params& params, int64_t axis) {
  const int64_t axes = params.integer("num_axes", 1);
  if (layer.bottomCount() > 1) return layer.bottom(1);
  const Dims& dims = layer.bottom()->type.dims();
  const int64_t end = axes == -1 ? std::ssize(dims) : axis + axes;
  require(end >= axis && end <= std::ssize(dims), describe(layer.bottom()->type), " has no ", axes, " axes from ",
          axis);
  return layer.weight(Dims(dims.begin() + axis, dims.begin() + end), params.child("filler"));
}

Values importScale(Layer& layer, Builder& build) {
  const Params params = layer.params("scale_param");
  Value* x = layer.bottom();
  const int64_t axis = checkedAxis(params.integer("axis", 1), x->type.rank());
  Value* factor = secondOperand(layer, params, axis);
  Value* y = build.mul(x, alignedAt(build, factor, axis, x));
  Value* bias = layer.bias(params, factor->type.dims(), false);
  return {bias != nullptr ? build.add(y, alignedAt(build, bias, axis, x)) : y};
}

Values importBias(Layer& layer, Builder& build) {
  const Params params = layer.params("bias_param");
  Value* x = layer.bottom();
  const int64_t axis = checkedAxis(params.integer("axis", 1), x->type.rank());
  return {build.add(x, alignedAt(build, secondOperand(layer, params, axis), axis, x))};
}

Values importAxpy(Layer& layer, Builder& build) {
  Value* x = layer.bottom(1);
  return {build.add(build.mul(x, alignedAt(build, layer.bottom(0), 0, x)), layer.bottom(2))};
}

}  // namespace

OpRows elementwiseLayers() {
  return {
      {"AbsVal", op::Abs},
      {"Axpy", importAxpy, "From SENet."},
      {"BNLL", op::Softplus},
      {"Bias", importBias},
      {"Clip", importClip},
      {"Dropout", importDropout, "With Faster R-CNN's `scale_train`."},
      {"ELU", importElu},
      {"Eltwise", importEltwise},
      {"Exp", importExp},
      {"Log", importLog},
      {"Mish", compose::mish, "From the YOLO forks."},
      {"PReLU", importPrelu},
      {"Power", importPower},
      {"ReLU", importRelu},
      {"ReLU6", compose::relu6, "From the MobileNet forks."},
      {"Scale", importScale},
      {"Sigmoid", op::Sigmoid},
      {"Swish", importSwish},
      {"TanH", op::Tanh},
      {"Threshold", importThreshold},
  };
}

}  // namespace tomnn::caffe
