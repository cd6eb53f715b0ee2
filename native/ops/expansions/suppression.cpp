#include <algorithm>

#include "ops/expansions/ops.hpp"
#include "ops/inference.hpp"

namespace tomnn {
namespace {

float extent(const float* box, int axis) {
  return std::max(box[axis], box[axis + 2]) - std::min(box[axis], box[axis + 2]);
}

float sharedExtent(const float* a, const float* b, int axis) {
  const float start = std::max(std::min(a[axis], a[axis + 2]), std::min(b[axis], b[axis + 2]));
  const float end = std::min(std::max(a[axis], a[axis + 2]), std::max(b[axis], b[axis + 2]));
  return std::max(end - start, 0.0F);
}

// Whether the intersection is more than that share of the union.
bool overlaps(const float* a, const float* b, float share) {
  const float shared = sharedExtent(a, b, 0) * sharedExtent(a, b, 1);
  return shared > 0 && shared / (extent(a, 0) * extent(a, 1) + extent(b, 0) * extent(b, 1) - shared) > share;
}

Ints suppress(const float* boxes, std::span<const float> scores, int64_t limit, float overlap, float threshold) {
  Ints order;
  for (int64_t box = 0; box < std::ssize(scores); ++box) {
    if (scores[box] > threshold) order.push_back(box);
  }
  std::ranges::sort(order,
                    [&](int64_t a, int64_t b) { return scores[a] != scores[b] ? scores[a] > scores[b] : a < b; });
  Ints kept;
  for (const int64_t box : order) {
    if (std::ssize(kept) >= limit) break;
    const auto hides = [&](int64_t better) { return overlaps(boxes + 4 * better, boxes + 4 * box, overlap); };
    if (std::ranges::none_of(kept, hides)) kept.push_back(box);
  }
  return kept;
}

Types inferSuppression(const Call& call) {
  const Dims scores = call.type(1).shape.value_or(unknownDims(3));
  require(scores.size() == 3 && isFloat(call.type(1).element) &&
              compatible(call.type(0), {Element::F32, Dims{scores[0], scores[2], 4}}),
          "the scores ", describe(call.type(1)), " do not fit the boxes ", describe(call.type(0)));
  requireInteger(call, 2);
  requireFloat(call, 3);
  requireFloat(call, 4);
  for (const size_t operand : {2, 3, 4}) {
    require(call.type(operand).count().value_or(1) == 1, "a limit must be one number, not ",
            describe(call.type(operand)));
  }
  return {{Element::I64, Dims{Dim::unknown(), 3}}};
}

Constants evaluateSuppression(const Call& call, const Types& /*results*/) {
  const Floats boxes = toFloats(*call.constant(0));
  const Floats scores = toFloats(*call.constant(1));
  const int64_t limit = toInts(*call.constant(2))[0];
  const float overlap = toFloats(*call.constant(3))[0];
  const float threshold = toFloats(*call.constant(4))[0];
  const int64_t classes = call.constant(1)->dims()[1];
  const int64_t count = call.constant(1)->dims()[2];
  Ints rows;
  for (int64_t list = 0; list * count < std::ssize(scores); ++list) {
    const int64_t image = list / classes;
    const std::span<const float> own = std::span(scores).subspan(list * count, count);
    for (const int64_t box : suppress(boxes.data() + 4 * image * count, own, limit, overlap, threshold)) {
      rows.insert(rows.end(), {image, list % classes, box});
    }
  }
  return {intConstant(Element::I64, {std::ssize(rows) / 3, 3}, rows)};
}

}  // namespace

const OpDef op::NonMaxSuppression{"NonMaxSuppression", 5, 5, inferSuppression, evaluateSuppression};

}  // namespace tomnn
