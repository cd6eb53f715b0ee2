// Ops that read a shape, or change it and leave the elements in their order.
#include <algorithm>

#include "import/onnx/table.hpp"
#include "ops/builders/movement.hpp"
#include "ops/builders/shapes.hpp"

namespace tomnn::onnx {
namespace {

Value* importShape(OnnxNode& node, Builder& build) {
  Value* x = node.input(0);
  if (!node.has("start") && !node.has("end")) return build.shapeOf(x);
  const int64_t start = std::clamp(node.integer("start", 0), -kEnd, kEnd);
  const int64_t end = std::clamp(node.integer("end", kEnd), -kEnd, kEnd);
  if (!x->type.hasRank()) return build.slice(build.shapeOf(x), 0, start, end);
  const int64_t rank = x->type.rank();
  const auto place = [&](int64_t axis) { return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank); };
  return build.shapeOf(x, place(start), std::max(place(start), place(end)));
}

Value* importSize(OnnxNode& node, Builder& build) {
  Value* x = node.input(0);
  if (x->type.hasRank()) return compose::countOf(build, x, 0, x->type.rank());
  return build.dim(build.reshapeKeeping(x, {-1}), 0);
}

Value* importReshape(OnnxNode& node, Builder& build) {
  Value* shape = node.has("shape") ? build.ints(node.ints("shape")) : node.input(1);
  return build.apply(op::Reshape, {node.input(0), shape},
                     node.flag("allowzero") ? Attributes{{attr::allowZero, true}} : Attributes{});
}

Value* importFlatten(OnnxNode& node, Builder& build) {
  Value* x = node.input(0);
  int64_t axis = node.integer("axis", 1);
  if (axis == 0) return build.reshapeKeeping(x, {1, -1});
  if (axis == 1 && !x->type.hasRank()) return build.reshapeKeeping(x, {0, -1});
  const int64_t rank = x->type.rank();
  if (axis != rank) axis = checkedAxis(axis, rank);
  if (axis == 1) return compose::mergeAxesFrom(build, x, 1);
  return build.reshape(x, {compose::countOf(build, x, 0, axis), compose::countOf(build, x, axis, rank)});
}

Value* importSqueeze(OnnxNode& node, Builder& build) {
  Value* axes = attributeOrInput(node, build, "axes", 1);
  if (axes == nullptr || axes->type.count() == 0) return compose::squeezeAll(build, node.input(0));
  const std::optional<Ints> known = compose::knownInts(axes);
  return known ? build.squeeze(node.input(0), *known) : compose::squeezeAt(build, node.input(0), axes);
}

Value* importUnsqueeze(OnnxNode& node, Builder& build) {
  Value* axes = attributeOrInput(node, build, "axes", 1);
  require(axes != nullptr, "the axes are missing");
  const std::optional<Ints> known = compose::knownInts(axes);
  return known ? build.unsqueeze(node.input(0), *known) : compose::unsqueezeAt(build, node.input(0), axes);
}

}  // namespace

OpRows reshapeOps() {
  return {
      {"Shape", importShape},
      {"Size", importSize},
      {"Reshape", importReshape},
      {"Flatten", importFlatten},
      {"Squeeze", importSqueeze, "Without axes, an open dimension makes the result's rank unknown."},
      {"Unsqueeze", importUnsqueeze},
  };
}

}  // namespace tomnn::onnx
