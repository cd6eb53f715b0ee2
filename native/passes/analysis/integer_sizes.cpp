#include "passes/analysis/integer_sizes.hpp"

#include <algorithm>
#include <cmath>

#include "ops/match.hpp"
#include "ops/ops.hpp"

namespace tomnn {
namespace {

constexpr Magnitude kData{0x1p28, 0x1p15};
constexpr Magnitude kSize{0x1p15, 0x1p8};

Magnitude exactly(double bound) { return {bound, bound}; }

Magnitude larger(const Magnitude& a, const Magnitude& b) {
  return {std::max(a.most, b.most), std::max(a.everyday, b.everyday)};
}

Magnitude atMost(const Magnitude& x, double bound) { return {std::min(x.most, bound), std::min(x.everyday, bound)}; }

// Of two unknown factors, one is everyday and the other small.
Magnitude times(const Magnitude& a, const Magnitude& b) {
  const double everyday = a.everyday * b.everyday;
  const bool areUnknown = a.most != a.everyday && b.most != b.everyday;
  return {a.most * b.most, areUnknown ? std::max({everyday / kData.everyday, a.everyday, b.everyday}) : everyday};
}

Magnitude ofType(Element element, const Magnitude& wide) {
  if (element == Element::Bool) return exactly(1);
  return sizeOf(element) <= 2 ? exactly(std::ldexp(1, 8 * static_cast<int>(sizeOf(element)))) : wide;
}

Magnitude magnitudeOfConstant(const Constant& constant) {
  constexpr int64_t kMostRead = 1 << 16;
  if (constant.count() > kMostRead) return kData;
  double bound = 0;
  for (const int64_t value : toInts(constant)) bound = std::max(bound, std::abs(static_cast<double>(value)));
  return exactly(bound);
}

Magnitude ofResult(const Node& node, const std::vector<Magnitude>& found) {
  if (node.is(op::Constant)) return magnitudeOfConstant(*node.result()->constant());
  if (isOneOf(node, {&op::Shape, &op::Range, &op::NonZero, &op::ArgMin, &op::ArgMax})) return kSize;
  if (node.operands().empty() || isFloat(node.operand(0)->type.element)) return kData;
  const Magnitude a = found[node.operand(0)->id()];
  const Magnitude b = found[node.operands().back()->id()];
  const std::optional<float> number = numberOf(node.operands().back());
  if (isOneOf(node, {&op::Add, &op::Sub})) return {a.most + b.most, std::max(a.everyday, b.everyday)};
  if (node.is(op::Mul)) return times(a, b);
  if (node.is(op::ShiftLeft)) return b.most < 64 ? times(a, exactly(std::exp2(b.most))) : larger(a, kData);
  if (node.is(op::ShiftRight)) return times(a, exactly(std::exp2(-std::clamp(number.value_or(0), 0.0F, 63.0F))));
  if (node.is(op::Div)) return times(a, exactly(1 / std::max(std::abs(number.value_or(1)), 1.0F)));
  if (isOneOf(node, {&op::Mod, &op::FloorMod})) return {b.most, std::min(a.everyday, b.everyday)};
  if (node.is(op::BitAnd)) return {std::min(a.most, b.most), std::min(a.everyday, b.everyday)};
  // A constant here is a bound, which may be as large as it likes.
  if (isOneOf(node, {&op::Min, &op::Max}) && splitConstant(node)) return node.operand(0)->constant() ? b : a;
  if (node.is(op::Select)) {
    const auto isSentinel = [](const Magnitude& x) { return x.most == x.everyday && x.most >= kLargestInt32; };
    const Magnitude first = found[node.operand(1)->id()];
    return isSentinel(first) ? b : isSentinel(b) ? first : larger(first, b);
  }
  if (isOneOf(node, {&op::Min, &op::Max, &op::BitOr, &op::BitXor})) return larger(a, b);
  if (node.is(op::Concat)) {
    Magnitude all;
    for (const Value* part : node.operands()) all = larger(all, found[part->id()]);
    return all;
  }
  const bool keepsMagnitude =
      isOneOf(node, {&op::Cast, &op::Neg, &op::Abs, &op::Identity, &op::Reshape, &op::Squeeze, &op::Unsqueeze,
                     &op::Transpose, &op::Slice, &op::Expand, &op::Tile, &op::Pad, &op::Gather, &op::GatherElements,
                     &op::GatherND, &op::ReduceMin, &op::ReduceMax});
  if (keepsMagnitude) return a;
  return isOneOf(node, {&op::ReduceSum, &op::CumSum}) ? larger(a, kSize) : kData;
}

}  // namespace

std::vector<Magnitude> findMagnitudes(const Graph& graph, std::span<Node* const> nodes) {
  std::vector<Magnitude> found(graph.valueIdLimit(), kData);
  for (const Value* input : graph.main().arguments()) found[input->id()] = ofType(input->type.element, kData);
  for (const Node* node : nodes) {
    if (node->results().size() != 1 || !node->regions().empty() || isFloat(node->result()->type.element)) continue;
    const Element element = node->result()->type.element;
    // Narrower integers wrap in the source too.
    const bool wraps = element == Element::I32;
    const Magnitude magnitude = ofType(element, sizeOf(element) > 2 ? ofResult(*node, found) : Magnitude());
    found[node->result()->id()] = wraps ? atMost(magnitude, kLargestInt32) : magnitude;
  }
  return found;
}

}  // namespace tomnn
