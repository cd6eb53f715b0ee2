// Quantised weights, and the rounding that quantisation-aware training leaves behind.
#include <cmath>
#include "import/tensorflow/table.hpp"
#include "ops/builders/quantized.hpp"
#include "ops/builders/shapes.hpp"

namespace tomnn::tensorflow {
namespace {

Value* roundHalfUp(Builder& build, Value* x) { return build.unary(op::Floor, build.add(x, 0.5F)); }

Value* importFakeQuant(TfNode& node, Builder& build) {
  const bool hasInputs = !node.op().ends_with("Args");
  Value* low = hasInputs ? node.input(1) : build.scalar(Element::F32, node.real("min", -6));
  Value* high = hasInputs ? node.input(2) : build.scalar(Element::F32, node.real("max", 6));
  const int64_t bits = node.integer("num_bits", 8);
  if (bits < 2 || bits > 16) node.refuse("num_bits");
  const int64_t first = node.flag("narrow_range") ? 1 : 0;
  const int64_t steps = (int64_t{1} << bits) - 1 - first;
  // The range is nudged so that zero is one of its steps. One of no width gives zeros.
  Value* width = build.sub(high, low);
  Value* scale = build.div(width, steps);
  Value* inverse = build.select(build.notEqual(width, 0), build.div(steps, width), 0);
  Value* zero = build.sub(
      roundHalfUp(build, build.clamp(build.sub(first, build.mul(low, inverse)), first, first + steps)), first);
  Value* lowest = build.mul(build.unary(op::Neg, zero), scale);
  Value* clamped = build.clamp(node.input(0), lowest, build.mul(build.sub(steps, zero), scale));
  return build.mul(roundHalfUp(build, build.sub(build.mul(build.sub(clamped, lowest), inverse), zero)), scale);
}

Value* importDequantize(TfNode& node, Builder& build) {
  const std::string mode = node.text("mode", "MIN_COMBINED");
  if (mode != "MIN_COMBINED" && mode != "MIN_FIRST") node.refuse("mode");
  if (node.integer("axis", -1) != -1) node.refuse("axis");
  node.ignore({"narrow_range"});
  Value* codes = node.input(0);
  if (codes->type.element != Element::U8) fail(Code::UnsupportedType, "only quint8 can be dequantised");
  const float low = node.floatInput(1);
  const float scale = (node.floatInput(2) - low) / 255;
  if (scale == 0) return build.fill({build.shapeOf(codes)}, Element::F32, low);
  const float zero = mode == "MIN_FIRST" ? std::round(-low / scale) : -low / scale;
  return compose::dequantize(build, codes, {build.scalar(Element::F32, scale), build.scalar(Element::F32, zero)});
}

// The step is the least with which the codes reach both ends of the range.
Value* importRoundTrip(TfNode& node, Builder& build) {
  const std::string_view op = node.op();
  Value* x = node.input(0);
  const int64_t bits = op.ends_with("V3") ? node.intInput(3) : node.integer("num_bits", 8);
  require(bits >= 2 && bits <= 24, "quantising to ", bits, " bits is not possible in floats");
  const bool isSigned = node.flag("signed_input", true);
  const int64_t highest = (int64_t{1} << (isSigned ? bits - 1 : bits)) - 1;
  const int64_t lowest = (node.flag("narrow_range") && isSigned ? 1 : 0) - (isSigned ? highest + 1 : 0);
  const int64_t axis = node.integer("axis", -1);
  const bool hasRange = node.flag("range_given", op.ends_with("V3"));
  const auto end = [&](size_t index, const OpDef& extreme) {
    if (hasRange) return compose::alongAxis(build, node.input(index), x, axis);
    Ints axes = compose::axisRange(0, x->type.rank());
    std::erase(axes, axis);
    return build.reduce(extreme, x, axes, true);
  };
  Value* low = end(1, op::ReduceMin);
  Value* step = build.div(end(2, op::ReduceMax), highest);
  if (lowest != 0) step = build.max(step, build.div(low, lowest));
  const std::string rounding = node.text("round_mode", "HALF_TO_EVEN");
  if (rounding != "HALF_TO_EVEN" && rounding != "HALF_UP") node.refuse("round_mode");
  if (hasRange && !isSigned) x = build.max(x, low);
  Value* steps = build.div(x, build.select(build.greater(step, 0), step, 1));
  if (hasRange) steps = isSigned ? build.clamp(steps, lowest, highest) : build.min(steps, highest);
  return build.mul(rounding == "HALF_UP" ? roundHalfUp(build, steps) : build.unary(op::Round, steps), step);
}

}  // namespace

OpRows quantizationOps() {
  return {
      {"FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel", importFakeQuant},
      {"Dequantize", importDequantize, "Of quint8 with one constant range, in the modes MIN_COMBINED and MIN_FIRST."},
      {"QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4", importRoundTrip},
  };
}

}  // namespace tomnn::tensorflow
