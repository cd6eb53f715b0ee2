#include "mnn/emulate/half_ops.hpp"

#include <algorithm>
#include <ranges>

#include "mnn/emulate/op_kinds.hpp"

namespace tomnn::check {
namespace {

bool hasHalfKernel(const Record& op) {
  if (const Record* table = op.child("main"); table != nullptr && op.member("type") == "BinaryOp") {
    const std::string_view function = table->member("opType");
    return !function.ends_with("EQUAL") && function != "GREATER" && function != "LESS";
  }
  return !hasTypeAmong(op, {"ArgMax",
                            "ArgMin",
                            "Cast",
                            "Const",
                            "Det",
                            "DetectionOutput",
                            "DetectionPostProcess",
                            "If",
                            "NonMaxSuppressionV2",
                            "OneHot",
                            "RandomNormal",
                            "RandomUniform",
                            "Range",
                            "Rank",
                            "Shape",
                            "Size",
                            "TopKV2",
                            "Unique",
                            "Where",
                            "While"});
}

// The runtime computes these when it sizes the model, and then in float32.
NodeSet followingFromShapes(const NetProgram& file, std::span<const Program::Place> places) {
  NodeSet known;
  const auto isKnown = [&](const Value* x) { return known.contains(x->producer()); };
  for (const Program::Place& place : places) {
    const Record& op = file.recordOf(*place.node);
    if (hasTypeAmong(op, {"If", "While", "RandomNormal", "RandomUniform"})) continue;
    if (hasTypeAmong(op, {"Rank", "Shape", "Size"}) || std::ranges::all_of(place.node->operands(), isKnown))
      known.insert(place.node);
  }
  return known;
}

}  // namespace

NodeSet halfOpsOf(const NetProgram& file, std::unordered_set<const Value*> kept) {
  const std::vector<Program::Place> places = file.places();
  const auto isKept = [&](const Node& near, const Value* x) {
    return kept.contains(x) || file.gridsOf(near).keepsFloat32(*x);
  };
  for (const Program::Place& place : places | std::views::reverse) {
    const Node& node = *place.node;
    if (handsOnEntries(file.recordOf(node)) && node.results().size() == 1 && isKept(node, node.result()))
      kept.insert(node.operands().begin(), node.operands().end());
  }
  const NodeSet known = followingFromShapes(file, places);
  NodeSet half;
  for (const Program::Place& place : places) {
    const Node& node = *place.node;
    const Record& op = file.recordOf(node);
    if (handsOnEntries(op) && !joins(op) && !node.operands().empty() && isKept(node, node.operand(0)))
      kept.insert(node.results().begin(), node.results().end());
    if (node.results().empty() || known.contains(&node) || !hasHalfKernel(op)) continue;
    // The steps of a recurrence have tensors of their own, which no entry describes.
    const bool mayBeKept = !isRecurrence(op);
    if (!(mayBeKept && isKept(node, node.result())) && !file.gridsOf(node).describes(*node.result()))
      half.insert(&node);
  }
  return half;
}

}  // namespace tomnn::check
