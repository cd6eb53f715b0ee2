// SSD's PriorBox and DetectionOutput.
#include <algorithm>
#include <cmath>

#include "import/caffe/layers/boxes.hpp"
#include "import/caffe/table.hpp"
#include "ops/expansions/parts.hpp"
#include "support/bounds.hpp"

namespace tomnn::caffe {
namespace {

constexpr int64_t kMostPriorSettings = 256;
constexpr int64_t kMostClasses = 1 << 20;

// Without 1, and without repeats.
Floats aspectRatios(const Params& params) {
  const bool flips = params.flag("flip", true);
  const Floats given = params.reals("aspect_ratio");
  requireAtMost(std::ssize(given), kMostPriorSettings, "aspect ratios");
  Floats ratios{1};
  for (const float ratio : given) {
    require(ratio > 0, "an aspect ratio must be positive");
    if (std::ranges::any_of(ratios, [&](float known) { return std::abs(ratio - known) < 1e-6F; })) continue;
    ratios.push_back(ratio);
    if (flips) ratios.push_back(1 / ratio);
  }
  return {ratios.begin() + 1, ratios.end()};
}

// The boxes of one cell, around its centre.
Floats priorShapes(const Params& params) {
  const Floats smallest = params.reals("min_size");
  const Floats largest = params.reals("max_size");
  requireAtMost(std::ssize(smallest), kMostPriorSettings, "sizes");
  require(!smallest.empty() && (largest.empty() || largest.size() == smallest.size()),
          "the layer needs a 'min_size', and a 'max_size' for each or for none");
  const Floats ratios = aspectRatios(params);
  Floats corners;
  const auto add = [&](float width, float height) {
    corners.insert(corners.end(), {-width / 2, -height / 2, width / 2, height / 2});
  };
  for (size_t i = 0; i < smallest.size(); ++i) {
    const float size = smallest[i];
    add(size, size);
    if (!largest.empty()) add(std::sqrt(size * largest[i]), std::sqrt(size * largest[i]));
    for (const float ratio : ratios) add(size * std::sqrt(ratio), size / std::sqrt(ratio));
  }
  return corners;
}

// [1, 2, priors * 4]: the boxes as shares of the image, then their variances.
Values importPriorBox(Layer& layer, Builder& build) {
  const Params params = layer.params("prior_box_param");
  Value* features = layer.image(0);
  Value* image = layer.image(1);
  const auto extentOf = [&](std::string_view name, int64_t axis) {
    const int64_t given = params.integer(name, params.integer("img_size", 0));
    return given > 0 ? build.scalar(Element::F32, given) : realDim(build, image, axis);
  };
  const auto stepOf = [&](std::string_view name, Value* extent, int64_t axis) {
    const float given = params.real(name, params.real("step", 0));
    return given > 0 ? build.scalar(Element::F32, given) : build.div(extent, realDim(build, features, axis));
  };
  Value* height = extentOf("img_h", 2);
  Value* width = extentOf("img_w", 3);
  Value* stepY = stepOf("step_h", height, 2);
  Value* centres = cellPositions(build, features, params.real("offset", 0.5F), stepOf("step_w", width, 3), stepY);
  const Floats shapes = priorShapes(params);
  Value* boxes = build.reshape(build.add(centres, build.floats({std::ssize(shapes) / 4, 4}, shapes)), {-1, 4});
  Value* extents = build.concat({build.unsqueeze(width, {0}), build.unsqueeze(height, {0})}, 0);
  boxes = build.div(boxes, build.concat({extents, extents}, 0));
  if (params.flag("clip", false)) boxes = build.clamp(boxes, 0, 1);

  Floats variances = params.reals("variance");
  if (variances.size() <= 1) variances.resize(4, variances.empty() ? 0.1F : float{variances[0]});
  require(variances.size() == 4, "the layer takes one variance or four");
  Value* spread = build.expand(build.floats({4}, variances), {build.shapeOf(boxes)});
  return {build.reshape(build.concat({boxes, spread}, 0), {1, 2, -1})};
}

// [batch, 1 or classes, priors, 4]
Value* decodeBoxes(Layer& layer, Builder& build, const Params& params, int64_t boxClasses) {
  Value* pairs = build.reshape(build.slice(layer.bottom(2), 0, 0, 1), {2, -1, 4});
  Value* priors = entryAt(build, pairs, 0, 0);
  Value* deltas = build.transpose(build.reshapeKeeping(layer.bottom(0), {0, -1, boxClasses, 4}), {0, 2, 1, 3});
  require(!conflict(deltas->type.dim(2), priors->type.dim(0)), "the locations ", describe(layer.bottom(0)->type),
          " do not fit the priors ", describe(layer.bottom(2)->type));
  if (!params.flag("variance_encoded_in_target", false)) deltas = build.mul(deltas, entryAt(build, pairs, 0, 1));
  const std::string_view code = params.choice("code_type", {"CORNER", "CENTER_SIZE", "CORNER_SIZE"}, 1);
  if (code == "CENTER_SIZE") return moveAndScale(build, priors, deltas);
  if (code == "CORNER_SIZE") {
    Value* start = firstHalf(build, priors);
    Value* size = build.sub(secondHalf(build, priors), start);
    deltas = build.mul(deltas, build.concat({size, size}, -1));
  }
  return build.add(priors, deltas);
}

// Of the boxes that are kept in each image, only the `limit` best. Both are [batch, candidates].
Value* keepBest(Builder& build, Value* kept, Value* scores, int64_t limit) {
  const Values best = build.topK(build.select(kept, scores, kNoScore), build.min(build.dim(scores, 1), limit), 1, true);
  Value* none = build.fill({build.shapeOf(scores)}, Element::F32, 0);
  Value* marks = build.scatter(none, best[1], build.cast(build.greater(best[0], kNoScore), Element::F32), 1);
  return build.greater(marks, 0);
}

// The kept rows of image, label, score and box. When there is none, Caffe gives each image a row of -1.
Value* detectionRows(Builder& build, const Ranking& ranking, Value* kept, Value* batch, Value* labels) {
  Value* count = build.dim(ranking.scores, 1);
  Value* images = build.unsqueeze(realIota(build, batch), {1});
  const auto column = [&](Value* values) {
    return build.reshape(build.expand(values, {batch, build.dim(labels, 0), count}), {-1, 1});
  };
  Value* rows = build.concat({column(build.unsqueeze(images, {2})), column(build.unsqueeze(labels, {1})),
                              build.reshape(ranking.scores, {-1, 1}), build.reshape(ranking.boxes, {-1, 4})},
                             1);
  Value* blanks = build.concat({images, build.fill({batch, 6}, Element::F32, -1)}, 1);
  Value* marks = build.reshape(build.cast(kept, Element::F32), {-1});
  Value* isEmpty = build.expand(build.sub(1, build.reduce(op::ReduceMax, marks, {0}, true)), {batch});
  Value* table = build.concat({rows, blanks}, 0);
  return rowsWhere(build, table, build.greater(build.concat({marks, isEmpty}, 0), 0));
}

Values importDetectionOutput(Layer& layer, Builder& build) {
  const Params params = layer.params("detection_output_param");
  params.ignore({"save_output_param", "visualize", "visualize_threshold", "save_file"});
  const Params nms = params.child("nms_param");
  if (nms.real("eta", 1) != 1) refuseSetting("an adaptive threshold ('eta')");
  // A fourth bottom is the image to draw on.
  if (layer.bottomCount() == 4) layer.image(3);
  const int64_t classes = params.positive("num_classes");
  requireAtMost(classes, kMostClasses, "classes");
  const int64_t background = params.integer("background_label_id", 0);
  Ints foreground;
  for (int64_t label = 0; label < classes; ++label) {
    if (label != background) foreground.push_back(label);
  }
  require(!foreground.empty(), "the only class is the background");
  Value* labels = build.ints(foreground);

  const bool sharesBoxes = params.flag("share_location", true);
  Value* boxes = decodeBoxes(layer, build, params, sharesBoxes ? 1 : classes);
  if (params.flag("clip", false)) boxes = build.clamp(boxes, 0, 1);
  boxes = sharesBoxes ? build.expand(boxes, {1, std::ssize(foreground), 1, 1}) : build.gather(boxes, labels, 1);
  Value* scores =
      build.gather(build.transpose(build.reshapeKeeping(layer.bottom(1), {0, -1, classes}), {0, 2, 1}), labels, 1);
  require(!conflict(scores->type.dim(2), boxes->type.dim(2)) && !conflict(scores->type.dim(0), boxes->type.dim(0)),
          "the confidences ", describe(layer.bottom(1)->type), " do not fit the locations ",
          describe(layer.bottom(0)->type));
  Value* batch = build.dim(scores, 0);

  const Ranking ranking =
      rank(build, {build.reshape(scores, {-1, build.dim(scores, 2)}), boxes}, nms.integer("top_k", -1));
  Value* kept =
      survivors(build, ranking, params.real("confidence_threshold", kNoScore), nms.real("nms_threshold", 0.3F), kEnd);
  if (const int64_t limit = params.integer("keep_top_k", -1); limit >= 0) {
    Value* byImage = build.reshape(kept, {batch, -1});
    kept = keepBest(build, byImage, build.reshape(ranking.scores, {batch, -1}), params.positive("keep_top_k"));
  }
  return {build.unsqueeze(detectionRows(build, ranking, kept, batch, build.cast(labels, Element::F32)), {0, 1})};
}

}  // namespace

OpRows detectionLayers() {
  return {
      {"DetectionOutput", importDetectionOutput, "From SSD. Needs the Module API. `eta` is refused."},
      {"PriorBox", importPriorBox, "From SSD."},
      {"Proposal", importProposal, "Faster R-CNN's, for one image. Needs the Module API."},
      {"Python", importPython, "Only py-faster-rcnn's ProposalLayer, with that project's default test settings."},
  };
}

}  // namespace tomnn::caffe
