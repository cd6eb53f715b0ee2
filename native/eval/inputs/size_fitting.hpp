// Open sizes may depend on each other without saying so: a decoder's mask is as long as its cache and its tokens.
#pragma once

#include "eval/inputs/input_guess.hpp"
#include "eval/run.hpp"

namespace tomnn::check {

// Starts from the guess, and keeps each change of a size that gets the source further. The work is bounded, and the
// result may not fit either.
Shapes fittedShapes(const Program& source, const KnownInputs& known, size_t guess, int64_t seed);

}  // namespace tomnn::check
