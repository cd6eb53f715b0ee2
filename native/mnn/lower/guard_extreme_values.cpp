// Many of the runtime's kernels are right for ordinary floats only. Where the graph shows that an operand can be huge,
// infinite or NaN, the op is spelt so that it is right for those too. Elsewhere it stays as it is.
#include <algorithm>
#include <limits>

#include "mnn/lower/analysis/extreme_values.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
// Below this, e^x is 0 in floats.
constexpr float kVanishingExponent = -104;

Value* again(const Node& node, Value* x, Builder& build) { return build.apply(*node.op, {x}, node.attributes); }

// The runtime's pool starts from -2^24. Scaled by 2^-104 every float is above that, and -2^24 scales back to -infinity.
Value* poolOfAnyValues(const Node& node, Builder& build) {
  Value* plain = again(node, node.operand(0), build);
  Value* deep = build.mul(again(node, build.mul(node.operand(0), 0x1p-104F), build), 0x1p104F);
  // Vulkan's pool stops here, and the CPU's further down.
  return build.select(build.greater(plain, -1e5F), plain, deep);
}

// The runtime's exponential stops at e^-87 and e^87.
Value* exponentialOfAnyValues(Value* x, Builder& build) {
  Value* root = build.unary(op::Exp, build.mul(x, 0.5F));
  return build.mul(root, root);
}

// Whether a reader tells the runtime's least probability, 1e-38, from 0.
bool tellsZero(const Value* x) {
  return std::ranges::any_of(x->uses(), [](const Use& use) {
    return use.node->is(op::Log) ||
           (isOneOf(*use.node, {&op::Equal, &op::NotEqual, &op::Greater, &op::GreaterOrEqual}) &&
            isFilledWith(use.node->operand(1 - use.index), 0));
  });
}

Value* peakOf(const Node& softmax, Builder& build) {
  return build.reduce(op::ReduceMax, softmax.operand(0), {softmax.get(attr::axis)}, true);
}

Value* probabilityWithZeros(const Node& node, Builder& build) {
  Value* x = node.operand(0);
  Value* exponent = node.is(op::Softmax) ? build.sub(x, peakOf(node, build)) : x;
  return build.select(build.less(exponent, kVanishingExponent), 0, again(node, x, build));
}

// Null when the op is right as it is.
Value* forHugeValues(const Node& node, const Extremes& x, Builder& build) {
  if (node.is(op::Exp) && std::max(x.below, x.above) != Extreme::No)
    return exponentialOfAnyValues(node.operand(0), build);
  if (x.below == Extreme::No) return nullptr;
  // The runtime's ReLU multiplies by a slope of 0.
  if (node.is(op::Relu)) return build.max(node.operand(0), 0);
  if (node.is(op::MaxPool)) return poolOfAnyValues(node, build);
  if (x.below != Extreme::Shown) return nullptr;
  if (isOneOf(node, {&op::Silu, &op::GeluTanh}))
    return again(node, build.max(node.operand(0), kVanishingExponent), build);
  return isOneOf(node, {&op::Sigmoid, &op::Softmax}) && tellsZero(node.result()) ? probabilityWithZeros(node, build)
                                                                                 : nullptr;
}

Value* isNan(Value* x, Builder& build) { return build.notEqual(x, x); }

// Where the result is NaN, for an op that the runtime gives a number for instead; else null.
Value* lostNans(const Node& node, Builder& build) {
  Value* x = node.operand(0);
  const auto flags = [&] { return build.cast(isNan(x, build), Element::F32); };
  if (isOneOf(node, {&op::Abs, &op::Sign, &op::Exp, &op::Tanh, &op::Sigmoid, &op::Relu, &op::LeakyRelu, &op::PRelu,
                     &op::Clip}))
    return isNan(x, build);
  if (isOneOf(node, {&op::Min, &op::Max})) return build.binary(op::Or, isNan(x, build), isNan(node.operand(1), build));
  if (node.is(op::MaxPool)) return build.greater(again(node, flags(), build), 0);
  if (isOneOf(node, {&op::ReduceMin, &op::ReduceMax}))
    return build.greater(build.apply(op::ReduceSum, {flags()}, node.attributes), 0);
  if (!node.is(op::Softmax)) return nullptr;
  Value* shifted = build.sub(x, peakOf(node, build));
  const auto reduced = [&](const OpDef& op) { return build.reduce(op, shifted, {node.get(attr::axis)}, true); };
  Value* hasNan = isNan(reduced(op::ReduceSum), build);
  // A GPU's peak of nothing but minus infinity is finite, and so above all of them.
  return build.binary(op::Or, hasNan, build.less(reduced(op::ReduceMax), 0));
}

bool isMinusInfinity(const Value* x) { return numberOf(x) == -HUGE_VALF; }

