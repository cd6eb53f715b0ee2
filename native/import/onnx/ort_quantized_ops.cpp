// What ONNX Runtime's quantiser and optimiser make of 8-bit models.
#include <numeric>

#include "import/onnx/fused_ops.hpp"
#include "import/onnx/table.hpp"

namespace tomnn::onnx {
namespace {

using namespace compose;

Value* likeInput(OnnxNode& node, Builder& build, Value* x, size_t first) {
  return quantizedOutput(node, build, x, first, node.input(0)->type.element);
}

template <const OpDef& operation>
Value* importQLinearBinary(OnnxNode& node, Builder& build) {
  return likeInput(node, build,
                   build.binary(operation, dequantizedInput(node, build, 0), dequantizedInput(node, build, 3)), 6);
}

Value* importQLinearSigmoid(OnnxNode& node, Builder& build) {
  return likeInput(node, build, build.unary(op::Sigmoid, dequantizedInput(node, build, 0)), 3);
}

Value* importQLinearLeakyRelu(OnnxNode& node, Builder& build) {
  Value* x = dequantizedInput(node, build, 0);
  return likeInput(node, build, build.apply(op::LeakyRelu, {x}, {{attr::alpha, node.real("alpha", 0.01F)}}), 3);
}

Value* importQLinearSoftmax(OnnxNode& node, Builder& build) {
  Value* x = dequantizedInput(node, build, 0);
  const int64_t axis = checkedAxis(node.integer("axis", -1), x->type.rank());
  if (node.integer("opset") >= 13) return likeInput(node, build, build.softmax(x, axis), 3);
  Value* rows = build.softmax(build.reshape(x, {build.shapeOf(x, 0, axis), -1}), axis);
  return likeInput(node, build, build.reshape(rows, {build.shapeOf(x)}), 3);
}

Value* importQLinearConcat(OnnxNode& node, Builder& build) {
  Values parts;
  for (size_t first = 2; first < node.inputCount(); first += 3) parts.push_back(dequantizedInput(node, build, first));
  const Element element = node.input(2)->type.element;
  return quantizedOutput(node, build, build.concat(parts, node.integer("axis")), 0, element);
}

Value* importQLinearWhere(OnnxNode& node, Builder& build) {
  Value* chosen = build.select(node.input(0), dequantizedInput(node, build, 1), dequantizedInput(node, build, 4));
  return quantizedOutput(node, build, chosen, 7, node.input(1)->type.element);
}

Value* importQLinearGlobalAveragePool(OnnxNode& node, Builder& build) {
  Value* x = dequantizedInput(node, build, 0);
  require(x->type.rank() > 2, "the input has no spatial axis");
  Ints axes(x->type.rank() - 2);
  std::iota(axes.begin(), axes.end(), node.flag("channels_last") ? 1 : 2);
  return likeInput(node, build, build.reduce(op::ReduceMean, x, axes, true), 3);
}

Value* importQLinearAveragePool(OnnxNode& node, Builder& build) {
  Value* x = dequantizedInput(node, build, 0);
  if (!node.flag("channels_last")) return likeInput(node, build, averagePoolOf(node, build, x), 3);
  const int64_t last = x->type.rank() - 1;
  return likeInput(node, build, build.moveAxis(averagePoolOf(node, build, build.moveAxis(x, last, 1)), 1, last), 3);
}

Value* importQGemm(OnnxNode& node, Builder& build) {
  Value* a = centered(build, node.input(0), node.optionalInput(2), 0);
  const bool transposed = node.flag("transB");
  Value* b = centered(build, node.input(3), node.optionalInput(5), transposed ? 0 : 1);
  Value* sums =
      build.matMul(node.flag("transA") ? build.transpose(a, {1, 0}) : a, transposed ? build.transpose(b, {1, 0}) : b);
  if (node.hasInput(6)) sums = build.add(sums, build.cast(node.input(6), Element::F32));
  Value* scale = build.mul(build.mul(asScalar(build, node.input(1), Element::F32), node.real("alpha", 1)),
                           alongAxis(build, node.input(4), sums, 1));
  return node.hasInput(7) ? requantized(node, build, sums, scale, 7) : build.mul(sums, scale);
}

// Scaling comes last, so that the sums are of integers and round as the source's do. `bZero` may be null.
Value* scaledProduct(Builder& build, Value* a, Value* aScale, Value* b, Value* bScale, Value* bZero) {
  Value* sums = build.matMul(a, centered(build, b, bZero, -1));
  return build.mul(sums, build.mul(alongAxis(build, aScale, sums, -1), alongAxis(build, bScale, sums, -1)));
}

Value* importMatMulIntegerToFloat(OnnxNode& node, Builder& build) {
  Value* a = centered(build, node.input(0), node.optionalInput(4), -1);
  Value* product = scaledProduct(build, a, node.input(2), node.input(1), node.input(3), node.optionalInput(5));
  return plus(build, product, node.optionalInput(6));
}

Value* importDynamicQuantizeMatMul(OnnxNode& node, Builder& build) {
  const Quantization fitted = fitToBytes(build, node.input(0));
  Value* a = centered(build, quantize(build, node.input(0), fitted, Element::U8), fitted.zero, -1);
  Value* product = scaledProduct(build, a, fitted.scale, node.input(1), node.input(2), node.optionalInput(3));
  return plus(build, product, node.optionalInput(4));
}

Values importDynamicQuantizeLstm(OnnxNode& node, Builder& build) {
  // The codes are [directions, inputs, gates], and a scale serves a direction, or one of its gates.
  const auto weight = [&](size_t index, size_t first) {
    const auto spread = [&](Value* x) { return build.reshape(x, {build.dim(node.input(index), 0), 1, -1}); };
    Value* codes = node.input(index);
    Value* real =
        dequantize(build, codes, perAxis(build, codes, spread(node.input(first)), spread(node.input(first + 1)), -1));
    return build.transpose(real, {0, 2, 1});
  };
  build.remark(Severity::Warning, Code::RuntimeLimit,
               "this LSTM's inputs and states stay floats, so its results lack the noise of quantising them");
  return lstmWith(node, build, weight(1, 8), weight(2, 10));
}

}  // namespace

OpRows ortQuantizedOps() {
  return {
      {"com.microsoft.QLinearAdd", importQLinearBinary<op::Add>},
      {"com.microsoft.QLinearMul", importQLinearBinary<op::Mul>},
      {"com.microsoft.QLinearSigmoid", importQLinearSigmoid},
      {"com.microsoft.QLinearLeakyRelu", importQLinearLeakyRelu},
      {"com.microsoft.QLinearSoftmax", importQLinearSoftmax},
      {"com.microsoft.QLinearConcat", importQLinearConcat},
      {"com.microsoft.QLinearWhere", importQLinearWhere},
      {"com.microsoft.QLinearGlobalAveragePool", importQLinearGlobalAveragePool},
      {"com.microsoft.QLinearAveragePool", importQLinearAveragePool},
      {"com.microsoft.QGemm", importQGemm},
      {"com.microsoft.MatMulIntegerToFloat", importMatMulIntegerToFloat},
      {"com.microsoft.DynamicQuantizeMatMul", importDynamicQuantizeMatMul},
      {"com.microsoft.DynamicQuantizeLSTM", importDynamicQuantizeLstm, "Inputs and states are not quantised."},
  };
}

}  // namespace tomnn::onnx
