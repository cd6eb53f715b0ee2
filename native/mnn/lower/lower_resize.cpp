// Resize(x, target)  ->  mnn.Interp(x[, target])
// The runtime resizes the last two of four axes; resizing is separable, so other axes are split off or moved there.
// Its linear kernel is exact. Its cubic one has a fixed coefficient and misplaces positions below 0. Its nearest ones
// round in two ways and break ties by another float formula, so they are used only where a simulation shows that they
// pick the right elements. All else is expanded.
#include "ops/expansions/resize.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "mnn/ops/ops.hpp"
#include "mnn/target/target.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

enum ResizeType : uint8_t { kFloor = 1, kLinear = 2, kCubic = 3, kRound = 4 };

struct Kernel {
  ResizeType type;
  std::string_view transform;
  // The first row and column are repeated, and what they add is cut off, so that no position is below 0.
  bool needsMargin = false;
};

// How many positions are simulated when the size is open, and at most.
constexpr int64_t kOpenPositions = 1 << 14;
constexpr int64_t kMostPositions = 1 << 22;

// What is known of one of the two axes; 0 stands for an open number.
struct Axis {
  float from = 0;
  float to = 0;
  float scale = 0;

  bool hasWholeScale() const { return scale >= 1 && scale == std::floor(scale); }
  bool hasExactSize() const { return hasWholeScale() || (to > 0 && from * scale == to); }
};

struct Plane {
  std::array<Axis, 2> axes;
  bool byScales = false;

  bool all(bool (Axis::*holds)() const) const { return (axes[0].*holds)() && (axes[1].*holds)(); }
  bool grows() const { return axes[0].scale >= 1 && axes[1].scale >= 1; }
};

Plane planeOf(const Node& node, const Resampling& resampling) {
  const Value* target = node.operand(1);
  Plane plane{{}, isFloat(target->type.element)};
  for (const int64_t i : {0, 1}) {
    const Dim& from = node.operand(0)->type.dim(i + 2);
    const Dim& to = node.result()->type.dim(i + 2);
    Axis& axis = plane.axes[i];
    if (from.isStatic()) axis.from = static_cast<float>(from.value());
    if (to.isStatic()) axis.to = static_cast<float>(to.value());
    const auto entry = std::ranges::find(resampling.axes, i + 2);
    if (entry == resampling.axes.end()) {
      axis.scale = 1;
    } else if (plane.byScales) {
      if (target->constant()) axis.scale = toFloats(*target->constant())[entry - resampling.axes.begin()];
    } else if (axis.from > 0 && axis.to > 0) {
      axis.scale = axis.to / axis.from;
    } else if (const std::optional<Dim> ratio = from == Dim(0) ? std::nullopt : to.exactQuotient(from)) {
      if (ratio->isStatic()) axis.scale = static_cast<float>(ratio->value());
    }
  }
  return plane;
}

// The element that the op picks. The sizes are known for "alignCorners".
float wantedElement(float i, const Axis& axis, float step, const Resampling& resampling) {
  if (axis.scale == 1) return i;
  const std::string& kind = resampling.coordinates;
  const auto scaled = [&](float at) { return resampling.bySteps ? at * step : at / axis.scale; };
  float position = scaled(i + 0.5F) - (kind == "pixelCentre" ? 0 : 0.5F);
  if (kind == "asymmetric") position = scaled(i);
  if (kind == "alignCorners") {
    const float intervals = std::max(axis.to - 1, 1.0F);
    position = resampling.bySteps ? i * ((axis.from - 1) / intervals) : i * (axis.from - 1) / intervals;
  }
  if (kind == "halfPixelOr0" && axis.to == 1) position = 0;
  const std::string& rounding = resampling.rounding;
  const float below = std::floor(position);
  if (rounding == "halfDown") return position - below > 0.5F + resampling.tieTolerance() ? below + 1 : below;
  if (rounding == "halfUp") return position - below >= 0.5F - resampling.tieTolerance() ? below + 1 : below;
  return rounding == "ceil" || (rounding == "byScale" && axis.scale < 1) ? std::ceil(position) : below;
}

