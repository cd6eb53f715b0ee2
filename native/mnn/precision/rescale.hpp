// Brings values that fp16 cannot hold into its range by powers of two, which change no bit of a float32 result.
#pragma once

#include <unordered_map>
#include <vector>

#include "passes/rewriter.hpp"

namespace tomnn {

// The largest finite magnitude that each value of floats was seen to have.
using Peaks = std::unordered_map<const Value*, float>;

struct Rescaling {
  const Node* node;  // That gave the value furthest out of range.
  float factor;
};

// Values that sums, copies and rectifiers tie together are scaled as one. Weights take the factor in and out, and a
// LayerNorm cancels it. A group is left alone if any other op would have to read or write a value that is out of range.
std::vector<Rescaling> rescale(Rewriter& rewriter, const Peaks& peaks);

}  // namespace tomnn
