// conv(pad(x, 0))  ->  conv(x) with larger pads, and likewise for pools
// Valid when only spatial axes grow, and by what the op pads with anyway: zeros for a convolution and for an average
// that counts its padding, and for a maximum anything that cannot win.
#include <algorithm>
#include <limits>

#include "ops/expansions/ops.hpp"
#include "ops/expansions/pooling.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

bool padsAlike(const Node& node, const Node& pad, const Window& own) {
  const std::optional<float> value = numberOf(pad.operand(2));
  if (node.is(op::Conv)) return value == 0;
  if (node.get(attr::ceil)) return false;
  if (node.is(op::AveragePool)) return value == 0 && (node.get(attr::countPads) || !own.hasPads());
  return value == -std::numeric_limits<float>::infinity() || (value == 0 && isNonNegative(pad.operand(0)));
}

// A pool's window must not lie in the padding alone.
bool everyWindowMeetsInput(const Node& pool, const Window& window) {
  for (size_t i = 0; i < window.pads.size(); ++i) {
    const size_t axis = i % window.axes();
    if (window.pads[i] >= pool.get(attr::kernel)[axis] || window.dilations[axis] != 1) return false;
  }
  return true;
}

}  // namespace

bool absorbPads(Node& node, Rewriter& rewriter) {
  if (!isOneOf(node, {&op::Conv, &op::MaxPool, &op::AveragePool})) return false;
  const Node* pad = node.operand(0)->producedBy(op::Pad);
  const std::optional<Ints> pads = pad != nullptr ? intsOf(pad->operand(1)) : std::nullopt;
  if (!pads || pad->get(attr::mode) != "constant" || std::ranges::min(*pads) < 0) return false;
  const size_t rank = pads->size() / 2;
  Window window = Window::of(node.attributes, static_cast<int64_t>(rank) - 2);
  if (window.same || !padsAlike(node, *pad, window)) return false;
  for (size_t i = 0; i < pads->size(); ++i) {
    const size_t axis = i % rank;
    if (axis < 2 && (*pads)[i] != 0) return false;
    if (axis >= 2) window.pads[i / rank * window.axes() + axis - 2] += (*pads)[i];
  }
  if (!node.is(op::Conv) && !everyWindowMeetsInput(node, window)) return false;
  Attributes attributes = node.attributes;
  attributes.set({attr::pads, window.pads});
  if (node.is(op::AveragePool)) attributes.set({attr::countPads, true});
  Values operands = node.operands();
  operands[0] = pad->operand(0);
  return rewriter.replace(node, rewriter.apply(*node.op, operands, attributes));
}

}  // namespace tomnn
