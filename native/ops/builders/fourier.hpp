// Discrete Fourier transforms, as matrix products. A signal's last axis holds the real part, or both parts.
#pragma once

#include "ops/builder.hpp"

namespace tomnn::compose {

// The signal is cut or padded with zeros to `length`, an i64 scalar. A one-sided transform gives the first
// length / 2 + 1 bins; a one-sided inverse takes those and gives a real signal.
Value* dft(Builder& build, Value* signal, int64_t axis, Value* length, bool inverse, bool oneSided);

// [batch, samples, 1 or 2] -> [batch, frames, bins, 2], without padding. `step` and `length` are i64 scalars, and
// `window` may be null.
Value* stft(Builder& build, Value* signal, Value* step, Value* length, Value* window, bool oneSided);

// Along several axes. If `isReal`, the signal is real on one side, without an axis for its parts, and the last of the
// axes has half a spectrum on the other.
Value* dftOverAxes(Builder& build, Value* signal, const Ints& axes, const Values& lengths, bool inverse, bool isReal);

// [..., frames, length] -> [..., samples]: the sum of the frames, each `step` after the one before.
Value* overlapAdd(Builder& build, Value* frames, int64_t step);

}  // namespace tomnn::compose
