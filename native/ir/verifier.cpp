#include "ir/verifier.hpp"

#include <algorithm>
#include <vector>

#include "ir/call.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

class Verifier {
 public:
  explicit Verifier(const Graph& graph) : isVisible_(graph.valueIdLimit()), operandCounts_(graph.valueIdLimit()) {}

  void checkGraph(const Graph& graph) {
    checkRegion(graph.main());
    for (const Value* value : values_) checkUses(*value);
    current = nullptr;
    expect(
        graph.inputs.size() == graph.main().arguments().size() && graph.outputs.size() == graph.main().results().size(),
        "the declared inputs and outputs are not the main region's");
  }

  void (*checkOther)(const Node&) = nullptr;
  const Node* current = nullptr;

 private:
  static void expect(bool holds, const char* otherwise) {
    if (!holds) fail(Code::Internal, otherwise);
  }

  void define(const Values& values) {
    for (const Value* value : values) isVisible_[value->id()] = true;
    values_.insert(values_.end(), values.begin(), values.end());
  }

  // The recursion is as deep as the nesting, which is limited.
  void checkRegion(const Region& region) {
    const size_t outer = values_.size();
    define(region.arguments());
    for (const Node* node = &region.front(); node != nullptr; node = node->next()) {
      current = node;
      expect(node->parent() == &region, "a node is not in the region that lists it");
      expect(node->is(op::Return) == (node->next() == nullptr), "a Return is not the last node of its region");
      checkNode(*node);
    }
    for (size_t i = outer; i < values_.size(); ++i) isVisible_[values_[i]->id()] = false;
  }

  void checkNode(const Node& node) {
    for (const Value* operand : node.operands()) {
      expect(isVisible_[operand->id()], "an operand is not defined before its use");
      ++operandCounts_[operand->id()];
    }
    for (const Region* region : node.regions()) {
      expect(region->owner() == &node, "a region is not owned by the node that lists it");
      checkRegion(*region);
    }
    current = &node;
    define(node.results());
    if (node.op->infer == nullptr) {
      checkArity(node);
      if (checkOther != nullptr) checkOther(node);
      return;
    }
    const Types types = inferTypes(node);
    expect(types.size() == node.results().size(), "a node has the wrong number of results");
    for (size_t i = 0; i < types.size(); ++i) {
      if (compatible(types[i], node.result(i)->type)) continue;
      fail(Code::Internal, cat("a result is ", describe(node.result(i)->type), " but should be ", describe(types[i])));
    }
  }

  void checkUses(const Value& value) {
    current = value.producer();
    expect(value.uses().size() == operandCounts_[value.id()], "a value's use list is stale");
    for (const Use& use : value.uses()) expect(use.node->operand(use.index) == &value, "a value's use list is stale");
  }

  std::vector<bool> isVisible_;
  std::vector<uint32_t> operandCounts_;
  std::vector<const Value*> values_;
};

}  // namespace

void verify(const Graph& graph, std::string_view culprit, void (*checkOther)(const Node&)) {
  Verifier verifier(graph);
  verifier.checkOther = checkOther;
  try {
    verifier.checkGraph(graph);
  } catch (Failure& failure) {
    Diagnostic& found = failure.diagnostics.front();
    const Node* node = verifier.current;
    found.code = Code::Internal;
    found.message =
        cat(culprit, " broke the graph", node != nullptr ? cat(" at ", node->op->name) : "", ": ", found.message);
    if (node != nullptr) graph.locate(failure.diagnostics, node->origins);
    throw;
  }
}

}  // namespace tomnn
