// The one pass mechanism. A pass is a function that is offered each node, bodies included; it matches first, and then
// builds a replacement in front of the node and hands it over.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "ops/builder.hpp"
#include "options.generated.hpp"

namespace tomnn {

class Rewriter;

// Changes nothing and returns false when it does not match.
using Rewrite = bool (*)(Node& node, Rewriter& rewriter);
// For a pass that has to see the whole graph. Returns how many changes it made.
using Sweep = int64_t (*)(Rewriter& rewriter);

class Rewriter : public Builder {
 public:
  Rewriter(Graph& graph, const Options& options, Folding folding) : Builder(graph, folding), options_(options) {}

  const Options& options() const { return options_; }

  // Offers every node, and again those that a rewrite made or affected. Returns the number of rewrites. A rewrite that
  // fails does not stop the others: all the failures are thrown at the end, each with its source node.
  int64_t run(Rewrite rewrite);

  // As allNodes, from a list that is made anew only when the graph has changed. Walking the links of a large graph for
  // each pass would take longer than the passes.
  const std::vector<Node*>& nodes();

  // Builds in front of the node, in its name.
  void at(Node& node);
  // The replacements must have compatible types; they take over the results' names. The node is erased, and with it
  // whatever only it used. Return true, so that a rewrite can end with one.
  bool replace(Node& node, const Values& replacements);
  bool replace(Node& node, Value* replacement) { return replace(node, Values{replacement}); }
  // For a rewrite that edited the node in place: has it and its readers looked at again.
  bool changed(Node& node);
  // Changes an operand, and erases what that leaves unused.
  void setOperand(Node& node, size_t index, Value* value);
  // Erases the node if it is unused, and then its producers likewise.
  void eraseIfUnused(Node* node);

  using Builder::fold;

 private:
  void onCreated(Node& node) override;
  void offer(Node& node, Rewrite rewrite);
  void enqueue(Node& node);
  void enqueueReaders(const Value& value);

  const Options& options_;
  std::vector<Node*> nodes_;
  bool nodesAreStale_ = true;
  std::deque<Node*> queue_;
  std::vector<bool> queued_;
  std::vector<Node*> created_;
  std::vector<Diagnostic> blockers_;
  int64_t rewrites_ = 0;
};

}  // namespace tomnn
