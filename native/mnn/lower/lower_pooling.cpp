// MaxPool(x), AveragePool(x)  ->  mnn.Pooling(x)
// The runtime pools two axes, without dilation. Pools are separable, so other ranks are reshaped to that. Its own
// `ceilModel` keeps a window that starts in the padding, so `ceil` becomes more padding at the end, which holds at any
// size. It counts the leading padding at both ends, so uneven padding that counts is made real. What is left, dilated
// windows and those that may see nothing but padding, is expanded.
// The GPUs' pools never count padding, and misplace some windows that start in it. There it is made real too.
#include "ops/expansions/pooling.hpp"

#include "mnn/ops/ops.hpp"
#include "mnn/target/target.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

bool hasKernel(const Pooling& pooling) {
  for (size_t axis = 0; axis < pooling.axes(); ++axis) {
    const int64_t kernel = pooling.kernel[axis];
    if (pooling.span(axis) != kernel || pooling.window.pads[axis] >= kernel || pooling.reach(axis) >= kernel)
      return false;
  }
  return true;
}

// A pool of two axes, which does to them what `pooling` does to `rows` and `columns`; -1 is to do nothing.
Pooling planar(const Pooling& pooling, int64_t rows, int64_t columns) {
  Pooling result{{1, 1}, Window::plain(2), pooling.ceil, pooling.countPads};
  result.window.same = pooling.window.same;
  for (const size_t to : {0, 1}) {
    const int64_t from = to == 0 ? rows : columns;
    if (from < 0) continue;
    result.kernel[to] = pooling.kernel[from];
    result.window.strides[to] = pooling.window.strides[from];
    result.window.pads[to] = pooling.window.pads[from];
    result.window.pads[to + 2] = pooling.window.pads[pooling.axes() + from];
  }
  return result;
}

bool changesAxis(const Pooling& pooling, size_t axis) {
  return pooling.kernel[axis] > 1 || pooling.window.strides[axis] > 1;
}

Value* poolByPlanes(Builder& build, const OpDef& op, Value* x, const Pooling& pooling) {
  if (pooling.axes() == 1) {
    return build.squeeze(build.apply(op, {build.unsqueeze(x, {3})}, planar(pooling, 0, -1).attributes()), {3});
  }
  const int64_t rank = x->type.rank();
  const auto countOf = [&](int64_t from, int64_t to) {
    return build.reduce(op::ReduceProd, build.shapeOf(x, from, to), {0}, false);
  };
  Value* planes = build.reshape(x, {build.dim(x, 0), countOf(1, rank - 2), build.shapeOf(x, rank - 2, rank)});
  planes = build.apply(op, {planes}, planar(pooling, rank - 4, rank - 3).attributes());
  x = build.reshape(planes, {build.shapeOf(x, 0, rank - 2), build.shapeOf(planes, 2, 4)});
  for (int64_t at = 2; at < rank - 2; ++at) {
    if (!changesAxis(pooling, at - 2)) continue;
    planes = build.reshape(x, {build.dim(x, 0), countOf(1, at), build.dim(x, at), countOf(at + 1, rank)});
    planes = build.apply(op, {planes}, planar(pooling, at - 2, -1).attributes());
    x = build.reshape(planes, {build.shapeOf(x, 0, at), build.dim(planes, 2), build.shapeOf(x, at + 1, rank)});
  }
  return x;
}

bool countsUnevenPads(const Pooling& pooling) {
  if (!pooling.countPads) return false;
  const Window& window = pooling.window;
  for (const size_t axis : {0, 1}) {
    const bool evenIfSame = pooling.kernel[axis] == 1 || (window.strides[axis] == 1 && pooling.kernel[axis] % 2 == 1);
    if (window.same ? !evenIfSame : window.pads[axis] != window.pads[axis + 2]) return true;
  }
  return false;
}

// The padding in front of an axis, unless it depends on an open size.
std::optional<int64_t> leadingPad(const Pooling& pooling, size_t axis, const Dim& size) {
  const Window& window = pooling.window;
  const int64_t kernel = pooling.kernel[axis];
  const int64_t stride = window.strides[axis];
  if (!window.same) return window.pads[axis];
  if (stride == 1 || kernel <= 2) return (kernel - 1) / 2;
  if (!size.isStatic()) return std::nullopt;
  return std::max<int64_t>(kernel - 1 - (size.value() + stride - 1) % stride, 0) / 2;
}