bool picksRightly(const Kernel& kernel, const Axis& axis, bool byScales, const Resampling& resampling) {
  const bool sized = axis.from > 0 && axis.to > 0;
  const bool corners = resampling.coordinates == "alignCorners";
  if (axis.scale <= 0 || axis.to > kMostPositions || (corners && !sized)) return false;
  if (kernel.transform == "AlignCorners" && !corners) return false;
  if (resampling.coordinates == "halfPixelOr0" && !sized && axis.scale < 1) return false;

  const float plainStep = byScales || !sized ? 1 / axis.scale : axis.from / axis.to;
  float step = plainStep;
  if (kernel.transform == "AlignCorners") step = axis.to > 1 ? (axis.from - 1) / (axis.to - 1) : 0;
  float offset = 0;
  if (kernel.transform == "HalfPixels") offset = 0.5F * step - 0.5F;
  if (kernel.transform == "TensorflowHalfPixels") offset = 0.5F * step;
  const float bias = kernel.type == kRound ? 0.499F : 0;
  const float last = sized ? axis.from - 1 : kFloatInfinity;
  const int64_t count = sized ? truncateToInteger(axis.to) : kOpenPositions;
  for (int64_t index = 0; index < count; ++index) {
    const auto i = static_cast<float>(index);
    const float wanted = std::clamp(wantedElement(i, axis, plainStep, resampling), 0.0F, last);
    // Some builds of the runtime fuse the multiplication and the addition.
    const double exact = static_cast<double>(i) * step;
    for (const float position : {static_cast<float>(exact) + offset, static_cast<float>(exact + offset)}) {
      if (std::clamp(std::floor(position + bias), 0.0F, last) != wanted) return false;
    }
  }
  return true;
}

std::optional<Kernel> nearestKernel(const Plane& plane, const Resampling& resampling) {
  // That is the kernel's own formula, so it holds at any size.
  if (resampling.bySteps && resampling.coordinates == "asymmetric" && resampling.rounding == "floor")
    return Kernel{kFloor, "Asymmetric"};
  for (const std::string_view transform : {"Asymmetric", "HalfPixels", "TensorflowHalfPixels", "AlignCorners"}) {
    for (const ResizeType type : {kFloor, kRound}) {
      const Kernel kernel{type, transform};
      if (picksRightly(kernel, plane.axes[0], plane.byScales, resampling) &&
          picksRightly(kernel, plane.axes[1], plane.byScales, resampling)) {
        return kernel;
      }
    }
  }
  return std::nullopt;
}

std::optional<Kernel> kernelFor(const Plane& plane, const Resampling& resampling) {
  const std::string& kind = resampling.coordinates;
  const bool needsExactSizes =
      kind == "centred" || resampling.roundSizes || (kind == "alignCorners" && resampling.fractionalSizes);
  if (needsExactSizes && plane.byScales && !plane.all(&Axis::hasExactSize)) return std::nullopt;
  if (resampling.mode == "nearest") return nearestKernel(plane, resampling);
  if (kind == "pixelCentre" || (resampling.antialias && !plane.grows())) return std::nullopt;

  const ResizeType type = resampling.mode == "linear" ? kLinear : kCubic;
  if (type == kCubic && (resampling.cubicA != -0.75F || resampling.excludeOutside)) return std::nullopt;
  if (kind == "asymmetric") return Kernel{type, "Asymmetric"};
  if (kind == "alignCorners") return Kernel{type, "AlignCorners"};
  const auto shrinks = [](const Axis& axis) { return axis.scale > 0 && axis.scale <= 1; };
  if (type == kCubic && !std::ranges::all_of(plane.axes, shrinks)) {
    if (!plane.all(&Axis::hasWholeScale)) return std::nullopt;
    return Kernel{type, "HalfPixels", true};
  }
  return Kernel{type, kind == "halfPixelOr0" ? "PytorchHalfPixels" : "HalfPixels"};
}

