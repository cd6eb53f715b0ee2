// Inputs that a model is likely to accept. What it accepts is not declared, so there are several guesses.
#pragma once

#include <cstddef>
#include <vector>

#include "eval/inputs/input_plan.hpp"

namespace tomnn::check {

// What is known of the inputs beforehand.
struct KnownInputs {
  const Graph& source;
  // Null for those that are to be made up.
  Constants given;
  // It may fix sizes that the source leaves open, and may be null.
  const Graph* file = nullptr;
};

// One for each input.
using Shapes = std::vector<Ints>;

// The guesses differ in the open sizes and in the range of integers. The last few are tiny.
inline constexpr size_t kGuesses = 9;
inline constexpr size_t kSoundGuess = 5;
inline constexpr size_t kFirstTinyGuess = 6;

// A dimension is open unless the source, its weights, the file or the user fixes it.
std::vector<Dims> requiredDims(const KnownInputs& known, size_t guess);
Shapes guessShapes(const KnownInputs& known, size_t guess);
InputPlans guessValues(const Graph& source, const Shapes& shapes, size_t guess);

}  // namespace tomnn::check
