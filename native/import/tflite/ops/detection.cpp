// Non-maximum suppression, whose results have a fixed length in TFLite.
#include "import/tflite/flex_map.hpp"
#include "import/tflite/table.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/builders/suppression.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/inference.hpp"

namespace tomnn::tflite {
namespace {

using namespace compose;

// With a sixth input above 0, overlapping boxes lose some of their score.
Picks suppressInputs(LiteNode& node, Builder& build) {
  const auto scalar = [&](size_t index) { return toScalar(build, node.input(index)); };
  const Values given{node.input(0), node.input(1), scalar(2), scalar(3), scalar(4)};
  return suppressSoftly(build, given, node.hasInput(5) ? scalar(5) : build.scalar(Element::F32, 0));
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