// Spells `same` as pads where those are fixed, even and needed.
void spellSame(Pooling& pooling, const Type& x) {
  const auto sizeOr1 = [&](int64_t axis) { return x.dim(axis).isStatic() ? x.dim(axis).value() : 1; };
  for (const size_t axis : {0, 1}) {
    if (pooling.window.strides[axis] > 1 && !x.dim(static_cast<int64_t>(axis) + 2).isStatic()) return;
  }
  const Window spelt = pooling.window.explicitFor({sizeOr1(2), sizeOr1(3)}, pooling.kernel);
  if (!spelt.hasPads() || spelt.isPaddedUnevenly()) return;
  pooling.window = spelt;
  pooling.ceil = false;
}

bool gpusMisplacePads(const Pooling& pooling, const Type& x, const Target& target) {
  // An open size is taken to be at least this.
  constexpr int64_t kSmallestImage = 3;
  const Window& window = pooling.window;
  const bool isPadded = window.same ? pooling.kernel != Ints{1, 1} : window.hasPads();
  if (pooling.countPads && isPadded && target.suffers(fault::kPoolPadding)) return true;
  for (const size_t axis : {0, 1}) {
    const Dim& size = x.dim(static_cast<int64_t>(axis) + 2);
    if (leadingPad(pooling, axis, size) == 0) continue;
    const bool isCutDown = pooling.kernel[axis] > (size.isStatic() ? size.value() : kSmallestImage);
    if ((isCutDown && target.suffers(fault::kPoolPadding)) || (window.same && target.suffers(fault::kPoolSame)))
      return true;
  }
  return false;
}

// Pads x, and leaves the pool only what `ceil` adds, which does not count.
Value* poolWithRealPads(Builder& build, const OpDef& op, Value* x, const Pooling& pooling) {
  const WindowPlacement rows = placeWindows(build, x, pooling, 0);
  const WindowPlacement columns = placeWindows(build, x, pooling, 1);
  Pooling rest{pooling.kernel, pooling.window};
  rest.window.pads = {0, 0, pooling.reach(0) - pooling.window.pads[2], pooling.reach(1) - pooling.window.pads[3]};
  rest.window.same = false;
  const auto pool = [&](Value* image, float filler) {
    Value* padded = build.pad(image, {0, 0, rows.before, columns.before, 0, 0, rows.after, columns.after}, filler);
    return build.apply(op, {padded}, rest.attributes());
  };
  if (&op == &op::MaxPool) return pool(x, -kFloatInfinity);
  Value* means = pool(x, 0);
  if (pooling.countPads) return means;
  Value* shares = pool(build.fill({1, 1, build.shapeOf(x, 2, 4)}, Element::F32, 1), 0);
  return build.mul(means, build.unary(op::Reciprocal, shares));
}

Attributes parametersOf(const Pooling& pooling, bool average) {
  const Window& window = pooling.window;
  Attributes result{{"type", average ? "AVEPOOL" : "MAXPOOL"},
                    {"kernelY", pooling.kernel[0]},
                    {"kernelX", pooling.kernel[1]},
                    {"strideY", window.strides[0]},
                    {"strideX", window.strides[1]},
                    {"padType", window.same ? "SAME" : "CAFFE"},
                    {"ceilModel", false}};
  if (average) result.set({"countType", pooling.countPads ? "INCLUDE_PADDING" : "EXCLUDE_PADDING"});
  if (window.same) return result;
  const Ints pads{window.pads[0], window.pads[1], pooling.reach(0), pooling.reach(1)};
  if (pads[0] != pads[2] || pads[1] != pads[3]) result.set({"pads", pads});
  // Vulkan and Metal read these even so.
  if (pads[0] > 0 || pads[1] > 0) {
    result.set({"padY", pads[0]});
    result.set({"padX", pads[1]});
  }
  return result;
}

}  // namespace

bool lowerPooling(Node& node, Rewriter& rewriter) {
  const bool average = node.is(op::AveragePool);
  if (!average && !node.is(op::MaxPool)) return false;
  rewriter.at(node);
  Pooling pooling = Pooling::of(node.attributes);
  Value* x = node.operand(0);
  if (!hasKernel(pooling)) {
    const Expansion expand = average ? expandAveragePool : expandMaxPool;
    return rewriter.replace(node, expand(rewriter, {x}, node.attributes));
  }
  if (pooling.axes() != 2) return rewriter.replace(node, poolByPlanes(rewriter, *node.op, x, pooling));
  const Target target = targetOf(rewriter.options());
  if (pooling.window.same && target.suffers(fault::kPoolSame)) spellSame(pooling, x->type);
  if ((average && countsUnevenPads(pooling)) || gpusMisplacePads(pooling, x->type, target))
    return rewriter.replace(node, poolWithRealPads(rewriter, *node.op, x, pooling));
  Node& lowered = rewriter.createTyped(mnn_op::Pooling, {x}, parametersOf(pooling, average), {node.result()->type});
  return rewriter.replace(node, lowered.results());
}

}  // namespace tomnn
