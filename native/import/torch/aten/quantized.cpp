// Quantised tensors, fake quantisation, and the explicit codes of an exported program.
#include "ops/builders/quantized.hpp"

#include <cmath>

#include <algorithm>
#include "import/torch/aten/table.hpp"
#include "ops/builders/activations.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::torch {
namespace {

using compose::Quantization;

Quantization quantizationOf(Builder& build, const Grid& grid) {
  return {build.scalar(Element::F32, grid.scale), build.scalar(Element::F32, grid.zero)};
}

Value* codesIn(Builder& build, Value* x, const Quantization& quantization, int64_t low, int64_t high, Element to) {
  require(low <= high && !isFloat(to) && to != Element::Bool, "the codes must be a range of integers");
  return build.apply(op::Quantize, {x, quantization.scale, quantization.zero},
                     {{attr::to, std::string(nameOf(to))}, {attr::lowestCode, low}, {attr::highestCode, high}});
}

Grid gridOf(AtenCall& call) {
  const Object x = call.at(0);
  if (!x.is(Kind::Tensor)) failKind(x, "a tensor");
  if (!x.cell->grid) AtenCall::refuse("a tensor whose scale is not known at conversion time");
  return *x.cell->grid;
}

// A number, or a constant of one element.
float knownNumber(AtenCall& call, size_t index) {
  return AtenCall::realOf(Object::ofNumber(compose::toScalar(call.tensors.build, call.tensor(index))), {});
}

Grid gridAt(AtenCall& call, size_t index, Element codes) {
  return {knownNumber(call, index), truncateToInteger(knownNumber(call, index + 1)), codes};
}

Object importQuantizeTensor(AtenCall& call, Builder& /*build*/) {
  constexpr int64_t kSigned = 12;
  constexpr int64_t kUnsigned = 13;
  const int64_t dtype = call.integer(3);
  if (dtype != kSigned && dtype != kUnsigned) AtenCall::refuse("a type other than qint8 and quint8");
  return onGrid(call, call.tensor(0), gridAt(call, 1, dtype == kSigned ? Element::I8 : Element::U8));
}

Object importDequantizeTensor(AtenCall& call, Builder& /*build*/) { return call.result(call.tensor(0)); }

Object importGridFact(AtenCall& call, Builder& build) {
  const Grid grid = gridOf(call);
  if (call.name != "int_repr") return call.name == "q_scale" ? Object::ofFloat(grid.scale) : Object::ofInt(grid.zero);
  return call.result(compose::quantize(build, call.tensor(0), quantizationOf(build, grid), grid.codes));
}

// The op on floats, with the result's scale and zero point after its arguments.
Object importRequantized(AtenCall& call, Builder& build) {
  std::string_view name = call.name.substr(call.name.rfind(':') + 1);
  const bool rectifies = name.ends_with("_relu") && name != "leaky_relu";
  if (rectifies) name.remove_suffix(5);
  require(call.size() > 2, "the result's scale is missing");
  Objects arguments = call.leading(call.size() - 2);
  const Object first =
      arguments[0].isSequence() && !itemsOf(arguments[0]).empty() ? itemsOf(arguments[0])[0] : arguments[0];
  // As plain floats, whose result is not rounded to the operand's scale.
  const auto plain = [&](const Object& x) { return x.is(Kind::Tensor) ? call.result(call.tensors.read(x)) : x; };
  Objects parts = arguments[0].isSequence() ? itemsOf(arguments[0]) : Objects{};
  std::ranges::transform(parts, parts.begin(), plain);
  arguments[0] = parts.empty() ? plain(arguments[0]) : call.heap.make(Kind::List, parts);
  if (name == "leaky_relu") arguments.resize(2);
  if (name.starts_with("batch_norm") && arguments.size() == 6) {
    name = "batch_norm";
    arguments.insert(arguments.end() - 1, {Object::ofBool(false), Object::ofFloat(0)});
  }
  if (name == "instance_norm" && arguments.size() == 4)
    arguments.insert(arguments.end() - 1, {Object::none(), Object::none(), Object::ofBool(true), Object::ofFloat(0)});
  const bool isPacked = name == "linear" || name.starts_with("conv");
  Value* y = call.tensors.read(isPacked ? applyPacked(call, call.at(0)) : call.apply(name, arguments));
  if (isPacked && arguments.size() != 2) AtenCall::refuse("the overload of PyTorch 1.5");
  const Element codes = first.is(Kind::Tensor) && first.cell->grid ? first.cell->grid->codes : Element::U8;
  return onGrid(call, rectifies ? build.unary(op::Relu, y) : y, gridAt(call, call.size() - 2, codes));
}

// The scale and the zero point move with the number, as far as the codes' range lets them.
Object importScalarArithmetic(AtenCall& call, Builder& build) {
  Grid grid = gridOf(call);
  const float number = knownNumber(call, 1);
  const int64_t low = grid.codes == Element::I8 ? -128 : 0;
  if (call.name.ends_with("mul_scalar")) {
    if (number == 0) AtenCall::refuse("a factor of 0");
    grid = {grid.scale * std::abs(number), number > 0 ? grid.zero : 2 * low + 255 - grid.zero, grid.codes};
    return onGrid(call, build.mul(call.tensor(0), number), grid);
  }
  const float steps = std::nearbyint(number / grid.scale);
  Value* y = build.add(call.tensor(0), steps * grid.scale);
  const float zero = static_cast<float>(grid.zero - low) - steps;
  grid.scale *= std::max({255 - zero, zero, 255.0F}) / 255;
  grid.zero = low + truncateToInteger(std::clamp(zero, 0.0F, 255.0F));
  return onGrid(call, y, grid);
}

// Spreads the range of x over these axes, widened to include 0, over the codes.
Quantization fitted(Builder& build, Value* x, const Ints& axes, int64_t low, int64_t high, float leastScale,
                    bool isSymmetric) {
  Value* least = build.min(build.reduce(op::ReduceMin, x, axes, true), 0);
  Value* most = build.max(build.reduce(op::ReduceMax, x, axes, true), 0);
  Value* range = isSymmetric ? build.mul(build.max(most, build.unary(op::Neg, least)), 2) : build.sub(most, least);
  Value* scale = build.max(build.div(range, high - low), leastScale);
  if (isSymmetric) return {scale, build.fill({build.shapeOf(scale)}, Element::F32, (low + high + 1) / 2)};
  return {scale, build.clamp(build.sub(low, build.unary(op::Round, build.div(least, scale))), low, high)};
}

// Those that are computed as the model runs have no int8 kernel to gain, so they stay floats.
Value* roundTrip(Builder& build, Value* x, const Quantization& quantization, int64_t low, int64_t high) {
  const bool isKnown = quantization.scale->constant() && quantization.zero->constant();
  const Element codes = low >= 0 && high <= 255 ? Element::U8 : Element::I8;
  if (isKnown && (codes == Element::U8 || (low >= -128 && high <= 127)))
    return compose::dequantize(build, codesIn(build, x, quantization, low, high, codes), quantization);
  Value* steps = build.add(build.unary(op::Round, build.div(x, quantization.scale)), quantization.zero);
  return build.mul(build.sub(build.clamp(steps, low, high), quantization.zero), quantization.scale);
}

// (x, packed weights, uses 7 bits)
Value* importDynamicLinear(AtenCall& call, Builder& build) {
  Value* x = call.tensor(0);
  const int64_t high = call.flag(2) ? 127 : 255;
  if (!call.name.ends_with("fp16"))
    x = roundTrip(build, x, fitted(build, x, compose::axisRange(0, x->type.rank()), 0, high, 6.1e-5F, false), 0, high);
  Value* y = call.tensors.read(applyPacked(call, call.result(x)));
  return call.name.find("relu") != std::string_view::npos ? build.unary(op::Relu, y) : y;
}

// These are (x, scale, zero point[, axis], lowest code, highest code, ...). Returns where the codes' range is.
size_t readQuantization(AtenCall& call, Builder& build, Quantization& quantization) {
  const bool hasAxis = call.name.find("per_channel") != std::string_view::npos && !call.name.ends_with("group");
  Value* x = call.tensor(0);
  if (call.name.ends_with("group")) {
    require(x->type.rank() == 2, "groups are those of a matrix");
    quantization = compose::perBlock(build, x, call.floats(1), call.optionalTensor(2), 1, call.integer(6));
  } else {
    quantization = compose::perAxis(build, x, call.tensor(1), call.optionalTensor(2), hasAxis ? call.integer(3) : 0);
  }
  return hasAxis ? 4 : 3;
}

Object importFakeQuantize(AtenCall& call, Builder& build) {
  Quantization quantization{};
  size_t range = readQuantization(call, build, quantization);
  if (call.name.ends_with("tensor_qparams") && knownNumber(call, range++) == 0)
    return call.ignoreFrom(0), call.firstOf(call.at(0), 2);
  const Object y =
      call.result(roundTrip(build, call.tensor(0), quantization, call.integer(range), call.integer(range + 1)));
  return call.name.find("cachemask") == std::string_view::npos ? y : call.firstOf(y, 2);
}

// What a FakeQuantize module becomes: (x, observes, quantises, two bounds, scale, zero point, momentum, lowest code,
// highest code, axis, per channel, symmetric).
Value* importObserver(AtenCall& call, Builder& build) {
  call.ignoreFrom(0);
  if (knownNumber(call, 1) != 0) {
    fail(Code::UnsupportedAttribute, "the model's observers still change its scales at each call",
         "Call model.apply(torch.ao.quantization.disable_observer) before saving it.");
  }
  Value* x = call.tensor(0);
  if (knownNumber(call, 2) == 0) return x;
  return roundTrip(build, x, compose::perAxis(build, x, call.tensor(5), call.tensor(6), call.integer(10)),
                   call.integer(8), call.integer(9));
}

int bitsFor(int64_t low, int64_t high, Element codes) {
  const int bits = low >= (isSigned(codes) ? -8 : 0) && high <= (isSigned(codes) ? 7 : 15) ? 4 : 0;
  return sizeOf(codes) == 1 ? bits : 0;
}

Value* importCodes(AtenCall& call, Builder& build) {
  Quantization quantization{};
  const size_t range = readQuantization(call, build, quantization);
  const auto [low, high] = std::pair(call.integer(range), call.integer(range + 1));
  const Element codes = AtenCall::elementOf(call.at(range + 2), Element::I8);
  call.keyword("out_dtype");
  call.ignoreFrom(range + 3);
  if (call.name.find("dequantize") == std::string_view::npos)
    return codesIn(build, call.tensor(0), quantization, low, high, codes);
  return compose::dequantize(build, call.tensor(0), quantization, bitsFor(low, high, call.tensor(0)->type.element));
}

// (x, lowest code, highest code, least scale, dtype), or (x, dtype) for each token.
Object importChooseGrid(AtenCall& call, Builder& build) {
  call.ignoreFrom(1);
  Value* x = call.tensor(0);
  const bool isPerToken = call.name.ends_with("asymmetric");
  const Quantization chosen = isPerToken
                                  ? fitted(build, x, {-1}, -128, 127, std::numeric_limits<float>::epsilon(), false)
                                  : fitted(build, build.reshape(x, {-1}), {0}, call.integer(1), call.integer(2),
                                           call.real(3), call.name.ends_with("symmetric"));
  return call.tuple({chosen.scale, build.cast(chosen.zero, Element::I64)});
}

}  // namespace

