#include "mnn/lower/analysis/extreme_values.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "mnn/ops/ops.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/match.hpp"
#include "ops/ops.hpp"

namespace tomnn {
namespace {

constexpr float kHuge = 0x1p24F;
constexpr Extremes kAnything{Extreme::Shown, Extreme::Shown, true};

Extremes either(const Extremes& a, const Extremes& b) {
  return {std::max(a.below, b.below), std::max(a.above, b.above), a.nan || b.nan};
}

Extremes negated(const Extremes& x) { return {x.above, x.below, x.nan}; }

// Each of its results is one of its operands' elements, or a sum or an average of some.
bool handsValuesOn(const Node& node) {
  return isOneOf(
      node,
      {&op::Identity,  &op::Dropout,    &op::Reshape,         &op::Squeeze,        &op::Unsqueeze,   &op::Transpose,
       &op::Concat,    &op::Slice,      &op::Expand,          &op::Tile,           &op::Pad,         &op::Gather,
       &op::GatherND,  &op::ScatterND,  &op::ScatterElements, &op::GatherElements, &op::TopK,        &op::CumSum,
       &op::ReduceSum, &op::ReduceMean, &op::ReduceMin,       &op::ReduceMax,      &op::AveragePool, &op::MaxPool,
       &mnn_op::Interp});
}

// Weights are not read: a table that is gathered from is no mask, and a large mask shows itself at its ends.
Extremes extremesOfConstant(const Value& value) {
  constexpr int64_t kSampled = 1 << 14;
  const auto mayMask = [](const Use& use) { return use.node->op->has(kElementwise) || handsValuesOn(*use.node); };
  const auto looksUp = [](const Use& use) { return use.node->is(op::Gather); };
  const ConstantPtr constant = value.constant();
  if (std::ranges::none_of(value.uses(), mayMask) ||
      (constant->count() > 2 * kSampled && std::ranges::all_of(value.uses(), looksUp)))
    return {};
  Floats sample(static_cast<size_t>(std::min(constant->count(), kSampled)));
  Extremes found;
  for (const int64_t first : {int64_t{0}, constant->count() - std::ssize(sample)}) {
    constant->read(first, std::ssize(sample), sample.data());
    for (const float element : sample) {
      if (element <= -kHuge) found.below = Extreme::Shown;
      if (element >= kHuge) found.above = Extreme::Shown;
      found.nan = found.nan || std::isnan(element);
    }
    if (constant->count() <= kSampled) break;
  }
  return found;
}

// Whether the graph's author has kept the value away from 0.
bool isKeptPositive(const Value* x) {
  const Node* node = x->producer();
  if (node == nullptr) return false;
  if (node->is(op::Clip)) return node->get(attr::min) > 0;
  return isOneOf(*node, {&op::Add, &op::Max}) &&
         std::ranges::any_of(node->operands(), [](const Value* operand) { return numberOf(operand) > 0; });
}

class Finder {
 public:
  Finder(const Graph& graph, std::span<Node* const> nodes) : nodes_(nodes), found_(graph.valueIdLimit()) {
    for (const Value* input : graph.main().arguments()) raise(input, {Extreme::Fed, Extreme::Fed});
  }

  std::vector<Extremes> run() {
    for (const Node* node : nodes_) {
      if (node->is(op::Constant) && isFloat(node->result()->type.element))
        raise(node->result(), extremesOfConstant(*node->result()));
    }
    markWhatIsTested();
    pending_.assign(nodes_.rbegin(), nodes_.rend());
    // A value rises at most five times, and only then are its readers looked at again.
    while (!pending_.empty()) {
      const Node* node = pending_.back();
      pending_.pop_back();
      visit(*node);
    }
    return std::move(found_);
  }

 private:
  const Extremes& of(const Value* value) const { return found_[value->id()]; }

  void raise(const Value* value, const Extremes& by) {
    const Extremes raised = either(of(value), by);
    if (!isFloat(value->type.element) || raised == of(value)) return;
    found_[value->id()] = raised;
    for (const Use& use : value->uses()) {
      if (use.node->id() < isVisited_.size() && isVisited_[use.node->id()]) {
        isVisited_[use.node->id()] = false;
        pending_.push_back(use.node);
      }
    }
  }