Value* interp(Builder& build, const Node& node, const Resampling& resampling, const Plane& plane,
              const Kernel& kernel) {
  Value* x = node.operand(0);
  Values operands{x};
  Attributes parameters{{"resizeType", static_cast<int64_t>(kernel.type)}, {"ctm", std::string(kernel.transform)}};
  const auto& [rows, columns] = plane.axes;
  if (plane.all(&Axis::hasWholeScale)) {
    parameters.set({"heightScale", rows.scale});
    parameters.set({"widthScale", columns.scale});
  } else if (!plane.byScales && rows.to > 0 && columns.to > 0) {
    parameters.set({"outputHeight", node.result()->type.dim(2).value()});
    parameters.set({"outputWidth", node.result()->type.dim(3).value()});
  } else {
    // The runtime takes scales for all four axes, or sizes for two. Only such scales set its step.
    Values target;
    for (int64_t axis = plane.byScales ? 0 : 2; axis < 4; ++axis) {
      const int64_t entry = std::ranges::find(resampling.axes, axis) - resampling.axes.begin();
      if (entry < std::ssize(resampling.axes)) {
        Value* given = build.slice(node.operand(1), 0, entry, entry + 1);
        target.push_back(plane.byScales ? given : build.cast(given, Element::I64));
      } else {
        target.push_back(plane.byScales ? build.floats({1}, {1}) : build.shapeOf(x, axis, axis + 1));
      }
    }
    operands.push_back(build.concat(target, 0));
  }
  Type type = node.result()->type;
  if (!kernel.needsMargin) return build.createTyped(mnn_op::Interp, operands, parameters, {type}).result();

  const Ints margins{truncateToInteger(rows.scale), truncateToInteger(columns.scale)};
  for (const size_t i : {0, 1}) (*type.shape)[i + 2] = type.dims()[i + 2] + margins[i];
  Value* padded = build.pad(x, {0, 0, 1, 1, 0, 0, 0, 0}, 0, "edge");
  Value* larger = build.createTyped(mnn_op::Interp, {padded}, parameters, {type}).result();
  return build.slice(build.slice(larger, 2, margins[0], kEnd), 3, margins[1], kEnd);
}

// The same resizing as ops that the runtime may have a kernel for, or null when there are none.
Value* rearranged(Builder& build, Value* x, Value* target, Resampling resampling) {
  const int64_t rank = x->type.rank();
  const Ints entries = changingEntries(x->type, target, resampling);
  if (entries.size() != resampling.axes.size()) return resizeEntries(build, x, target, resampling, entries);
  const auto shifted = [&](Value* value, int64_t by) {
    for (int64_t& axis : resampling.axes) axis += by;
    return resizeEntries(build, value, target, resampling, entries);
  };
  if (rank == 4 && (resampling.axes == Ints{1, 2} || resampling.axes == Ints{2, 1})) {
    return build.moveAxis(shifted(build.moveAxis(x, 3, 1), 1), 1, 3);
  }
  Ints outer;
  Ints inner;
  for (const int64_t entry : entries) {
    (resampling.axes[entry] >= std::max<int64_t>(rank - 2, 2) ? inner : outer).push_back(entry);
  }
  if (inner.empty()) return nullptr;
  if (!outer.empty())
    return resizeEntries(build, resizeEntries(build, x, target, resampling, inner), target, resampling, outer);
  if (rank == 4) return nullptr;
  if (rank == 3) return build.squeeze(shifted(build.unsqueeze(x, {2}), 1), {2});
  Value* channels = build.reduce(op::ReduceProd, build.shapeOf(x, 1, rank - 2), {0}, false);
  Value* planes = shifted(build.reshape(x, {build.dim(x, 0), channels, build.shapeOf(x, rank - 2, rank)}), 4 - rank);
  return build.reshape(planes, {build.shapeOf(x, 0, rank - 2), build.shapeOf(planes, 2, 4)});
}

}  // namespace

bool lowerResize(Node& node, Rewriter& rewriter) {
  if (!node.is(op::Resize)) return false;
  rewriter.at(node);
  const Resampling resampling = Resampling::of(node.attributes);
  Value* x = node.operand(0);
  const bool lacksKernel = resampling.mode == "cubic" && targetOf(rewriter.options()).suffers(fault::kCubicResize);
  if (isFloat(x->type.element) && !lacksKernel && resampling.coordinates != "crop" && !resampling.axes.empty()) {
    if (Value* other = rearranged(rewriter, x, node.operand(1), resampling)) return rewriter.replace(node, other);
    if (x->type.rank() == 4 && std::ranges::min(resampling.axes) >= 2) {
      const Plane plane = planeOf(node, resampling);
      if (const std::optional<Kernel> kernel = kernelFor(plane, resampling)) {
        return rewriter.replace(node, interp(rewriter, node, resampling, plane, *kernel));
      }
    }
  }
  return rewriter.replace(node, expandResize(rewriter, node.operands(), node.attributes));
}

}  // namespace tomnn
