#include "passes/rewriter.hpp"

#include <algorithm>
#include <utility>

#include "support/text.hpp"

namespace tomnn {
namespace {

// More would make merging them cost more than they tell.
constexpr size_t kMostOrigins = 8;

void mergeOrigins(std::vector<uint32_t>& into, const std::vector<uint32_t>& more) {
  for (const uint32_t origin : more) {
    if (into.size() < kMostOrigins && std::ranges::find(into, origin) == into.end()) into.push_back(origin);
  }
}

// When such a node goes, its operand is all that is left of the source's tensor, with its channels first or as codes.
bool standsForItsOperand(const Node& node) {
  if (node.op->name == "mnn.Scale") return node.operand(0)->codes.has_value();
  if (!node.is(op::Transpose)) return node.is(op::Squeeze);
  const Ints& perm = node.get(attr::perm);
  return perm.size() > 2 && perm.front() == 0 && perm.back() == 1 && std::is_sorted(perm.begin(), perm.end() - 1);
}

}  // namespace

const std::vector<Node*>& Rewriter::nodes() {
  if (std::exchange(nodesAreStale_, false)) nodes_ = allNodes(graph().main());
  return nodes_;
}

int64_t Rewriter::run(Rewrite rewrite) {
  const std::vector<Node*> initial = nodes();
  queue_.clear();
  queued_.assign(graph().nodeIdLimit(), true);
  rewrites_ = 0;
  for (size_t i = 0; i < initial.size(); ++i) {
    // Most nodes do not match, so the time goes in fetching them.
    __builtin_prefetch(initial[std::min(i + 16, initial.size() - 1)]);
    __builtin_prefetch(initial[std::min(i + 8, initial.size() - 1)]->origins.data());
    offer(*initial[i], rewrite);
  }
  for (; !queue_.empty(); queue_.pop_front()) offer(*queue_.front(), rewrite);
  if (!blockers_.empty()) throw Failure(std::exchange(blockers_, {}));
  return rewrites_;
}

void Rewriter::offer(Node& node, Rewrite rewrite) {
  queued_[node.id()] = false;
  if (node.parent() == nullptr) return;
  at(node);
  try {
    if (rewrite(node, *this)) ++rewrites_;
  } catch (Failure& failure) {
    graph().locate(failure.diagnostics, node.origins);
    const Code code = failure.diagnostics.front().code;
    if (code == Code::Internal || code == Code::LimitExceeded) throw;
    blockers_.insert(blockers_.end(), failure.diagnostics.begin(), failure.diagnostics.end());
    queued_[node.id()] = true;  // So that it is not offered, and reported, again.
  }
  // What was built and not used, such as a constant that was folded further, goes at once.
  for (size_t i = created_.size(); i-- > 0;) eraseIfUnused(created_[i]);
  for (Node* made : created_) enqueue(*made);
  created_.clear();
}

void Rewriter::at(Node& node) {
  insertBefore(node);
  origins = node.origins;
  created_.clear();
}

bool Rewriter::replace(Node& node, const Values& replacements) {
  if (replacements.size() != node.results().size())
    fail(Code::Internal, cat("a ", node.op->name, " was replaced by too few or too many values"));
  for (size_t i = 0; i < replacements.size(); ++i) {
    Value& old = *node.result(i);
    Value& fresh = *replacements[i];
    if (!compatible(old.type, fresh.type)) {
      fail(Code::Internal,
           cat("a ", node.op->name, " of ", describe(old.type), " was replaced by ", describe(fresh.type)));
    }
    // Only a value made for this place takes over what is known here: an older one may also be used outside the branch
    // in which that holds.
    if (!created_.empty() && fresh.producer() != nullptr && fresh.producer()->id() >= created_.front()->id()) {
      fresh.type = intersect(old.type, fresh.type);
      if (!old.name.empty()) fresh.name = std::exchange(old.name, {});
      if (old.layout == Layout::NHWC) fresh.layout = old.layout;
    } else if (fresh.name.empty()) {
      fresh.name = std::exchange(old.name, {});
    }
    enqueueReaders(old);
    old.replaceUsesWith(&fresh);
  }
  for (Node* made : created_) mergeOrigins(made->origins, node.origins);
  if (&anchor() == &node) insertBefore(*node.next());
  eraseIfUnused(&node);
  return true;
}

bool Rewriter::changed(Node& node) {
  enqueue(node);
  for (const Value* result : node.results()) enqueueReaders(*result);
  return true;
}

void Rewriter::setOperand(Node& node, size_t index, Value* value) {
  Node* producer = node.operand(index)->producer();
  node.setOperand(index, value);
  eraseIfUnused(producer);
}

void Rewriter::eraseIfUnused(Node* node) {
  if (node == nullptr || node->parent() == nullptr || !node->isUnused()) return;
  std::vector<Node*> pending{node};
  while (!pending.empty()) {
    Node* next = pending.back();
    pending.pop_back();
    if (next == nullptr || next->parent() == nullptr || !next->isUnused()) continue;
    const Values operands = next->operands();
    if (&anchor() == next) insertBefore(*next->next());
    // A fused node's sources live on in what replaced it.
    if (!created_.empty() && !next->is(op::Constant)) mergeOrigins(created_.back()->origins, next->origins);
    if (standsForItsOperand(*next) && operands[0]->name.empty() && !operands[0]->constant())
      operands[0]->name = next->result()->name;
    next->erase();
    nodesAreStale_ = true;
    for (const Value* operand : operands) {
      pending.push_back(operand->producer());
      if (operand->hasOneUse()) enqueueReaders(*operand);
    }
  }
}

void Rewriter::onCreated(Node& node) {
  created_.push_back(&node);
  nodesAreStale_ = true;
}

void Rewriter::enqueue(Node& node) {
  if (node.id() >= queued_.size()) queued_.resize(2 * graph().nodeIdLimit(), false);
  if (queued_[node.id()] || node.parent() == nullptr) return;
  queued_[node.id()] = true;
  queue_.push_back(&node);
}

void Rewriter::enqueueReaders(const Value& value) {
  for (const Use& use : value.uses()) {
    const bool endsBody = use.node->is(op::Return) && use.node->parent()->owner() != nullptr;
    enqueue(endsBody ? *use.node->parent()->owner() : *use.node);
  }
}

}  // namespace tomnn
