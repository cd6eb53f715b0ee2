// Apps often resize a model whose inputs are declared with fixed sizes. The report says when that would break the file.
#pragma once

#include <cstdint>
#include <span>

#include "ir/graph.hpp"
#include "support/text.hpp"

namespace tomnn {

// The axes that apps resize: the batch, an image's height and width, and a sequence's length.
inline bool isResizedByApps(const Value& value, int64_t axis) {
  const int64_t rank = value.type.rank();
  if (axis == 0) return rank > 1;
  if (rank == 4) return value.layout == Layout::NHWC ? axis < 3 : axis > 1;
  return axis == 1 && (rank == 3 || !isFloat(value.type.element));
}

inline void remarkOnBakedSizes(Graph& graph, std::span<const uint32_t> origins) {
  constexpr size_t kMostNamed = 6;
  std::vector<std::string> fixed;
  for (const Value* input : graph.main().arguments()) {
    std::vector<std::string> axes;
    for (int64_t axis = 0; input->type.hasRank() && axis < input->type.rank(); ++axis) {
      if (input->type.dim(axis).isStatic() && isResizedByApps(*input, axis)) axes.push_back(cat(axis));
    }
    if (axes.empty()) continue;
    if (fixed.size() == kMostNamed) {
      fixed.emplace_back("others");
      break;
    }
    fixed.push_back(cat("'", input->name, "' (", axes.size() == 1 ? "axis " : "axes ", join(axes, ", "), ")"));
  }
  if (fixed.empty()) return;
  graph.remark(
      {.code = Code::TiedToSizes,
       .message = cat("The file relies on the fixed sizes of ", join(fixed, ", "), ", so do not resize those."),
       .hint = "To resize one, open it with a ? in --inputShape.",
       .severity = Severity::Note},
      origins);
}

}  // namespace tomnn
