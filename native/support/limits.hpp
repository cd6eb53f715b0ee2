// Bounds on what a model may ask for. docs/limits.md lists them, with those of single formats and ops.
#pragma once

#include <cstdint>

namespace tomnn::limits {

// Of bodies inside bodies, and of function calls. Code may recurse this deep.
inline constexpr int kNesting = 64;
// Of any value in the graph. The runtime's own limit is lower.
inline constexpr int kRank = 32;
inline constexpr int kRuntimeRank = 9;
// Nodes made by one conversion, once functions and composite ops are expanded. Each takes some 500 bytes.
inline constexpr int64_t kNodes = 1'500'000;
// Of one tensor that has to be in memory as a whole.
inline constexpr int64_t kTensorBytes = int64_t{1} << 30;

}  // namespace tomnn::limits
