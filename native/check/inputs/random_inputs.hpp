// Seeded inputs that a model is likely to accept. What it accepts is not declared, so there are several guesses.
#pragma once

#include <cstdint>

#include "ir/graph.hpp"

namespace tomnn::check {

struct InputChoice {
  static constexpr size_t kGuesses = 9;

  int64_t seed = 0;
  // Which guess at open sizes and at the range of integers.
  size_t guess = 0;
  // Floats are from 0 to 1, rather than from -1 to 1.
  bool isPositive = false;
  // What an input of one boolean is.
  bool condition = true;
};

// `given`, with its nulls filled in. `file` may know sizes that the source leaves open.
Constants completedInputs(Constants given, const Graph& source, const Graph& file, const InputChoice& choice);

}  // namespace tomnn::check
