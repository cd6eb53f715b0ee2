// A convolution over one axis  ->  over two, the first of size 1
// A convolution over three or more  ->  over one fewer: the positions along the first go into the batch, and the taps
// along it into the channels. Only the runtime's 2-D convolutions have groups, fused activations and compression.

#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

Ints outputPadsOf(const Node& node, const Window& window) {
  return node.attributes.has(attr::outputPads) ? node.get(attr::outputPads) : Ints(window.axes(), 0);
}

Value* convolveLike(const Node& node, Value* x, Value* weights, const Window& window, const Ints& outputPads,
                    Builder& build) {
  Attributes attributes = window.attributes();
  if (node.get(attr::group) != 1) attributes.set({attr::group, node.get(attr::group)});
  if (node.attributes.has(attr::outputPads)) attributes.set({attr::outputPads, outputPads});
  Values operands = node.operands();
  operands[0] = x;
  operands[1] = weights;
  return build.apply(*node.op, operands, attributes);
}

Value* withAddedAxis(const Node& node, const Window& line, Builder& build) {
  const Window plane{{1, line.strides[0]}, {1, line.dilations[0]}, {0, line.pads[0], 0, line.pads[1]}, line.same};
  Value* x = build.unsqueeze(node.operand(0), {2});
  return build.squeeze(
      convolveLike(node, x, build.unsqueeze(node.operand(1), {2}), plane, {0, outputPadsOf(node, line)[0]}, build),
      {2});
}

// For each result position and tap along the first spatial axis, the input position; `size` where there is none.
Value* sourcePositions(const Node& node, const Window& window, Value* size, Builder& build) {
  const int64_t kernel = node.operand(1)->type.staticDims()[2];
  const int64_t stride = window.strides[0];
  const int64_t span = window.span(0, kernel);
  const int64_t padding = window.pads[0] + window.pads[window.axes()];
  Value* taps = build.mul(build.iota(kernel), window.dilations[0]);
  const auto positions = [&](Value* count) { return build.unsqueeze(build.iota(count), {1}); };
  Value* at = nullptr;
  if (node.is(op::ConvTranspose)) {
    Value* count = build.add(build.mul(size, stride), span - stride - padding + outputPadsOf(node, window)[0]);
    Value* scaled = build.sub(build.add(positions(count), window.pads[0]), taps);
    at = build.select(build.equal(build.binary(op::FloorMod, scaled, stride), 0), build.div(scaled, stride), -1);
  } else {
    Value* count = build.div(build.add(size, window.same ? stride - 1 : padding - span + stride), stride);
    Operand before = window.pads[0];
    if (window.same)
      before = build.div(build.max(build.sub(build.add(build.mul(count, stride), span - stride), size), 0), 2);
    at = build.add(build.sub(build.mul(positions(count), stride), before), taps);
  }
  return build.select(build.less(at, 0), size, build.min(at, size));
}

Value* withoutFirstAxis(const Node& node, Window window, Builder& build) {
  Value* x = node.operand(0);
  const int64_t rank = x->type.rank();
  Value* sources = sourcePositions(node, window, build.dim(x, 2), build);
  Ints zeroPlane(2 * static_cast<size_t>(rank), 0);
  zeroPlane[rank + 2] = 1;
  Value* taps = build.moveAxis(build.gather(build.pad(x, {build.ints(zeroPlane)}), sources, 2), 2, 1);

  Value* weights = node.is(op::Conv) ? node.operand(1) : build.moveAxis(node.operand(1), 2, 1);
  Ints dims = weights->type.staticDims();
  const auto merged = dims.begin() + (node.is(op::Conv) ? 1 : 0);
  merged[1] *= merged[0];
  dims.erase(merged);
  const int64_t channels = node.is(op::Conv) ? dims[1] * node.get(attr::group) : dims[0];

  Ints outputPads = outputPadsOf(node, window);
  window.pads.erase(window.pads.begin() + std::ssize(window.strides));
  for (Ints* list : {&window.strides, &window.dilations, &window.pads, &outputPads}) list->erase(list->begin());
  Value* planes = build.reshape(taps, {-1, channels, build.shapeOf(x, 3, rank)});
  Value* result = convolveLike(node, planes, build.reshapeKeeping(weights, dims), window, outputPads, build);
  return build.moveAxis(build.reshape(result, {-1, build.dim(sources, 0), build.shapeOf(result, 1, rank - 1)}), 1, 2);
}

}  // namespace

bool transformGroupConvolution3D(Node& node, Rewriter& rewriter) {
  if (!isOneOf(node, {&op::Conv, &op::ConvTranspose}) || node.result()->type.rank() == 4) return false;
  const Window window = Window::of(node.attributes, node.result()->type.rank() - 2);
  return rewriter.replace(
      node, window.axes() == 1 ? withAddedAxis(node, window, rewriter) : withoutFirstAxis(node, window, rewriter));
}

}  // namespace tomnn
