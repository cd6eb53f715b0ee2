// The order in which layers get more bits: first where a byte removes the most error.
#pragma once

#include <cstddef>
#include <vector>

namespace tomnn {

// One way to store a layer. The errors of layers add up, so they are squares.
struct Rung {
  double bytes;
  double error;
};

// A layer's ways, from the narrowest.
using Ladder = std::vector<Rung>;

struct Widening {
  size_t layer;
  size_t rung;
};

// It passes over a rung that the next one beats, and ends with every layer on its best.
std::vector<Widening> orderOfWidening(const std::vector<Ladder>& ladders);

}  // namespace tomnn