  void markWhatIsTested() {
    for (const Node* node : nodes_ | std::views::reverse) {
      if (const Value* tested = testedBy(*node); tested != nullptr && !zeroesMaskedRows(*node))
        raise(tested, kAnything);
      const bool passesNan = node->op->has(kElementwise) || handsValuesOn(*node) || node->is(op::Softmax);
      if (!passesNan || of(node->result()) != kAnything) continue;
      for (const Value* operand : node->operands()) {
        if (!operand->constant()) raise(operand, kAnything);
      }
    }
  }

  Extremes ofOperands(const Node& node) const {
    Extremes all;
    for (const Value* operand : node.operands()) all = either(all, of(operand));
    return all;
  }

  Extremes ofElementwise(const Node& node) const {
    const Extremes all = ofOperands(node);
    const Extreme any = std::max(all.below, all.above);
    if (node.is(op::Neg)) return negated(all);
    if (node.is(op::Sub)) return either(of(node.operand(0)), negated(of(node.operand(1))));
    if (node.is(op::Log)) return {isKeptPositive(node.operand(0)) ? Extreme::No : Extreme::Shown, all.above, all.nan};
    if (node.is(op::Clip)) {
      return {node.get(attr::min) > -kHuge ? Extreme::No : all.below,
              node.get(attr::max) < kHuge ? Extreme::No : all.above, all.nan};
    }
    if (isOneOf(node, {&op::Sigmoid, &op::Tanh, &op::Erf, &op::Sin, &op::Cos, &op::Atan, &op::Atan2, &op::Sign}))
      return {.nan = all.nan};
    if (isOneOf(node, {&op::Relu, &op::Exp, &op::Softplus, &op::Sqrt, &op::Silu, &op::Gelu, &op::GeluTanh}))
      return {.above = all.above, .nan = all.nan};
    if (node.is(op::Abs)) return {.above = any, .nan = all.nan};
    if (isOneOf(node, {&op::Add, &op::Min, &op::Max, &op::Select, &op::Identity})) return all;
    return {any, any, all.nan};
  }

  void visitReturn(const Node& node) {
    const Node* owner = node.parent()->owner();
    if (owner == nullptr) return;
    const size_t skipped = owner->is(op::Loop) ? 1 : 0;
    for (size_t i = skipped; i < node.operands().size(); ++i) {
      const Extremes result = of(node.operand(i));
      raise(owner->result(i - skipped), result);
      if (i < node.parent()->arguments().size()) raise(node.parent()->arguments()[i], result);
    }
  }

  void visit(const Node& node) {
    if (node.id() >= isVisited_.size()) isVisited_.resize(node.id() + 1);
    isVisited_[node.id()] = true;
    if (node.is(op::Return)) return visitReturn(node);
    if (node.is(op::Loop)) {
      for (size_t i = 2; i < node.operands().size(); ++i) {
        raise(node.regions()[0]->arguments()[i - 1], of(node.operand(i)));
        raise(node.result(i - 2), of(node.operand(i)));
      }
    } else if (node.op->has(kElementwise)) {
      raise(node.result(), ofElementwise(node));
    } else if (handsValuesOn(node)) {
      raise(node.result(), ofOperands(node));
    }
  }

  std::span<Node* const> nodes_;
  std::vector<Extremes> found_;
  std::vector<const Node*> pending_;
  std::vector<bool> isVisited_;
};

}  // namespace

Value* testedBy(const Node& node) {
  if (!isOneOf(node, {&op::Equal, &op::NotEqual, &op::Greater, &op::GreaterOrEqual}) ||
      !isFloat(node.operand(0)->type.element))
    return nullptr;
  if (node.operand(0) == node.operand(1)) return node.operand(0);
  for (const size_t i : {0, 1}) {
    if (std::abs(numberOf(node.operand(i)).value_or(0)) >= std::numeric_limits<float>::max())
      return node.operand(1 - i);
  }
  return nullptr;
}

bool zeroesMaskedRows(const Node& test) {
  const Value* x = test.operand(0);
  const Node* select = soleReader(test.result(), op::Select);
  return test.is(op::NotEqual) && x->producedBy(op::Softmax) != nullptr && select != nullptr &&
         isFilledWith(select->operand(1), 0) && select->operand(2) == x;
}

std::vector<Extremes> findExtremes(const Graph& graph, std::span<Node* const> nodes) {
  return Finder(graph, nodes).run();
}

}  // namespace tomnn
