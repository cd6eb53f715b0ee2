#include <cmath>
#include <numeric>

#include "import/onnx/table.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/expansions/resize.hpp"
#include "support/limits.hpp"

namespace tomnn::onnx {
namespace {

using Spellings = std::initializer_list<std::pair<std::string_view, std::string_view>>;

// Our name for the attribute's value. The first is the default.
std::string translated(OnnxNode& node, std::string_view attribute, Spellings spellings) {
  const std::string given = node.text(attribute, spellings.begin()->first);
  for (const auto& [theirs, ours] : spellings) {
    if (theirs == given) return std::string(ours);
  }
  node.refuse(attribute);
}

// Where the input's rank is unknown, a target for all of its axes tells it.
Value* rankedInput(OnnxNode& node, Builder& build, const Value* target) {
  const std::optional<int64_t> count = target->type.count();
  if (node.has("axes") || !count || *count > limits::kRank) return node.input(0);
  return assumeRank(build, node.input(0), *count);
}

Resampling allAxesOf(OnnxNode& node, const Value* x) {
  Resampling resampling{Ints(x->type.rank())};
  std::iota(resampling.axes.begin(), resampling.axes.end(), 0);
  resampling.mode = translated(
      node, "mode", {{"nearest", "nearest"}, {"linear", "linear"}, {"bilinear", "linear"}, {"cubic", "cubic"}});
  return resampling;
}

// Interpolated integers are rounded, and saturate.
Value* resize(Builder& build, Values operands, const Resampling& resampling) {
  const Element element = operands[0]->type.element;
  const bool viaFloats = !isFloat(element) && (resampling.mode != "nearest" || sizeOf(element) == 1);
  if (viaFloats) operands[0] = build.cast(operands[0], Element::F32);
  Value* result = build.apply(op::Resize, operands, resampling.attributes());
  // Leaving out the axes that stay keeps their sizes known.
  const Ints entries = changingEntries(operands[0]->type, operands[1], resampling);
  if (entries.size() < resampling.axes.size())
    result = resizeEntries(build, operands[0], operands[1], resampling, entries);
  if (!viaFloats) return result;
  if (resampling.mode != "nearest") {
    result = build.unary(op::Round, result);
    if (element == Element::U8) result = build.clamp(result, 0, 255);
    if (element == Element::I8) result = build.clamp(result, -128, 127);
  }
  return build.cast(result, element);
}

// Up to opset 10 there are only scales.
Value* rescale(OnnxNode& node, Builder& build, Value* scales) {
  Value* x = rankedInput(node, build, scales);
  Resampling resampling = allAxesOf(node, x);
  if (node.opType() == "Resize") resampling.rounding = "byScale";
  return resize(build, {x, scales}, resampling);
}

Value* importUpsample(OnnxNode& node, Builder& build) {
  if (node.opset() >= 9) return rescale(node, build, node.input(1));
  const Floats scales =
      node.opset() >= 7 ? node.floats("scales") : Floats{1, 1, node.real("height_scale"), node.real("width_scale")};
  return rescale(node, build, build.floats({std::ssize(scales)}, scales));
}

// An empty tensor stands for an absent one.
Value* filledInput(OnnxNode& node, size_t index) {
  Value* value = node.optionalInput(index);
  return value && value->type.count() != 0 ? value : nullptr;
}

// One scale for all the axes: the smallest or the largest that one of the sizes asks for.
Value* commonScales(Builder& build, Value* x, Value* sizes, const Ints& axes, const OpDef& choice) {
  Value* current = build.cast(build.gather(build.shapeOf(x), build.ints(axes), 0), Element::F32);
  Value* scales = build.div(build.cast(sizes, Element::F32), current);
  return build.expand(build.reduce(choice, scales, {0}, true), {std::ssize(axes)});
}

bool givesWholeSizes(const Type& x, const Value& scales, const Ints& axes) {
  const Floats known = scales.constant() ? toFloats(*scales.constant()) : Floats{};
  if (known.size() != axes.size()) return false;
  for (size_t i = 0; i < axes.size(); ++i) {
    const Dim& size = x.dim(axes[i]);
    const float scaled = size.isStatic() ? known[i] * static_cast<float>(size.value()) : known[i];
    if (scaled != std::floor(scaled)) return false;
  }
  return true;
}

Resampling readResampling(OnnxNode& node, const Value* x) {
  Resampling resampling = allAxesOf(node, x);
  const int64_t rank = std::ssize(resampling.axes);
  resampling.axes = node.ints("axes", resampling.axes);
  for (int64_t& axis : resampling.axes) axis = checkedAxis(axis, rank);
  resampling.coordinates = translated(node, "coordinate_transformation_mode",
                                      {{"half_pixel", "halfPixel"},
                                       {"half_pixel_symmetric", "centred"},
                                       {"pytorch_half_pixel", "halfPixelOr0"},
                                       {"tf_half_pixel_for_nn", "pixelCentre"},
                                       {"align_corners", "alignCorners"},
                                       {"asymmetric", "asymmetric"},
                                       {"tf_crop_and_resize", "crop"}});
  resampling.rounding = translated(
      node, "nearest_mode",
      {{"round_prefer_floor", "halfDown"}, {"round_prefer_ceil", "halfUp"}, {"floor", "floor"}, {"ceil", "ceil"}});
  resampling.cubicA = node.real("cubic_coeff_a", -0.75F);
  resampling.outside = node.real("extrapolation_value", 0);
  resampling.excludeOutside = node.flag("exclude_outside");
  resampling.antialias = node.flag("antialias");
  return resampling;
}

Value* importResize(OnnxNode& node, Builder& build) {
  if (node.opset() < 11) return importUpsample(node, build);
  Value* sizes = filledInput(node, 3);
  Value* target = sizes ? sizes : filledInput(node, 2);
  require(target != nullptr, "there are neither scales nor sizes");
  Value* x = rankedInput(node, build, target);
  Resampling resampling = readResampling(node, x);
  const std::string fit = translated(node, "keep_aspect_ratio_policy",
                                     {{"stretch", "each"}, {"not_larger", "least"}, {"not_smaller", "most"}});
  if (sizes && fit != "each") {
    target = commonScales(build, x, sizes, resampling.axes, fit == "least" ? op::ReduceMin : op::ReduceMax);
    resampling.roundSizes = true;
  }
  const bool crops = resampling.coordinates == "crop";
  // Opset 19 defines the resized length as a fraction. The runtimes of earlier models round it down.
  if ((crops || resampling.coordinates == "alignCorners") && !sizes && node.opset() >= 19 &&
      !givesWholeSizes(x->type, *target, resampling.axes)) {
    resampling.fractionalSizes = true;
    build.remark(Severity::Warning, Code::RuntimeLimit,
                 "where a size times its scale is a fraction, the corners are aligned to that fraction, as in ONNX's "
                 "reference; ONNX Runtime and PyTorch round it down",
                 "Give the Resize sizes in place of scales.");
  }
  if (resampling.mode == "nearest" && resampling.coordinates == "centred" &&
      (sizes || !givesWholeSizes(x->type, *target, resampling.axes))) {
    build.remark(Severity::Warning, Code::RuntimeLimit,
                 "half_pixel_symmetric positions are computed in 32-bit floats, so one on the boundary of two elements "
                 "may pick the other");
  }
  Values operands{x, target};
  if (crops) operands.push_back(node.input(1));
  return resize(build, operands, resampling);
}

}  // namespace

OpRows resizeOps() {
  return {
      {"Resize", importResize, Since{10}},
      {"Upsample", importUpsample},
  };
}

}  // namespace tomnn::onnx
