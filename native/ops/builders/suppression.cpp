#include "ops/builders/suppression.hpp"

#include "ops/expansions/parts.hpp"

namespace tomnn::compose {

// Beyond this many places, they are filled in a loop.
constexpr int64_t kMostUnrolledPlaces = 100;

Picks suppress(Builder& build, const Suppression& task) {
  const auto areaOf = [&](Value* from, Value* to) {
    return build.reduce(op::ReduceProd, build.unary(op::Relu, build.sub(to, from)), {0}, true);
  };
  Value* areas = areaOf(task.starts, task.ends);
  Value* boxCount = build.dim(task.scores, 1);
  Value* boxNumbers = build.iota(boxCount);
  Value* classNumbers = build.unsqueeze(build.iota(build.dim(task.scores, 0)), {1});
  Value* placeNumbers = build.iota(task.places);
  const bool hasClasses = task.scores->type.dim(0) != 1;

  const auto fillPlace = [&](Value* place, const Values& carried) {
    Value* scores = carried[0];
    Value* flat = build.reshape(scores, {-1});
    Value* best = build.reshape(build.apply(op::ArgMax, {flat}, {{attr::axis, 0}}), {1});
    Value* box = hasClasses ? build.binary(op::Mod, best, boxCount) : best;
    Value* starts = build.max(task.starts, build.gather(task.starts, box, 1));
    Value* shared = areaOf(starts, build.min(task.ends, build.gather(task.ends, box, 1)));
    Value* joint = build.sub(build.add(areas, build.gather(areas, box, 1)), shared);
    Value* overlaps = build.div(shared, build.max(joint, std::numeric_limits<float>::min()));
    Value* isHere = build.equal(placeNumbers, place);
    Value* picks = build.select(isHere, best, carried[1]);

    Value* kind = hasClasses ? build.div(best, boxCount) : build.ints({0});
    Value* rivals = task.lowered(hasClasses ? build.gather(scores, kind, 0) : scores, overlaps);
    rivals = build.select(build.equal(boxNumbers, box), kDropped, rivals);
    if (task.mostOfOneClass > 0) {
      Value* isAlike =
          build.binary(op::And, build.equal(build.div(picks, boxCount), kind), build.lessOrEqual(placeNumbers, place));
      Value* taken = build.reduce(op::ReduceSum, build.cast(isAlike, Element::I64), {0}, true);
      rivals = build.select(build.less(taken, task.mostOfOneClass), rivals, kDropped);
    }
    return Values{hasClasses ? build.select(build.equal(classNumbers, kind), rivals, scores) : rivals, picks,
                  build.select(isHere, build.gather(flat, best, 0), carried[2])};
  };
  const Values empty{task.scores, build.fill({task.places}, Element::I64, 0),
                     build.fill({task.places}, Element::F32, kDropped)};
  const Values filled = repeatSteps(build, task.places, kMostUnrolledPlaces, empty, fillPlace);
  Value* isFilled = build.greater(filled[2], kDropped);
  Value* picks = build.select(isFilled, filled[1], 0);
  return {build.binary(op::Mod, picks, boxCount), build.div(picks, boxCount), build.select(isFilled, filled[2], 0),
          isFilled, build.reduce(op::ReduceSum, build.cast(isFilled, Element::I32), {0}, false)};
}

Picks suppressSoftly(Builder& build, const Values& given, Value* sigma) {
  // One more box, which never passes, spares the runtime empty tensors.
  Value* corners = build.transpose(padAxis(build, assumeRank(build, given[0], 2), 0, 0, 1, 0), {1, 0});
  Value* scores = build.unsqueeze(padAxis(build, assumeRank(build, given[1], 1), 0, 0, 1, kDropped), {0});
  Value* a = build.slice(corners, 0, 0, 2);
  Value* b = build.slice(corners, 0, 2, 4);
  Value* mostOverlap = given[3];
  Value* threshold = given[4];
  Value* decay = build.select(build.greater(sigma, 0), build.div(-0.5F, sigma), 0);
  const bool isHard = decay->constant() && toFloats(*decay->constant())[0] == 0;
  const auto passing = [&](Value* values) { return build.select(build.greater(values, threshold), values, kDropped); };
  const auto lowered = [&](Value* rivals, Value* overlaps) {
    if (!isHard) {
      Value* share = build.unary(op::Exp, build.mul(build.mul(overlaps, overlaps), decay));
      rivals = build.select(build.greater(rivals, kDropped), passing(build.mul(rivals, share)), kDropped);
    }
    return build.select(build.less(overlaps, mostOverlap), rivals, kDropped);
  };
  return suppress(build,
                  {build.min(a, b), build.max(a, b), passing(scores), build.cast(given[2], Element::I64), lowered});
}

}  // namespace tomnn::compose
