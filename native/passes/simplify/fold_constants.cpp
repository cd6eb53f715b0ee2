// add(1, 2)  ->  3
// Each node's types are inferred again from its operands, which may have become better known, and a node whose results
// are then known is replaced by them. Builder::fold holds the growth budget.
#include <algorithm>

#include "ir/call.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

int64_t knownFacts(const Type& type) {
  const auto statics = [](const std::optional<Dims>& dims) {
    return dims ? 1 + std::ranges::count_if(*dims, &Dim::isStatic) : 0;
  };
  return statics(type.shape) + statics(type.contents);
}

bool refineTypes(Node& node) {
  const Types types = inferTypes(node);
  bool isRefined = false;
  for (size_t i = 0; i < types.size(); ++i) {
    Type& type = node.result(i)->type;
    Type refined = intersect(types[i], type);
    if (knownFacts(refined) <= knownFacts(type)) continue;
    type = std::move(refined);
    isRefined = true;
  }
  return isRefined;
}

}  // namespace

bool foldConstants(Node& node, Rewriter& rewriter) {
  if (node.op->infer == nullptr || node.is(op::Constant)) return false;
  const bool isRefined = refineTypes(node);
  Values results;
  for (const ConstantPtr& value : rewriter.fold(node)) results.push_back(rewriter.constant(value));
  if (!results.empty()) return rewriter.replace(node, results);
  return isRefined && rewriter.changed(node);
}

}  // namespace tomnn