Object onGrid(AtenCall& call, Value* x, const Grid& grid) {
  Builder& build = call.tensors.build;
  require(grid.scale > 0, "a scale must be positive");
  const Quantization quantization = quantizationOf(build, grid);
  const Object tensor =
      call.result(compose::dequantize(build, compose::quantize(build, x, quantization, grid.codes), quantization));
  tensor.cell->grid = grid;
  return tensor;
}

Object keepQuantized(AtenCall& call, Value* result) {
  const Object x =
      call.peek(0).isSequence() && !call.peek(0).cell->items.empty() ? call.peek(0).cell->items[0] : call.peek(0);
  if (!x.is(Kind::Tensor) || !x.cell->grid || !isFloat(result->type.element)) return {};
  Grid grid = *x.cell->grid;
  const int64_t low = grid.codes == Element::I8 ? -128 : 0;
  if (call.name == "tanh") grid = {2.0F / 256, low + 128, grid.codes};
  if (call.name == "sigmoid" || call.name == "hardsigmoid") grid = {1.0F / 256, low, grid.codes};
  return onGrid(call, result, grid);
}

OpRows quantizedOps() {
  return {
      {"quantize_per_tensor", importQuantizeTensor},
      {"dequantize", importDequantizeTensor},
      {"q_scale q_zero_point int_repr", importGridFact},
      {"quantized::conv1d quantized::conv2d quantized::conv3d quantized::conv1d_relu quantized::conv2d_relu "
       "quantized::conv3d_relu quantized::conv_transpose1d quantized::conv_transpose2d quantized::linear "
       "quantized::linear_relu quantized::add quantized::add_relu quantized::mul quantized::matmul quantized::cat "
       "quantized::hardswish quantized::leaky_relu quantized::sigmoid quantized::softmax quantized::layer_norm "
       "quantized::group_norm quantized::instance_norm quantized::batch_norm2d quantized::batch_norm2d_relu",
       importRequantized},
      {"quantized::add_scalar quantized::mul_scalar", importScalarArithmetic},
      {"quantized::relu6", compose::relu6},
      {"quantized::linear_dynamic quantized::linear_relu_dynamic quantized::linear_dynamic_fp16", importDynamicLinear},
      {"fake_quantize_per_tensor_affine fake_quantize_per_channel_affine fake_quantize_per_tensor_affine_cachemask "
       "fake_quantize_per_channel_affine_cachemask _fake_quantize_per_tensor_affine_cachemask_tensor_qparams",
       importFakeQuantize},
      {"fused_moving_avg_obs_fake_quant", importObserver, "With the observer off."},
      {"quantized_decomposed::quantize_per_tensor quantized_decomposed::dequantize_per_tensor "
       "quantized_decomposed::quantize_per_channel quantized_decomposed::dequantize_per_channel "
       "quantized_decomposed::quantize_per_token quantized_decomposed::dequantize_per_token "
       "quantized_decomposed::dequantize_per_channel_group",
       importCodes},
      {"quantized_decomposed::choose_qparams quantized_decomposed::choose_qparams_symmetric "
       "quantized_decomposed::choose_qparams_per_token_asymmetric",
       importChooseGrid},
  };
}

}  // namespace tomnn::torch
