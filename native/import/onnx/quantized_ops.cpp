// The standard's quantised ops. They compute in floats, over weights that keep their codes.
#include "import/onnx/fused_ops.hpp"
#include "support/checked.hpp"

namespace tomnn::onnx {
namespace {

using namespace compose;

Quantization readQuantization(OnnxNode& node, Builder& build) {
  const int64_t axis = node.integer("axis", 1);
  const int64_t block = node.integer("block_size", 0);
  Value* scale = build.cast(node.input(1), Element::F32);
  if (block == 0 || scale->type.count() == 1) return perAxis(build, node.input(0), scale, node.optionalInput(2), axis);
  return perBlock(build, node.input(0), scale, node.optionalInput(2), axis, block);
}

// For codes that are floats themselves, which op::Quantize and op::Dequantize do not take.
Quantization readForEachElement(OnnxNode& node, Builder& build) {
  const int64_t block = node.integer("block_size", 0);
  const int64_t axis = node.integer("axis", 1);
  if (block <= 1 || node.input(1)->type.count() == 1) return readQuantization(node, build);
  Value* x = node.input(0);
  const int64_t blocked = checkedAxis(axis, x->type.rank());
  Value* owners = build.div(build.iota(build.dim(x, blocked)), block);
  return {build.gather(node.input(1), owners, blocked),
          node.hasInput(2) ? build.gather(node.input(2), owners, blocked) : build.scalar(Element::F32, 0)};
}

Value* importQuantizeLinear(OnnxNode& node, Builder& build) {
  node.ignore("precision");
  const bool saturate = node.flag("saturate", true);
  DataType type = node.dataType("output_dtype", DataType::Undefined);
  if (type == DataType::Undefined) type = node.hasInput(2) ? node.inputType(2) : DataType::Uint8;
  node.setOutputType(0, type);
  Value* x = build.cast(node.input(0), Element::F32);
  if (!isMinifloat(type)) return quantize(build, x, readQuantization(node, build), elementOf(type), bitsOf(type));
  const auto [scale, zero] = readForEachElement(node, build);
  return roundToMinifloat(build, build.add(build.div(x, scale), zero), type, saturate);
}

Value* importDequantizeLinear(OnnxNode& node, Builder& build) {
  const DataType type = node.dataType("output_dtype", DataType::Undefined);
  node.setOutputType(0, type != DataType::Undefined ? type : node.inputType(1));
  Value* x = node.input(0);
  if (!isFloat(x->type.element)) return dequantize(build, x, readQuantization(node, build), bitsOf(node.inputType(0)));
  const auto [scale, zero] = readForEachElement(node, build);
  return build.mul(build.sub(x, zero), scale);
}

Values importDynamicQuantizeLinear(OnnxNode& node, Builder& build) {
  const Quantization fitted = fitToBytes(build, node.input(0));
  return {quantize(build, node.input(0), fitted, Element::U8), fitted.scale, build.cast(fitted.zero, Element::U8)};
}

Value* zeroPoint(OnnxNode& node, Builder& build, size_t index, int64_t axis) {
  return perAxis(build, node.input(0), nullptr, node.optionalInput(index), axis).zero;
}

Value* importMatMulInteger(OnnxNode& node, Builder& build) {
  Value* weight = centered(build, node.input(1), node.optionalInput(3), -1);
  const Dim terms = weight->type.dim(weight->type.rank() > 1 ? -2 : 0);
  return integerSums(build, node.input(0), zeroPoint(node, build, 2, -2), terms,
                     [&](Value* x) { return build.matMul(x, weight); });
}

// Square kernels that move in steps of 1 are the ones that runtimes convolve by transforms, which round.
bool invitesTransforms(const Ints& kernel, const Window& window) {
  const Ints ones(kernel.size(), 1);
  return kernel.size() > 1 && kernel.back() > 1 && kernel.back() == kernel[kernel.size() - 2] &&
         window.strides == ones && window.dilations == ones;
}

// The same convolution, with a zero weight before and after each row of the kernel.
Value* withWiderKernel(Builder& build, Value* codes, Value* zero, Window& window) {
  const int64_t last = codes->type.rank() - 1;
  Value* zeros = build.cast(perAxis(build, codes, nullptr, zero, 0).zero, codes->type.element);
  Value* edge = build.expand(zeros, {build.shapeOf(codes, 0, last), 1});
  if (!window.same) {
    window.pads[window.axes() - 1] += 1;
    window.pads.back() += 1;
  }
  return build.concat({edge, codes, edge}, last);
}

Value* importConvInteger(OnnxNode& node, Builder& build) {
  Value* codes = node.input(1);
  const Ints dims = codes->type.staticDims();
  require(dims.size() > 2, "the weight has no spatial axis");
  const Ints kernel(dims.begin() + 2, dims.end());
  require(node.ints("kernel_shape", kernel) == kernel, "kernel_shape is not that of the weight");
  Window window = readWindow(node, node.input(0), kernel);
  if (!standsForFloats(node.input(0)) && invitesTransforms(kernel, window)) {
    codes = withWiderKernel(build, codes, node.optionalInput(3), window);
  }
  Value* weight = centered(build, codes, node.optionalInput(3), 0);
  return integerSums(build, node.input(0), zeroPoint(node, build, 2, 1), product(std::span(dims).subspan(1)),
                     [&](Value* x) { return build.conv(x, weight, nullptr, window, node.integer("group", 1)); });
}

Value* importQLinearMatMul(OnnxNode& node, Builder& build) {
  Value* sums = build.matMul(centered(build, node.input(0), node.input(2), -2),
                             centered(build, node.input(3), node.input(5), -1));
  Value* scale = build.mul(alongAxis(build, node.input(1), sums, -2), alongAxis(build, node.input(4), sums, -1));
  return requantized(node, build, sums, scale, 6);
}

Value* importQLinearConv(OnnxNode& node, Builder& build) {
  const bool channelsLast = node.flag("channels_last");
  Value* x = centered(build, node.input(0), node.input(2), 1);
  if (channelsLast) x = build.moveAxis(x, x->type.rank() - 1, 1);
  Value* bias = node.hasInput(8) ? build.cast(node.input(8), Element::F32) : nullptr;
  Value* sums = convolve(node, build, x, centered(build, node.input(3), node.input(5), 0), bias);
  Value* scale = build.mul(asScalar(build, node.input(1), Element::F32), alongAxis(build, node.input(4), sums, 1));
  Value* result = requantized(node, build, sums, scale, 6);
  return channelsLast ? build.moveAxis(result, 1, result->type.rank() - 1) : result;
}

}  // namespace

Value* dequantizedInput(OnnxNode& node, Builder& build, size_t first) {
  Value* codes = node.input(first);
  return dequantize(build, codes, perAxis(build, codes, node.input(first + 1), node.optionalInput(first + 2), 1));
}

Value* quantizedOutput(OnnxNode& node, Builder& build, Value* x, size_t first, Element fallback) {
  Value* zero = node.optionalInput(first + 1);
  return quantize(build, x, perAxis(build, x, node.input(first), zero, 1),
                  zero != nullptr ? zero->type.element : fallback);
}

Value* centered(Builder& build, Value* codes, Value* zero, int64_t axis) {
  return dequantize(build, codes, perAxis(build, codes, nullptr, zero, axis));
}

Value* requantized(OnnxNode& node, Builder& build, Value* sums, Value* scale, size_t first) {
  // One factor, as in integer kernels, so that ties round alike.
  Value* scaled = build.mul(sums, build.div(scale, asScalar(build, node.input(first), Element::F32)));
  Value* zero = node.input(first + 1);
  return quantize(build, scaled, perAxis(build, scaled, nullptr, zero, 1), zero->type.element);
}

OpRows quantizedOps() {
  return {
      {"QuantizeLinear", importQuantizeLinear, Since{10}},
      {"DequantizeLinear", importDequantizeLinear, Since{10}},
      {"DynamicQuantizeLinear", importDynamicQuantizeLinear, Since{11}},
      {"MatMulInteger", importMatMulInteger, Since{10}},
      {"ConvInteger", importConvInteger, Since{10}},
      {"QLinearMatMul", importQLinearMatMul, Since{10}, "Integer codes only."},
      {"QLinearConv", importQLinearConv, Since{10}},
      {"com.microsoft.QuantizeLinear", importQuantizeLinear},
      {"com.microsoft.DequantizeLinear", importDequantizeLinear},
      {"com.microsoft.QLinearConv", importQLinearConv},
  };
}

}  // namespace tomnn::onnx
