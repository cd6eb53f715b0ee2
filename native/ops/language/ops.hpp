// The neutral ops of language models that keep a state between calls, or choose what to compute. Each is defined on a
// whole sequence. "Rows" are [tokens, channels, 1, 1], so that a linear layer is a convolution.
#pragma once

#include "ops/declaration.hpp"
#include "ops/ops.hpp"

namespace tomnn {

namespace attr {
inline constexpr Key<int64_t> heads{"heads"}, keyHeads{"keyHeads"}, keySize{"keySize"}, valueSize{"valueSize"};
}

namespace op {

// attention.cpp. (query, key, value, cos, sin, mask[, query scale, key scale]){heads, keyHeads, epsilon}, of rows.
// Each head of the query and the key gets an RMS norm, if there are scales. Then as many of its first channels as
// `cos` has for a token are rotated, one half against the other. The mask is added to the scores.
TOMNN_OPS(RotaryAttention);

// recurrences.cpp. Both start with a causal convolution of each channel, by `kernel` [channels, 1, length].
// (queries and keys and values, log of the decay, step, kernel){heads, keyHeads, keySize, valueSize}, of rows,
// -> [tokens * heads, valueSize, 1, 1]. Gated DeltaNet (Yang and others, 2024), with SiLU after the convolution.
TOMNN_OPS(GatedDeltaRule);
// (b and c and x, kernel), of rows -> c * convolution(b * x)
TOMNN_OPS(GatedShortConv);

// choices.cpp
// (x[tokens, channels], shares[tokens, k], indexes[tokens, k]), with a region for each expert, from and to
// [some tokens, channels]. A token's result is the sum of its experts', by their shares.
TOMNN_OPS(Experts);
// (rows, first[1]): the rows from that one on. It is among them, and counts from the end if it is negative.
TOMNN_OPS(LastRows);

}  // namespace op

}  // namespace tomnn
