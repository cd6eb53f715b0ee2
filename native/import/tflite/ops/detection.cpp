// Non-maximum suppression. TFLite's results have a fixed length, and so do ours: each place takes the best box that is
// left. No shape then depends on a value, and a detector runs in a Session.
#include "import/tflite/flex_map.hpp"
#include "import/tflite/table.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/inference.hpp"

namespace tomnn::tflite {
namespace {

using compose::toScalar;

// Beyond this many places, they are filled in a loop.
constexpr int64_t kMostUnrolledPlaces = 100;
// The score of a box that is out of the running.
constexpr float kDropped = -1e30F;

struct Suppression {
  Value* starts;  // [2, boxes]
  Value* ends;
  Value* scores;  // [classes, boxes], with kDropped for those below the threshold.
  Value* places;  // An i64 scalar.
  // The scores of a class, [1, boxes], once a box of it with these overlaps has been taken.
  std::function<Value*(Value* scores, Value* overlaps)> lowered;
  // 0 is no limit.
  int64_t mostOfOneClass = 0;
};

// Vectors with an entry for each place, and zeros in those that stay empty.
struct Picks {
  Value* boxes;
  Value* classes;
  Value* scores;
  Value* isFilled;
  Value* count;  // A scalar.
};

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

// With a sixth input above 0, overlapping boxes lose some of their score.
Picks suppressInputs(LiteNode& node, Builder& build) {
  // One more box, which never passes, spares the runtime empty tensors.
  Value* corners = build.transpose(padAxis(build, assumeRank(build, node.input(0), 2), 0, 0, 1, 0), {1, 0});
  Value* scores = build.unsqueeze(padAxis(build, assumeRank(build, node.input(1), 1), 0, 0, 1, kDropped), {0});
  Value* a = build.slice(corners, 0, 0, 2);
  Value* b = build.slice(corners, 0, 2, 4);
  Value* mostOverlap = toScalar(build, node.input(3));
  Value* threshold = toScalar(build, node.input(4));
  Value* sigma = node.hasInput(5) ? toScalar(build, node.input(5)) : build.scalar(Element::F32, 0);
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
  return suppress(build, {build.min(a, b), build.max(a, b), passing(scores),
                          build.cast(toScalar(build, node.input(2)), Element::I64), lowered});
}

Values importSuppressionV4(LiteNode& node, Builder& build) {
  const Picks picks = suppressInputs(node, build);
  return {picks.boxes, picks.count};
}

Values importSuppressionV5(LiteNode& node, Builder& build) {
  const Picks picks = suppressInputs(node, build);
  return {picks.boxes, picks.scores, picks.count};
}

// (offsets[1, boxes, 4 or more], scores[1, boxes, classes], anchors[boxes, 4]) -> boxes, classes, scores, count.
// Offsets and anchors are y, x, height, width. The scores may start with the background's.
Values importPostProcess(LiteNode& node, Builder& build) {
  const auto options = readFlexMap(node.customOptions());
  const auto option = [&](std::string_view name, std::optional<float> fallback = {}) {
    const auto found = options.find(name);
    require(found != options.end() || fallback, "the op lacks its option '", name, "'");
    return found != options.end() ? found->second : *fallback;
  };
  const int64_t places = truncateToInteger(option("max_detections"));
  const int64_t classCount = truncateToInteger(option("num_classes"));
  const int64_t classesPerBox = truncateToInteger(option("max_classes_per_detection"));
  const int64_t mostOfOneClass = truncateToInteger(option("detections_per_class", 100));
  const bool byClass = option("use_regular_nms", 0) != 0;
  for (const int64_t count : {places, classCount, classesPerBox, mostOfOneClass})
    require(count > 0 && count <= kEnd, "a number of detections or classes cannot be ", count);

  Value* offsets = build.transpose(build.squeeze(node.input(0), {0}), {1, 0});
  Value* anchors = build.transpose(node.input(2), {1, 0});
  const auto scaled = [&](int64_t from, const char* first, const char* second) {
    return build.div(build.slice(offsets, 0, from, from + 2), build.floats({2, 1}, {option(first), option(second)}));
  };
  Value* anchorSizes = build.slice(anchors, 0, 2, 4);
  Value* centres = build.add(build.mul(scaled(0, "y_scale", "x_scale"), anchorSizes), build.slice(anchors, 0, 0, 2));
  Value* halves = build.mul(build.unary(op::Exp, scaled(2, "h_scale", "w_scale")), build.mul(anchorSizes, 0.5F));
  Value* starts = build.sub(centres, halves);
  Value* ends = build.add(centres, halves);

  Value* all = build.slice(build.squeeze(assumeRank(build, node.input(1), 3), {0}), 1, -classCount, kEnd);
  require(!conflict(all->type.dim(1), classCount), "there are not scores for ", classCount, " classes");
  Value* scores = build.transpose(byClass ? all : build.reduce(op::ReduceMax, all, {1}, true), {1, 0});
  scores = build.select(build.greaterOrEqual(scores, option("nms_score_threshold")), scores, kDropped);
  const auto lowered = [&](Value* rivals, Value* overlaps) {
    return build.select(build.greater(overlaps, option("nms_iou_threshold")), kDropped, rivals);
  };
  const Picks picks = suppress(build, {starts, ends, scores, build.scalar(Element::I64, places), lowered,
                                       byClass && mostOfOneClass < places ? mostOfOneClass : 0});

  // Each is [places, entries of a place, ...].
  Value* boxes =
      build.gather(build.transpose(build.concat({starts, ends}, 0), {1, 0}), build.unsqueeze(picks.boxes, {1}), 0);
  Values best{build.unsqueeze(picks.scores, {1}), build.unsqueeze(picks.classes, {1})};
  if (!byClass) {
    Value* count = build.scalar(Element::I64, std::min(classesPerBox, classCount));
    best = build.topK(build.gather(all, picks.boxes, 0), count, 1, true);
    boxes = build.expand(boxes, {1, count, 1});
  }
  const auto listed = [&](Value* entries) {
    const int64_t rank = entries->type.rank();
    entries = build.select(placeAt(build, picks.isFilled, 0, rank), build.cast(entries, Element::F32), 0);
    if (const int64_t axis = byClass ? 0 : 1; classesPerBox > 1) {
      Value* missing = build.sub(byClass ? places * classesPerBox : classesPerBox, build.dim(entries, axis));
      entries = padAxis(build, entries, axis, 0, missing, 0);
    }
    return build.reshape(entries, {1, places * classesPerBox, build.shapeOf(entries, 2, rank)});
  };
  return {listed(boxes), listed(best[1]), listed(best[0]), build.reshape(build.cast(picks.count, Element::F32), {1})};
}

}  // namespace

OpRows detectionOps() {
  return {
      {"NON_MAX_SUPPRESSION_V4", importSuppressionV4},
      {"NON_MAX_SUPPRESSION_V5", importSuppressionV5},
      {"TFLite_Detection_PostProcess", importPostProcess, OpKind::Custom, "Places past the count hold zeros."},
  };
}

}  // namespace tomnn::tflite
