#include "import/caffe/layers/boxes.hpp"

#include "ops/builders/indexing.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::caffe {

Value* firstHalf(Builder& build, Value* boxes) { return build.slice(boxes, -1, 0, 2); }
Value* secondHalf(Builder& build, Value* boxes) { return build.slice(boxes, -1, 2, 4); }

Value* cellPositions(Builder& build, Value* features, float offset, Operand stepX, Operand stepY) {
  const auto along = [&](int64_t axis, Operand step, const Floats& columns) {
    Value* positions = build.mul(build.add(realIota(build, build.dim(features, axis)), offset), step);
    return build.mul(placeAt(build, positions, axis - 2, 4), build.floats({4}, columns));
  };
  Value* x = along(3, stepX, {1, 0, 1, 0});
  return build.add(x, along(2, stepY, {0, 1, 0, 1}));
}

Value* moveAndScale(Builder& build, Value* boxes, Value* deltas) {
  Value* start = firstHalf(build, boxes);
  Value* size = build.sub(secondHalf(build, boxes), start);
  Value* halfSize = build.mul(size, 0.5F);
  Value* move = build.mul(firstHalf(build, deltas), size);
  Value* centre = build.add(move, build.add(start, halfSize));
  Value* half = build.mul(build.unary(op::Exp, secondHalf(build, deltas)), halfSize);
  return build.concat({build.sub(centre, half), build.add(centre, half)}, -1);
}

Ranking rank(Builder& build, const Ranking& unsorted, int64_t limit) {
  Value* all = build.dim(unsorted.scores, 1);
  const Values best = build.topK(unsorted.scores, limit < 0 ? all : build.min(all, limit), 1, true);
  Value* starts = build.unsqueeze(build.mul(build.iota(build.dim(unsorted.scores, 0)), all), {1});
  Value* places = build.add(best[1], starts);
  return {best[0], build.gather(build.reshape(unsorted.boxes, {-1, 4}), places, 0)};
}

Value* survivors(Builder& build, const Ranking& ranking, float threshold, float overlap, int64_t limit) {
  Value* count = build.dim(ranking.scores, 1);
  Value* passes = build.greater(ranking.scores, threshold);
  // A list's best box hides none that would pass if it fails itself. It always takes part, so no tensor is empty.
  Value* takesPart = build.binary(op::Or, passes, build.equal(build.iota(count), 0));
  Value* flags = build.unsqueeze(build.cast(takesPart, Element::F32), {1});
  // A box that is turned inside out overlaps nothing.
  Value* start = firstHalf(build, ranking.boxes);
  Value* boxes = build.concat({start, build.max(start, secondHalf(build, ranking.boxes))}, -1);
  Value* chosen = build.apply(
      op::NonMaxSuppression,
      {boxes, flags, build.min(count, limit), build.scalar(Element::F32, overlap), build.scalar(Element::F32, 0)});
  Value* starts = build.mul(entryAt(build, chosen, 1, 0), count);
  Value* places = build.add(starts, entryAt(build, chosen, 1, 2));
  Value* passing = build.reshape(build.cast(passes, Element::F32), {-1});
  Value* none = build.fill({build.shapeOf(passing)}, Element::F32, 0);
  Value* kept = build.scatter(none, places, build.gather(passing, places, 0), 0);
  return build.greater(build.reshape(kept, {build.shapeOf(ranking.scores)}), 0);
}

Value* rowsWhere(Builder& build, Value* table, Value* mask) {
  return build.gather(table, compose::placesOf(build, build.reshape(mask, {-1})), 0);
}

}  // namespace tomnn::caffe
