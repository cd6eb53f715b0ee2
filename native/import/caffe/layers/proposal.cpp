// Faster R-CNN's region proposals. Boxes are in pixels, and include their second corner.
#include <cmath>

#include "import/caffe/layers/boxes.hpp"
#include "ops/expansions/parts.hpp"
#include "support/bounds.hpp"

namespace tomnn::caffe {
namespace {

struct Proposing {
  int64_t stride = 16;
  int64_t baseSize = 16;
  int64_t minSize = 16;
  Floats ratios{0.5F, 1, 2};
  Floats scales{8, 16, 32};
  int64_t before = 6000;  // How many boxes go into the suppression, and how many come out.
  int64_t after = 300;
  float overlap = 0.7F;
};

// Those of the first cell, with the second corner outside the box.
Value* anchorsOf(Builder& build, const Proposing& settings) {
  constexpr int64_t kMostSettings = 256;
  requireAtMost(std::ssize(settings.ratios), kMostSettings, "ratios");
  requireAtMost(std::ssize(settings.scales), kMostSettings, "scales");
  const auto base = static_cast<float>(settings.baseSize);
  Floats corners;
  for (const float ratio : settings.ratios) {
    require(ratio > 0, "a ratio must be positive");
    const float width = std::nearbyint(std::sqrt(base * base / ratio));
    const float height = std::nearbyint(width * ratio);
    for (const float scale : settings.scales) {
      for (const float side : {-width, -height, width, height}) corners.push_back((base + side * scale) / 2);
    }
  }
  return build.floats({std::ssize(corners) / 4, 4}, corners);
}

// The bottoms are the scores [1, 2 * anchors, H, W], the deltas [1, 4 * anchors, H, W] and the image's height, width
// and scale.
Values propose(Layer& layer, Builder& build, const Proposing& settings) {
  Value* anchors = anchorsOf(build, settings);
  const Dim count = anchors->type.dim(0);
  Value* scores = layer.image(0);
  Value* deltas = layer.image(1);
  require(compatible(scores->type, {Element::F32, Dims{1, count * 2, deltas->type.dim(2), deltas->type.dim(3)}}) &&
              !conflict(deltas->type.dim(0), 1) && !conflict(deltas->type.dim(1), count * 4),
          "the scores ", describe(scores->type), " and the deltas ", describe(deltas->type), " are not those of ",
          count.value(), " anchors in one image");
  Value* info = build.reshape(layer.bottom(2), {-1});
  require(info->type.count().value_or(3) >= 3, "the third bottom must hold the image's height, width and scale");

  Value* grid = build.add(cellPositions(build, scores, 0, settings.stride, settings.stride), anchors);
  deltas = build.reshape(build.transpose(deltas, {0, 2, 3, 1}), {1, -1, 4});
  Value* boxes = moveAndScale(build, build.reshape(grid, {1, -1, 4}), deltas);
  boxes = build.max(build.min(boxes, build.sub(build.gather(info, build.ints({1, 0, 1, 0}), 0), 1)), 0);
  Value* start = firstHalf(build, boxes);
  Value* side = build.reduce(op::ReduceMin, build.add(build.sub(secondHalf(build, boxes), start), 1), {2}, false);
  Value* isLarge = build.greaterOrEqual(side, build.mul(entryAt(build, info, 0, 2), settings.minSize));
  scores = build.reshape(build.transpose(build.slice(scores, 1, count.value(), kEnd), {0, 2, 3, 1}), {1, -1});

  const Ranking ranking = rank(build, {build.select(isLarge, scores, kNoScore), boxes}, settings.before);
  const Ranking covered{ranking.scores, build.add(ranking.boxes, build.floats({4}, {0, 0, 1, 1}))};
  Value* kept = survivors(build, covered, kNoScore, settings.overlap, settings.after);
  Value* regions = padAxis(build, build.reshape(ranking.boxes, {-1, 4}), 1, 1, 0, 0);
  return {rowsWhere(build, regions, kept), rowsWhere(build, build.reshape(ranking.scores, {-1, 1}), kept)};
}

// From YAML such as "'feat_stride': 16 \n'scales': !!python/tuple [4, 8, 16]", which is nearly the text format.
Proposing pythonSettings(std::string_view yaml) {
  constexpr std::string_view kTuple = "!!python/tuple";
  std::string text(yaml);
  if (const size_t at = text.find(kTuple); at != std::string::npos) text.erase(at, kTuple.size());
  std::erase_if(text, [](char letter) { return std::string_view("'\"{}").find(letter) != std::string_view::npos; });
  Proposing settings;
  try {
    const TextField message = protobuf::parseText(text);
    ReadFields read;
    const Params params(&message, read);
    settings.stride = params.positive("feat_stride", settings.stride);
    if (params.has("scales")) settings.scales = params.reals("scales");
    params.requireAllRead();
  } catch (const Failure&) {
    refuseSetting("a 'param_str' with more than 'feat_stride' and 'scales'");
  }
  return settings;
}

}  // namespace

Values importProposal(Layer& layer, Builder& build) {
  const Params params = layer.params("proposal_param");
  Proposing settings;
  settings.stride = params.positive("feat_stride", settings.stride);
  settings.baseSize = params.positive("base_size", settings.baseSize);
  settings.minSize = params.integer("min_size", settings.minSize);
  if (params.has("ratio")) settings.ratios = params.reals("ratio");
  if (params.has("scale")) settings.scales = params.reals("scale");
  settings.before = params.positive("pre_nms_topn", settings.before);
  settings.after = params.positive("post_nms_topn", settings.after);
  settings.overlap = params.real("nms_thresh", settings.overlap);
  return propose(layer, build, settings);
}

Values importPython(Layer& layer, Builder& build) {
  const Params params = layer.params("python_param");
  const std::string name = cat(params.text("module"), ".", params.text("layer"));
  if (name != "rpn.proposal_layer.ProposalLayer") {
    fail(Code::UnsupportedOp, cat("the layer runs the Python code ", name, ", which is not part of the model"));
  }
  return propose(layer, build, pythonSettings(params.text("param_str")));
}

}  // namespace tomnn::caffe
