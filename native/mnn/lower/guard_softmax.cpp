// softmax(x)  ->  squeeze(softmax(x with five axes)), which Vulkan leaves to the CPU, since its own kernel races
// Adding axes and dropping them costs a copy each, and attention's scores are its largest tensor. So the axes are added
// before the product that makes the scores and dropped after the one that reads them, where the heads are moved anyway.
#include <algorithm>

#include "mnn/target/target.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

constexpr int64_t kRank = 5;
constexpr int kLongestChain = 8;

bool hasRankOf(const Value* x, const Value* other) { return x->type.hasRank() && x->type.rank() == other->type.rank(); }

bool multipliesBatches(const Node& node) {
  return node.is(op::MatMul) && node.result()->type.hasRank() && node.result()->type.rank() > 2 &&
         std::ranges::all_of(node.operands(), [&](const Value* x) { return hasRankOf(x, node.result()); });
}

// x with leading axes. One operand's are enough, as the others broadcast.
Value* raised(Value* x, const Ints& added, int steps, Builder& build) {
  const Node* node = x->producer();
  if (steps == 0 || node == nullptr || !x->hasOneUse() || node->parent() != build.anchor().parent() ||
      (!multipliesBatches(*node) && !isOneOf(*node, {&op::Add, &op::Sub, &op::Mul, &op::Div})))
    return build.unsqueeze(x, added);
  Values operands = node->operands();
  const auto leading = std::ranges::find_if(
      operands, [&](const Value* operand) { return !operand->constant() && hasRankOf(operand, x); });
  if (leading == operands.end()) return build.unsqueeze(x, added);
  *leading = raised(*leading, added, node->is(op::MatMul) ? 0 : steps - 1, build);
  return build.apply(*node->op, operands, node->attributes);
}

}  // namespace

bool guardSoftmax(Node& node, Rewriter& rewriter) {
  // No GPU runs fewer threads in step, and threads in step do not race.
  constexpr int64_t kThreadsInStep = 4;
  if (!node.is(op::Softmax) || !targetOf(rewriter.options()).suffers(fault::kSoftmaxRace)) return false;
  const Type& x = node.operand(0)->type;
  if (!x.hasRank() || x.rank() >= kRank) return false;
  const int64_t axis = checkedAxis(node.get(attr::axis), x.rank());
  if (x.dim(axis).isStatic() && x.dim(axis).value() <= kThreadsInStep) return false;
  const Ints added = compose::axisRange(0, kRank - x.rank());
  Value* weights = rewriter.softmax(raised(node.operand(0), added, kLongestChain, rewriter), axis + std::ssize(added));
  Node* product = soleReader(node.result(), op::MatMul);
  if (product == nullptr || !multipliesBatches(*product) || product->operand(1) == node.result())
    return rewriter.replace(node, rewriter.squeeze(weights, added));
  rewriter.at(*product);
  return rewriter.replace(*product, rewriter.squeeze(rewriter.matMul(weights, product->operand(1)), added));
}

}  // namespace tomnn
