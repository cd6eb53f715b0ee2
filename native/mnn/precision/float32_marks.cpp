#include "mnn/precision/float32_marks.hpp"

#include <algorithm>
#include <ranges>

#include "mnn/ops/ops.hpp"
#include "ops/match.hpp"

namespace tomnn {
namespace {

bool holdsFloats(const Value* x) { return isFloat(x->type.element); }

// The runtime spreads descriptions across these.
bool spreads(const Node& node) {
  return onlyCopies(node) ||
         isOneOf(node, {&mnn_op::ReLU, &mnn_op::ReLU6, &mnn_op::Pooling, &mnn_op::Interp, &mnn_op::ROIPooling});
}

// Of the two, the value of a Padding is not copied.
Values copiedOperands(const Node& node) { return node.is(mnn_op::Concat) ? node.operands() : Values{node.operand(0)}; }

}  // namespace

std::string_view functionOf(const Node& node) {
  if (isOneOf(node, {&mnn_op::BinaryOp, &mnn_op::UnaryOp})) return node.attributes.text("opType");
  return node.is(mnn_op::Reduction) ? node.attributes.text("operation") : opTypeOf(*node.op);
}

bool onlyCopies(const Node& node) { return node.op->isMnn() && rowOf(*node.op).work != RuntimeOp::Computes; }

bool isProduct(const Node& node) {
  return node.op->table == "Convolution2D" || isOneOf(node, {&mnn_op::MatMul, &mnn_op::Attention});
}

Float32Marks::Float32Marks(const Graph& graph)
    : nodes_(allNodes(graph.main())), followsFromShapes_(graph.valueIdLimit()), adjoinsCodes_(graph.valueIdLimit()) {
  const auto isKnown = [&](const Value* x) { return followsFromShapes_[x->id()]; };
  const auto hasCodes = [](const Value* x) { return x->codes.has_value(); };
  const auto adjoins = [&](const Value* x) { return adjoinsCodes_[x->id()]; };
  for (const Node* node : nodes_) {
    const bool varies = !node->regions().empty() || isOneOf(*node, {&mnn_op::RandomNormal, &mnn_op::RandomUniform});
    const bool follows = !varies && (node->is(mnn_op::Shape) || std::ranges::all_of(node->operands(), isKnown));
    // An op that reads codes and has any description writes codes, and a description would spread back to it.
    const bool readsCodes = std::ranges::any_of(node->operands(), hasCodes) ||
                            (spreads(*node) && std::ranges::any_of(node->operands(), adjoins));
    for (const Value* result : node->results()) {
      followsFromShapes_[result->id()] = follows;
      adjoinsCodes_[result->id()] = readsCodes || hasCodes(result);
    }
  }
}

bool Float32Marks::computesInHalves(const Node& node) const {
  return !node.results().empty() && std::ranges::all_of(node.results(), holdsFloats) && node.regions().empty() &&
         !followsFromShapes_[node.result()->id()] &&
         !isOneOf(node, {&mnn_op::Cast, &mnn_op::Range, &mnn_op::Det, &mnn_op::RandomNormal, &mnn_op::RandomUniform});
}

bool Float32Marks::mayKeep(const Node& node) const {
  return computesInHalves(node) && !adjoinsCodes_[node.result()->id()] &&
         !isOneOf(node, {&mnn_op::LSTM, &mnn_op::RNN, &mnn_op::RNNSequenceGRU});
}

Values Float32Marks::valuesToKeep(std::span<Node* const> chosen) const {
  Values values;
  std::vector<bool> isKept(adjoinsCodes_.size());
  for (const Node* node : nodes_) {
    for (const Value* result : node->results()) isKept[result->id()] = result->staysFloat32;
  }
  const auto keep = [&](Value* x) {
    if (!holdsFloats(x) || isKept[x->id()] || adjoinsCodes_[x->id()]) return;
    isKept[x->id()] = true;
    values.push_back(x);
  };
  for (const Node* node : chosen) {
    if (mayKeep(*node)) keep(node->result());
  }
  // What is in float32 anyway would be rounded by the copies that lead from it, those inside an op too.
  std::vector<bool> isUnrounded(isKept.size(), true);
  for (const Node* node : nodes_) {
    if (!computesInHalves(*node) || isKept[node->result()->id()]) continue;
    const auto isExact = [&](const Value* x) { return isUnrounded[x->id()]; };
    const bool handsOn = onlyCopies(*node) && std::ranges::all_of(copiedOperands(*node), isExact);
    for (const Value* result : node->results()) isUnrounded[result->id()] = handsOn;
  }
  for (const Node* node : nodes_ | std::views::reverse) {
    if (!computesInHalves(*node) || !isKept[node->result()->id()]) continue;
    for (Value* operand : node->operands()) {
      if (isUnrounded[operand->id()] || spreads(*node)) keep(operand);
    }
  }
  for (const Node* node : nodes_) {
    if (!mayKeep(*node) || !spreads(*node)) continue;
    const Values sources = copiedOperands(*node);
    if (sources.size() == 1 && isKept[sources[0]->id()]) keep(node->result());
  }
  return values;
}

}  // namespace tomnn