// Which logits are not masked; null unless one mask of booleans or of constants tells.
Value* unmaskedAmong(Value* logits, const std::vector<Extremes>& extremes, Builder& build) {
  const auto mayMask = [&](const Value* x) {
    return x->id() >= extremes.size() || extremes[x->id()].below == Extreme::Shown;
  };
  Value* mask = logits;
  if (const Node* sum = logits->producedBy(op::Add)) {
    if (mayMask(sum->operand(0)) == mayMask(sum->operand(1))) return nullptr;
    mask = sum->operand(mayMask(sum->operand(0)) ? 0 : 1);
  }
  if (mask->constant()) return build.greater(mask, -HUGE_VALF);
  const Node* select = mask->producedBy(op::Select);
  if (select == nullptr || mayMask(select->operand(1)) == mayMask(select->operand(2))) return nullptr;
  if (isMinusInfinity(select->operand(2))) return select->operand(0);
  return isMinusInfinity(select->operand(1)) ? build.unary(op::Not, select->operand(0)) : nullptr;
}

// fp16 makes minus infinity a number, so that a row which is all masked gets weights. The mask tells such rows too.
int64_t findMaskedRowsByMask(Rewriter& rewriter) {
  const std::vector<Node*> nodes = rewriter.nodes();
  const auto isTest = [](const Node* node) { return node->is(op::NotEqual) && zeroesMaskedRows(*node); };
  if (std::ranges::none_of(nodes, isTest)) return 0;
  const std::vector<Extremes> extremes = findExtremes(rewriter.graph(), nodes);
  int64_t found = 0;
  for (Node* test : nodes) {
    if (test->parent() == nullptr || !isTest(test)) continue;
    Value* weights = test->operand(0);
    const Node& softmax = *weights->producer();
    if (!weights->type.hasRank() ||
        checkedAxis(softmax.get(attr::axis), weights->type.rank()) + 1 != weights->type.rank())
      continue;
    Node& select = *soleReader(test->result(), op::Select);
    rewriter.at(select);
    Value* unmasked = unmaskedAmong(softmax.operand(0), extremes, rewriter);
    if (unmasked == nullptr || !unmasked->type.hasRank() || unmasked->type.rank() == 0) continue;
    Value* hasKeys =
        rewriter.greater(rewriter.reduce(op::ReduceMax, rewriter.cast(unmasked, Element::F32), {-1}, true), 0);
    found +=
        rewriter.replace(select, isFilledWith(hasKeys, 1) ? weights : rewriter.select(hasKeys, weights, 0)) ? 1 : 0;
  }
  return found;
}

// Along an axis shorter than its vectors, which have 4 to 16 lanes, the runtime computes many lines side by side. There
// it does not subtract their largest values, so that logits beyond 87 saturate.
bool skipsItsPeak(const Node& softmax) {
  const Type& x = softmax.operand(0)->type;
  const int64_t axis = softmax.get(attr::axis);
  if (!x.hasRank()) return axis != -1;
  const Dim lines = product(std::span(x.dims()).subspan(static_cast<size_t>(checkedAxis(axis, x.rank())) + 1));
  return (!x.dim(axis).isStatic() || x.dim(axis).value() < 16) && (!lines.isStatic() || lines.value() > 4);
}

int64_t subtractPeaks(Rewriter& rewriter) {
  int64_t guarded = 0;
  for (Node* node : std::vector(rewriter.nodes())) {
    if (!node->is(op::Softmax) || !skipsItsPeak(*node)) continue;
    rewriter.at(*node);
    rewriter.setOperand(*node, 0, rewriter.sub(node->operand(0), peakOf(*node, rewriter)));
    ++guarded;
  }
  return guarded;
}

}  // namespace

int64_t guardExtremeValues(Rewriter& rewriter) {
  int64_t guarded = findMaskedRowsByMask(rewriter);
  const std::vector<Node*> nodes = rewriter.nodes();
  const std::vector<Extremes> extremes = findExtremes(rewriter.graph(), nodes);
  struct Candidate {
    Node* node;
    Extremes operand;
    bool mayGiveNan;
  };
  // Listed first, since a replacement is not in the table.
  std::vector<Candidate> candidates;
  for (Node* node : nodes) {
    if (node->operands().empty() || node->results().size() != 1 || !isFloat(node->result()->type.element)) continue;
    const Candidate candidate{node, extremes[node->operand(0)->id()], extremes[node->result()->id()].nan};
    if (candidate.operand != Extremes{} || candidate.mayGiveNan) candidates.push_back(candidate);
  }
  for (const auto& [node, operand, mayGiveNan] : candidates) {
    if (node->parent() == nullptr) continue;
    rewriter.at(*node);
    Value* result = forHugeValues(*node, operand, rewriter);
    if (Value* nans = mayGiveNan ? lostNans(*node, rewriter) : nullptr) {
      if (result == nullptr) result = rewriter.apply(*node->op, node->operands(), node->attributes);
      result = rewriter.select(nans, kNan, result);
    }
    if (result != nullptr) guarded += rewriter.replace(*node, result) ? 1 : 0;
  }
  return guarded + subtractPeaks(rewriter);
}

}  // namespace tomnn
