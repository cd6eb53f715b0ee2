// Apps often resize a model whose inputs are declared with fixed sizes. The report says when that would break the file.
#pragma once

#include <cstdint>
#include <span>

#include "ir/graph.hpp"

namespace tomnn {

// The axes that apps resize: the batch, an image's height and width, and a sequence's length.
inline bool isResizedByApps(const Value& value, int64_t axis) {
  const int64_t rank = value.type.rank();
  if (axis == 0) return rank > 1;
  if (rank == 4) return value.layout == Layout::NHWC ? axis < 3 : axis > 1;
  return axis == 1 && (rank == 3 || !isFloat(value.type.element));
}

inline void remarkOnBakedSizes(Graph& graph, std::span<const uint32_t> origins) {
  bool hasFixedSize = false;
  for (const Value* input : graph.main().arguments()) {
    for (int64_t axis = 0; input->type.hasRank() && axis < input->type.rank(); ++axis) {
      hasFixedSize = hasFixedSize || (input->type.dim(axis).isStatic() && isResizedByApps(*input, axis));
    }
  }
  if (!hasFixedSize) return;
  graph.remark({.code = Code::TiedToSizes,
                .message = "The file relies on the fixed sizes that its inputs declare, so do not resize those.",
                .hint = "To resize one, open it with a ? in --inputShape.",
                .severity = Severity::Note},
               origins);
}

}  // namespace tomnn
