#include "mnn/lower/analysis/module_api.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "mnn/ops/ops.hpp"
#include "ops/match.hpp"

namespace tomnn {
namespace {

// Whether the runtime reads the operand's values to size the result.
bool sizesResult(const Node& node, size_t operand) {
  if (isOneOf(node, {&mnn_op::Range, &mnn_op::RandomNormal, &mnn_op::RandomUniform})) return true;
  if (node.is(mnn_op::ScatterNd)) return operand == 2;
  if (node.is(mnn_op::Padding)) return operand == 1;
  return operand > 0 && isOneOf(node, {&mnn_op::Reshape, &mnn_op::BroadcastTo, &mnn_op::Tile, &mnn_op::StridedSlice,
                                       &mnn_op::TopKV2, &mnn_op::Interp});
}

bool isModuleOfItsOwn(const Node& node) {
  return isOneOf(node, {&mnn_op::If, &mnn_op::While, &mnn_op::Where, &mnn_op::Unique, &mnn_op::NonMaxSuppressionV2});
}

// Follows a region's ops in order, and tells which of them a Session cannot run.
class Cuts {
 public:
  bool isAt(const Node& node) {
    if (isModuleOfItsOwn(node)) {
      known_.clear();
      return true;
    }
    bool hasKnownOperands = true;
    bool isSizedByValues = false;
    for (size_t i = 0; i < node.operands().size(); ++i) {
      if (known_.contains(node.operand(i)) || node.operand(i)->producedBy(op::Constant) != nullptr) continue;
      isSizedByValues = isSizedByValues || sizesResult(node, i);
      hasKnownOperands = false;
    }
    if (hasKnownOperands || node.is(mnn_op::Shape)) known_.insert(node.results().begin(), node.results().end());
    return isSizedByValues;
  }

 private:
  // What follows from constants and shapes alone is known once a Session is sized.
  std::unordered_set<const Value*> known_;
};

}  // namespace

const Node* firstNeedingModuleApi(const Graph& graph) {
  Cuts cuts;
  for (const Node& node : graph.main()) {
    if (cuts.isAt(node)) return &node;
  }
  return nullptr;
}

Values valuesBetweenSessions(const Region& region) {
  Cuts cuts;
  std::unordered_map<const Node*, int64_t> sessionOf;
  int64_t session = 0;
  for (const Node& node : region) {
    const bool isCut = cuts.isAt(node);
    sessionOf[&node] = isCut ? session + 1 : session;
    if (isCut) session += 2;
  }
  Values values;
  for (const Node& node : region) {
    if (node.is(op::Constant)) continue;
    const auto isElsewhere = [&](const Use& use) {
      return !use.node->is(op::Return) && sessionOf.at(use.node) != sessionOf.at(&node);
    };
    for (Value* result : node.results()) {
      if (std::ranges::any_of(result->uses(), isElsewhere)) values.push_back(result);
    }
  }
  return values;
}

}  // namespace tomnn
