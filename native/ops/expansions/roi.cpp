// Pooling over boxes. Bins differ in size from box to box, so the expansions give each as many places as the largest
// needs, and mask those that are to spare.
#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/expansions/sampling.hpp"
#include "ops/inference.hpp"
#include "support/bounds.hpp"

namespace tomnn {
namespace {

constexpr int64_t kMostBins = 1 << 14;

// f32[boxes, 1]: a scaled coordinate of each box's first or second corner.
Value* corner(Builder& build, Value* boxes, const Attributes& attributes, int64_t axis, int64_t which) {
  const int64_t column = 2 * which + 1 - axis;
  return build.mul(build.slice(boxes, 1, column, column + 1), attributes.get(attr::scale));
}

// 0, 1, ... up to the largest of the counts, and at least one number.
Value* placesFor(Builder& build, Value* counts) {
  Value* all = build.concat({build.reshape(counts, {-1}), build.floats({1}, {1})}, 0);
  return realIota(build, build.cast(build.reduce(op::ReduceMax, all, {0}, false), Element::I64));
}

// What the bins read along one axis. Each is f32[boxes, bins, places].
struct Reads {
  Value* pixels;
  Value* weights;
  Value* used;  // 1, or 0 for a spare place.
};

Reads alignedReads(Builder& build, const Values& operands, const Attributes& attributes, int64_t axis) {
  const bool aligned = attributes.get(attr::aligned);
  const int64_t bins = attributes.get(attr::size)[axis];
  const int64_t samples = attributes.get(attr::samples);
  const auto cornerAt = [&](int64_t which) {
    return build.unsqueeze(build.sub(corner(build, operands[1], attributes, axis, which), aligned ? 0.5F : 0.0F), {2});
  };
  Value* start = cornerAt(0);
  Value* extent = build.sub(cornerAt(1), start);
  Value* binSize = build.div(aligned ? extent : build.max(extent, 1), bins);
  Value* counts = samples > 0 ? build.scalar(Element::F32, samples) : build.unary(op::Ceil, binSize);
  Value* places = placesFor(build, counts);
  Value* divisor = build.max(counts, 1);
  Value* binStarts = build.add(start, build.mul(build.unsqueeze(realIota(build, bins), {1}), binSize));
  Value* positions = build.add(binStarts, build.div(build.mul(build.add(places, 0.5F), binSize), divisor));

  Value* size = realDim(build, operands[0], axis + 2);
  Value* last = build.sub(size, 1);
  Value* used = build.expand(build.cast(build.less(places, counts), Element::F32), {build.shapeOf(positions)});
  Value* near = build.binary(op::And, build.greaterOrEqual(positions, -1), build.lessOrEqual(positions, size));
  Value* share = build.select(near, attributes.get(attr::takesMax) ? used : build.div(used, divisor), 0);
  positions = build.max(build.min(positions, last), 0);
  Value* low = build.unary(op::Floor, positions);
  Value* highShare = build.mul(share, build.sub(positions, low));
  return {build.concat({low, build.min(build.add(low, 1), last)}, 2),
          build.concat({build.sub(share, highShare), highShare}, 2), build.concat({used, used}, 2)};
}

Reads binReads(Builder& build, const Values& operands, const Attributes& attributes, int64_t axis) {
  const BinBounds bounds = binBounds(build, operands[1], attributes, axis);
  Value* size = realDim(build, operands[0], axis + 2);
  Value* starts = build.unsqueeze(build.max(bounds.starts, 0), {2});
  Value* ends = build.unsqueeze(build.min(bounds.ends, size), {2});
  Value* pixels = build.add(starts, placesFor(build, build.sub(ends, starts)));
  Value* used = build.cast(build.less(pixels, ends), Element::F32);
  return {build.min(pixels, build.sub(size, 1)), used, used};
}

// The sum or the maximum of the weighted pixels of each bin; 0 for an empty one.
Value* poolReads(Builder& build, const Values& operands, const Reads& rows, const Reads& columns, bool max) {
  Value* x = operands[0];
  // To [boxes, row bins, column bins, row places, column places].
  const auto asRows = [&](Value* value) { return build.unsqueeze(value, {2, 4}); };
  const auto asColumns = [&](Value* value) { return build.unsqueeze(value, {1, 3}); };
  const auto both = [&](Value* a, Value* b) { return build.unsqueeze(build.mul(asRows(a), asColumns(b)), {5}); };
  Value* image = build.mul(placeAt(build, build.cast(operands[2], Element::I64), 0, 5), build.dim(x, 2));
  Value* row = build.mul(build.add(image, asRows(build.cast(rows.pixels, Element::I64))), build.dim(x, 3));
  Value* indexes = build.add(row, asColumns(build.cast(columns.pixels, Element::I64)));
  Value* pixels = build.reshape(build.moveAxis(x, 1, 3), {-1, build.dim(x, 1)});
  Value* terms = build.mul(build.gather(pixels, indexes, 0), both(rows.weights, columns.weights));
  if (!max) return build.moveAxis(build.reduce(op::ReduceSum, terms, {3, 4}, false), 3, 1);
  Value* used = both(rows.used, columns.used);
  Value* largest =
      build.reduce(op::ReduceMax, build.select(build.greater(used, 0), terms, -kFloatInfinity), {3, 4}, false);
  Value* filled = build.greater(build.reduce(op::ReduceMax, used, {3, 4}, false), 0);
  return build.moveAxis(build.select(filled, largest, 0), 3, 1);
}

Types inferRoi(const Call& call) {
  requireInteger(call, 2);
  require(compatible(call.type(0), {Element::F32, unknownDims(4)}), "boxes cannot be cut from ",
          describe(call.type(0)));
  require(compatible(call.type(1), {Element::F32, Dims{Dim::unknown(), 4}}), "the boxes must be f32[?, 4], not ",
          describe(call.type(1)));
  const Dim boxes = call.type(1).hasRank() ? call.type(1).dim(0) : Dim::unknown();
  require(compatible(call.type(2), {call.type(2).element, Dims{boxes}}), "each box must name one image, unlike in ",
          describe(call.type(2)));
  if (call.constant(2) && call.type(0).hasRank()) {
    const Dim& images = call.type(0).dim(0);
    for (const int64_t image : toInts(*call.constant(2))) {
      require(image >= 0 && (!images.isStatic() || image < images.value()), "there is no image ", image, " in ",
              describe(call.type(0)));
    }
  }
  const Ints& size = call.get(attr::size);
  require(size.size() == 2 && size[0] > 0 && size[1] > 0, "the result's size cannot be ", size);
  requireAtMost(std::max(size[0], size[1]), kMostBins, "bins on an axis");
  if (call.node.is(op::RoiAlign)) {
    const int64_t samples = call.get(attr::samples);
    require(samples >= 0, "a bin cannot have ", samples, " samples");
    requireAtMost(samples, kMostBins, "samples on an axis of a bin");
  }
  const Dim channels = call.type(0).hasRank() ? call.type(0).dim(1) : Dim::unknown();
  return {{Element::F32, Dims{boxes, channels, size[0], size[1]}}};
}

}  // namespace

BinBounds binBounds(Builder& build, Value* boxes, const Attributes& attributes, int64_t axis) {
  // Halves round away from zero.
  const auto pixelAt = [&](int64_t which) {
    Value* exact = corner(build, boxes, attributes, axis, which);
    return build.mul(build.unary(op::Sign, exact),
                     build.unary(op::Floor, build.add(build.unary(op::Abs, exact), 0.5F)));
  };
  const int64_t bins = attributes.get(attr::size)[axis];
  Value* first = pixelAt(0);
  Value* binSize = build.div(build.max(build.add(build.sub(pixelAt(1), first), 1), 1), bins);
  Value* steps = realIota(build, bins);
  return {build.add(build.unary(op::Floor, build.mul(steps, binSize)), first),
          build.add(build.unary(op::Ceil, build.mul(build.add(steps, 1), binSize)), first)};
}

Values expandRoiAlign(Builder& build, const Values& operands, const Attributes& attributes) {
  const Reads rows = alignedReads(build, operands, attributes, 0);
  return {
      poolReads(build, operands, rows, alignedReads(build, operands, attributes, 1), attributes.get(attr::takesMax))};
}

Values expandRoiMaxPool(Builder& build, const Values& operands, const Attributes& attributes) {
  const Reads rows = binReads(build, operands, attributes, 0);
  return {poolReads(build, operands, rows, binReads(build, operands, attributes, 1), true)};
}

constexpr auto kRoiAlignKeys = takes<attr::size, attr::scale, attr::samples, attr::aligned, attr::takesMax>;
const OpDef op::RoiAlign{"RoiAlign", 3, 3, inferRoi, evaluateBy<expandRoiAlign>, {}, kRoiAlignKeys};
constexpr auto kRoiKeys = takes<attr::size, attr::scale>;
const OpDef op::RoiMaxPool{"RoiMaxPool", 3, 3, inferRoi, evaluateBy<expandRoiMaxPool>, {}, kRoiKeys};

}  // namespace tomnn
