// Resizing, cropping and detection.
#include <limits>
#include "import/tensorflow/ops/image_layout.hpp"
#include "import/tensorflow/table.hpp"
#include "ops/builders/suppression.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::tensorflow {
namespace {

constexpr float kSuppressed = std::numeric_limits<float>::lowest();

Value* importResize(TfNode& node, Builder& build) {
  const std::string_view mode = node.op() == "ResizeBilinear"  ? "linear"
                                : node.op() == "ResizeBicubic" ? "cubic"
                                                               : "nearest";
  return compose::resizeLast(build, node.input(0, 4), node.input(1, 1), mode, node.flag("align_corners"),
                             node.flag("half_pixel_centers"));
}

Value* importDepthAndSpace(TfNode& node, Builder& build) {
  const ImageLayout layout(node, 2);
  const auto move = node.op() == "DepthToSpace" ? compose::depthToSpaceLast : compose::spaceToDepthLast;
  return layout.output(build, move(build, layout.input(node, build, 0), node.integer("block_size")));
}

// Where the samples of each box lie along one axis of the image, each as [boxes, samples].
struct Samples {
  Value* lower;
  Value* upper;
  Value* fraction;
  Value* isInside;
};

Samples sampleBoxes(Builder& build, Value* image, Value* boxes, int64_t axis, int64_t count, bool isNearest) {
  Value* last = build.cast(build.sub(build.dim(image, axis + 1), 1), Element::F32);
  Value* from = build.slice(boxes, 1, axis, axis + 1);
  Value* to = build.slice(boxes, 1, axis + 2, axis + 3);
  Value* at = build.mul(build.mul(build.add(from, to), 0.5F), last);
  if (count != 1) {
    Value* step = build.div(build.mul(build.sub(to, from), last), count - 1);
    at = build.add(build.mul(from, last), build.mul(realIota(build, count), step));
  }
  Value* isInside = build.binary(op::And, build.greaterOrEqual(at, 0), build.lessOrEqual(at, last));
  at = build.select(isInside, at, 0);
  Value* lower = build.unary(op::Floor, isNearest ? build.add(at, 0.5F) : at);
  return {build.cast(lower, Element::I64), build.cast(build.min(build.add(lower, 1), last), Element::I64),
          build.sub(at, lower), isInside};
}

Value* importCropAndResize(TfNode& node, Builder& build) {
  const std::string method = node.text("method", "bilinear");
  if (method != "bilinear" && method != "nearest") node.refuse("method");
  Value* image = build.cast(node.input(0, 4), Element::F32);
  const Ints size = node.intsInput(3);
  require(size.size() == 2 && size[0] > 0 && size[1] > 0, "a crop cannot have the size ", size);
  const Samples y = sampleBoxes(build, image, node.input(1, 2), 0, size[0], method == "nearest");
  const Samples x = sampleBoxes(build, image, node.input(1, 2), 1, size[1], method == "nearest");
  Value* pixels = build.reshape(image, {compose::countOf(build, image, 0, 3), build.dim(image, 3)});
  Value* firstRows = build.unsqueeze(build.mul(build.list({node.input(2, 1)}), build.dim(image, 1)), {1});
  const auto pick = [&](Value* row, Value* column) {
    Value* starts = build.mul(build.add(firstRows, row), build.dim(image, 2));
    return build.gather(pixels, build.add(build.unsqueeze(starts, {2}), build.unsqueeze(column, {1})), 0);
  };
  const auto blend = [&](Value* a, Value* b, Value* fraction, int64_t across) {
    return build.add(a, build.mul(build.sub(b, a), build.unsqueeze(fraction, {across, 3})));
  };
  Value* crops = pick(y.lower, x.lower);
  if (method == "bilinear") {
    Value* top = blend(crops, pick(y.lower, x.upper), x.fraction, 1);
    Value* bottomLeft = pick(y.upper, x.lower);
    crops = blend(top, blend(bottomLeft, pick(y.upper, x.upper), x.fraction, 1), y.fraction, 2);
  }
  Value* isInside = build.binary(op::And, build.unsqueeze(y.isInside, {2, 3}), build.unsqueeze(x.isInside, {1, 3}));
  return build.select(isInside, crops, node.real("extrapolation_value", 0));
}

// No overlap drops a box outright here.
Items importSoftSuppression(TfNode& node, Builder& build) {
  Value* sigma = node.input(5, 0);
  Value* overlap = build.select(build.greater(sigma, 0), 2, build.add(node.input(3, 0), 1e-7F));
  const compose::Picks picks = compose::suppressSoftly(
      build, {node.input(0, 2), node.input(1, 1), node.input(2, 0), overlap, node.input(4, 0)}, sigma);
  const bool pads = node.flag("pad_to_max_output_size");
  const auto filled = [&](Value* places) { return pads ? places : build.slice(places, 0, 0, picks.count); };
  return {filled(build.cast(picks.boxes, Element::I32)), filled(picks.scores), picks.count};
}

Items importNonMaxSuppression(TfNode& node, Builder& build) {
  if (node.op().ends_with("V5") && (!node.input(5)->constant() || node.floatInput(5) != 0))
    return importSoftSuppression(node, build);
  Value* scores = node.input(1, 1);
  Value* limit = build.cast(node.input(2, 0), Element::I64);
  Value* overlap =
      node.inputCount() > 3 ? node.input(3, 0) : build.scalar(Element::F32, node.real("iou_threshold", 0.5F));
  Value* threshold = node.inputCount() > 4 ? node.input(4, 0) : build.scalar(Element::F32, kSuppressed);
  Value* found = build.apply(op::NonMaxSuppression, {build.unsqueeze(node.input(0, 2), {0}),
                                                     build.unsqueeze(scores, {0, 1}), limit, overlap, threshold});
  Value* chosen = build.squeeze(build.slice(found, 1, 2, 3), {1});
  Value* count = build.dim(chosen, 0);
  Items outputs{build.cast(chosen, Element::I32)};
  if (node.op().ends_with("V5")) outputs.emplace_back(build.gather(scores, chosen, 0));
  if (node.flag("pad_to_max_output_size")) {
    for (Item& output : outputs) output = build.pad(output.tensor, {0, build.sub(limit, count)});
  }
  if (node.op().ends_with("V4") || node.op().ends_with("V5")) outputs.emplace_back(build.cast(count, Element::I32));
  return outputs;
}

// As [batch, classes * boxes]: the scores that survive suppression, among `kSuppressed`, and a 1 for each of them.
std::pair<Value*, Value*> survivors(TfNode& node, Builder& build) {
  Value* boxes = build.transpose(node.input(0, 4), {0, 2, 1, 3});
  Value* scores = build.transpose(node.input(1, 3), {0, 2, 1});
  Value* batch = build.dim(scores, 0);
  Value* count = build.dim(scores, 2);
  // Where each class has its own boxes, it is an image of its own.
  boxes = build.reshape(boxes, {compose::countOf(build, boxes, 0, 2), count, 4});
  scores = build.reshape(scores, {build.dim(boxes, 0), -1, count});
  Value* found = build.apply(op::NonMaxSuppression, {boxes, scores, build.cast(node.input(2, 0), Element::I64),
                                                     node.input(4, 0), node.input(5, 0)});
  Value* kept = build.apply(op::GatherND, {scores, found}, {{attr::nonNegative, true}});
  const auto among = [&](float others, Value* updates) {
    Value* none = build.fill({build.shapeOf(scores)}, Element::F32, others);
    return build.reshape(build.scatterND(none, found, updates), {batch, -1});
  };
  return {among(kSuppressed, kept), among(0, build.fill({build.shapeOf(kept)}, Element::F32, 1))};
}

Items importCombinedSuppression(TfNode& node, Builder& build) {
  const auto [candidates, marks] = survivors(node, build);
  Value* boxes = node.input(0);
  Value* limit = build.cast(node.input(3, 0), Element::I64);
  if (node.flag("pad_per_class")) {
    limit = build.min(limit, build.mul(build.cast(node.input(2), Element::I64), build.dim(node.input(1), 2)));
  }
  const Values best = build.topK(build.pad(candidates, {0, 0, 0, limit}, kSuppressed), limit, 1, true);
  // They are counted, since fp16 does not keep `kSuppressed` to compare with.
  Value* count = build.reduce(op::ReduceSum, build.cast(marks, Element::I64), {1}, true);
  Value* isValid = build.greater(count, build.unsqueeze(build.iota(limit), {0}));
  Value* places = build.select(isValid, best[1], 0);
  Value* classes = build.div(places, build.dim(boxes, 1));
  Value* images = build.unsqueeze(build.iota(build.dim(boxes, 0)), {1});
  Value* rows =
      build.add(build.mul(images, build.dim(boxes, 1)), build.binary(op::FloorMod, places, build.dim(boxes, 1)));
  rows = build.add(build.mul(rows, build.dim(boxes, 2)), build.binary(op::FloorMod, classes, build.dim(boxes, 2)));
  Value* chosen = build.gather(build.reshape(boxes, {-1, 4}), rows, 0);
  if (node.flag("clip_boxes", true)) chosen = build.clamp(chosen, 0, 1);
  return {build.select(build.unsqueeze(isValid, {2}), chosen, 0), build.select(isValid, best[0], 0),
          build.cast(classes, Element::F32),
          build.reduce(op::ReduceSum, build.cast(isValid, Element::I32), {1}, false)};
}

}  // namespace

OpRows imageOps() {
  return {
      {"ResizeBilinear ResizeBicubic ResizeNearestNeighbor", importResize},
      {"DepthToSpace SpaceToDepth", importDepthAndSpace},
      {"CropAndResize", importCropAndResize, "With a constant size."},
      {"NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4", importNonMaxSuppression,
       outputs("selected_indices valid_outputs")},
      {"NonMaxSuppressionV5", importNonMaxSuppression, outputs("selected_indices selected_scores valid_outputs")},
      {"CombinedNonMaxSuppression", importCombinedSuppression,
       outputs("nmsed_boxes nmsed_scores nmsed_classes valid_detections")},
  };
}

}  // namespace tomnn::tensorflow
