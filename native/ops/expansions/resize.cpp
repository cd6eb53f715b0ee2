// Resizing is separable: along each axis, an element of the result is a weighted sum of a few gathered ones. Positions
// are computed in floats and in the source framework's order, which decides the ties of "nearest".
#include "ops/expansions/resize.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/inference.hpp"

namespace tomnn {
namespace {

// One axis, as float scalars.
struct Stretch {
  Value* from;
  Value* to;
  Value* scale;
  Value* step = nullptr;
  Value* regionStart = nullptr;
  Value* regionEnd = nullptr;
};

void requireOneOf(const std::string& name, std::initializer_list<std::string_view> known) {
  require(std::ranges::find(known, name) != known.end(), "'", name, "' is not a way to resize");
}

Value* positionsOf(Builder& build, Value* steps, const Stretch& axis, const Resampling& resampling) {
  const std::string& kind = resampling.coordinates;
  const auto scaled = [&](Value* at) {
    return resampling.bySteps ? build.mul(at, axis.step) : build.div(at, axis.scale);
  };
  if (kind == "asymmetric") return scaled(steps);
  if (kind == "alignCorners" || kind == "crop") {
    Value* last = build.sub(axis.from, 1);
    Value* intervals = build.sub(resampling.fractionalSizes ? build.mul(axis.from, axis.scale) : axis.to, 1);
    Value* several = build.greater(intervals, 0);
    intervals = build.select(several, intervals, 1);
    if (kind == "alignCorners" && resampling.bySteps) return build.mul(steps, build.div(last, intervals));
    if (kind == "alignCorners") return build.div(build.mul(steps, last), intervals);
    Value* extent = build.sub(axis.regionEnd, axis.regionStart);
    Value* offsets = build.div(build.mul(build.mul(steps, extent), last), intervals);
    Value* start =
        build.select(several, axis.regionStart, build.mul(build.add(axis.regionStart, axis.regionEnd), 0.5F));
    return build.add(build.mul(start, last), offsets);
  }
  Value* centres = scaled(build.add(steps, 0.5F));
  if (kind == "pixelCentre") return centres;
  if (kind == "centred") {
    Value* lost = build.sub(1, build.div(axis.to, build.mul(axis.from, axis.scale)));
    centres = build.add(build.mul(build.mul(axis.from, 0.5F), lost), centres);
  }
  Value* positions = build.sub(centres, 0.5F);
  return kind == "halfPixelOr0" ? build.mul(positions, build.min(build.sub(axis.to, 1), 1)) : positions;
}

Value* rounded(Builder& build, Value* positions, const Stretch& axis, const Resampling& resampling) {
  const std::string& rounding = resampling.rounding;
  if (rounding == "floor") return build.unary(op::Floor, positions);
  if (rounding == "ceil") return build.unary(op::Ceil, positions);
  Value* below = build.unary(op::Floor, positions);
  if (rounding == "byScale") return build.select(build.less(axis.scale, 1), build.unary(op::Ceil, positions), below);
  Value* fraction = build.sub(positions, below);
  Value* goesUp = rounding == "halfUp" ? build.greaterOrEqual(fraction, 0.5F - resampling.tieTolerance())
                                       : build.greater(fraction, 0.5F + resampling.tieTolerance());
  return build.add(below, build.cast(goesUp, Element::F32));
}

Value* clampedToAxis(Builder& build, Value* positions, const Stretch& axis) {
  return build.max(build.min(positions, build.sub(axis.from, 1)), 0);
}

Value* interpolate(Builder& build, Value* x, int64_t at, Value* positions, const Stretch& axis,
                   const Resampling& resampling) {
  const bool cubic = resampling.mode == "cubic";
  Value* narrowing = resampling.antialias ? build.min(axis.scale, 1) : build.scalar(Element::F32, 1);
  Value* radius = build.unary(op::Ceil, build.div(cubic ? 2 : 1, narrowing));
  Value* offsets = build.sub(realIota(build, build.cast(build.mul(radius, 2), Element::I64)), build.sub(radius, 1));
  Value* taps = build.add(build.unsqueeze(offsets, {1}), build.unary(op::Floor, positions));  // [taps, to]
  Value* distances = build.mul(build.unary(op::Abs, build.sub(taps, positions)), narrowing);
  Value* weights = cubic ? cubicWeight(build, distances, resampling.cubicA) : build.max(build.sub(1, distances), 0);
  Value* inside = clampedToAxis(build, taps, axis);
  if (resampling.excludeOutside) weights = build.select(build.notEqual(inside, taps), 0, weights);
  if (resampling.excludeOutside || resampling.antialias) {
    Value* total = build.reduce(op::ReduceSum, weights, {0}, true);
    weights = build.div(weights, build.select(build.notEqual(total, 0), total, 1));
  }
  Value* taken = build.gather(x, build.cast(inside, Element::I64), at);
  return build.reduce(op::ReduceSum, build.mul(taken, placeAt(build, weights, at, taken->type.rank())), {at}, false);
}

Value* resizeAxis(Builder& build, Value* x, const Values& operands, int64_t entry, const Resampling& resampling) {
  const int64_t at = resampling.axes[entry];
  Value* target = entryAt(build, operands[1], 0, entry);
  Stretch axis{realDim(build, x, at), nullptr, target};
  Value* size = nullptr;
  if (isFloat(target->type.element)) {
    Value* exact = build.mul(axis.from, target);
    size = build.cast(resampling.roundSizes ? build.add(exact, 0.5F) : exact, Element::I64);
    axis.to = build.cast(size, Element::F32);
    axis.step = build.div(1, target);
  } else {
    size = build.cast(target, Element::I64);
    axis.to = build.cast(size, Element::F32);
    axis.scale = build.div(axis.to, axis.from);
    axis.step = build.div(axis.from, axis.to);
  }
  const bool crops = resampling.coordinates == "crop";
  if (crops) {
    axis.regionStart = entryAt(build, operands[2], 0, entry);
    axis.regionEnd = entryAt(build, operands[2], 0, std::ssize(resampling.axes) + entry);
  }
  Value* steps = realIota(build, size);
  Value* positions = positionsOf(build, steps, axis, resampling);
  // The only rule that moves the elements of an axis that keeps its scale, which no framework then does.
  if (resampling.coordinates == "pixelCentre")
    positions = build.select(build.notEqual(axis.scale, 1), positions, steps);

  if (resampling.mode == "nearest") {
    Value* nearest = clampedToAxis(build, rounded(build, positions, axis, resampling), axis);
    x = build.gather(x, build.cast(nearest, Element::I64), at);
  } else {
    x = interpolate(build, x, at, positions, axis, resampling);
  }
  if (!crops) return x;
  Value* outside = build.notEqual(clampedToAxis(build, positions, axis), positions);
  return build.select(placeAt(build, outside, at, x->type.rank()), resampling.outside, x);
}

Dim scaledSize(const Dim& size, float scale, bool round) {
  require(scale > 0 && std::isfinite(scale), "the scale ", scale, " must be positive");
  if (size.isStatic()) {
    const float exact = static_cast<float>(size.value()) * scale;
    return truncateToInteger(round ? exact + 0.5F : exact);
  }
  if (scale == std::floor(scale) && scale <= static_cast<float>(kEnd)) return size * Dim(truncateToInteger(scale));
  return Dim::opaque(round ? "roundScaled" : "scaled", {size, Dim(std::bit_cast<int32_t>(scale))});
}

Types inferResize(const Call& call) {
  const Resampling resampling = Resampling::of(call.attributes);
  if (resampling.mode != "nearest") requireFloat(call, 0);
  const int64_t count = std::ssize(resampling.axes);
  const Type& target = call.type(1);
  require(compatible(target, {target.element, Dims{count}}), "resizing ", count,
          " axes takes as many sizes or scales, not ", describe(target));
  require((call.arity() == 3) == (resampling.coordinates == "crop"), "cropping, and nothing else, takes a region");
  if (call.arity() == 3) {
    require(compatible(call.type(2), {Element::F32, Dims{2 * count}}), "the region must have ", 2 * count,
            " floats, not be ", describe(call.type(2)));
  }
  if (!call.type(0).hasRank()) return {{call.type(0).element}};

  Dims dims = call.type(0).dims();
  checkedAxes(resampling.axes, std::ssize(dims));
  const bool scaled = isFloat(target.element);
  const Floats scales = scaled && call.constant(1) ? toFloats(*call.constant(1)) : Floats{};
  for (int64_t entry = 0; entry < count; ++entry) {
    Dim& dim = dims[resampling.axes[entry]];
    const bool wasEmpty = dim == Dim(0);
    if (!scales.empty()) {
      dim = scaledSize(dim, scales[entry], resampling.roundSizes);
    } else if (!scaled && target.contents) {
      const Dim& size = (*target.contents)[entry];
      require(!size.isStatic() || size.value() >= 0, "the size ", size.value(), " is negative");
      dim = asSize(size);
    } else {
      dim = Dim::unknown();
    }
    require(!wasEmpty || !conflict(dim, 0), "an empty axis cannot grow");
  }
  return {{call.type(0).element, dims}};
}

}  // namespace

Resampling Resampling::of(const Attributes& attributes) {
  const auto get = [&](const auto& key) { return attributes.get(key); };
  Resampling result{get(attr::axes),           get(attr::mode),
                    get(attr::coordinates),    get(attr::rounding),
                    get(attr::cubicA),         get(attr::outside),
                    get(attr::excludeOutside), get(attr::antialias),
                    get(attr::roundSizes),     get(attr::fractionalSizes),
                    get(attr::bySteps)};
  for (const int64_t axis : result.axes) require(axis >= 0, "the axes ", result.axes, " must not be negative");
  requireOneOf(result.mode, {"nearest", "linear", "cubic"});
  requireOneOf(result.coordinates,
               {"asymmetric", "halfPixel", "halfPixelOr0", "centred", "pixelCentre", "alignCorners", "crop"});
  requireOneOf(result.rounding, {"floor", "ceil", "halfDown", "halfUp", "byScale"});
  return result;
}

Attributes Resampling::attributes() const {
  Attributes result{{attr::axes, axes}, {attr::mode, mode}, {attr::coordinates, coordinates}};
  if (mode == "nearest") result.set({attr::rounding, rounding});
  if (mode == "cubic") result.set({attr::cubicA, cubicA});
  if (coordinates == "crop") result.set({attr::outside, outside});
  if (excludeOutside) result.set({attr::excludeOutside, true});
  if (antialias) result.set({attr::antialias, true});
  if (roundSizes) result.set({attr::roundSizes, true});
  if (fractionalSizes) result.set({attr::fractionalSizes, true});
  if (bySteps) result.set({attr::bySteps, true});
  return result;
}

Ints changingEntries(const Type& x, Value* target, const Resampling& resampling) {
  // Exporters join constant scales for the batch and the channels with computed ones for the rest.
  const Node* joined = target->producedBy(op::Concat);
  const ConstantPtr leading = (joined ? joined->operand(0) : target)->constant();
  const Floats scales = leading && isFloat(leading->element()) ? toFloats(*leading) : Floats{};
  const std::optional<Dims>& sizes = target->type.contents;
  Ints entries;
  for (int64_t entry = 0; entry < std::ssize(resampling.axes); ++entry) {
    const bool stays = (entry < std::ssize(scales) && scales[entry] == 1) ||
                       (sizes && entry < std::ssize(*sizes) && (*sizes)[entry] == x.dim(resampling.axes[entry]));
    if (!stays || resampling.coordinates == "crop") entries.push_back(entry);
  }
  return entries;
}

Value* resizeEntries(Builder& build, Value* x, Value* target, Resampling resampling, const Ints& entries) {
  if (entries.empty()) return x;
  if (entries.size() != resampling.axes.size()) target = build.gather(target, build.ints(entries), 0);
  Ints axes;
  for (const int64_t entry : entries) axes.push_back(resampling.axes[entry]);
  resampling.axes = axes;
  return build.apply(op::Resize, {x, target}, resampling.attributes());
}

Values expandResize(Builder& build, const Values& operands, const Attributes& attributes) {
  const Resampling resampling = Resampling::of(attributes);
  Value* x = operands[0];
  // From the back: the last axis is the slowest to gather along, so it goes before the others have grown.
  Ints entries = changingEntries(x->type, operands[1], resampling);
  std::ranges::reverse(entries);
  for (const int64_t entry : entries) x = resizeAxis(build, x, operands, entry, resampling);
  return {x};
}

constexpr auto kResizeKeys =
    takes<attr::axes, attr::mode, attr::coordinates, attr::rounding, attr::cubicA, attr::outside, attr::excludeOutside,
          attr::antialias, attr::roundSizes, attr::fractionalSizes, attr::bySteps>;
const OpDef op::Resize{"Resize", 2, 3, inferResize, evaluateBy<expandResize>, {}, kResizeKeys};

}  // namespace tomnn
