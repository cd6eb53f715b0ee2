// How one input's values are drawn.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/graph.hpp"

namespace tomnn::check {

struct InputPlan {
  enum class Kind : uint8_t {
    Reals,     // Evenly from `low` to `high`.
    Integers,  // Evenly from `low` to `high`, both included. The element type may still be a float.
    Mask,      // Ones, and zeros in the last quarter of the last axis, rounded down.
    Constant,  // Every element is `low`.
  };

  std::string name;
  Ints shape;                      // In the source's layout.
  Element element = Element::F32;  // In the source.
  Kind kind = Kind::Reals;
  int64_t low = 0;
  int64_t high = 0;

  bool operator==(const InputPlan&) const = default;
};

// One for each input of a graph.
using InputPlans = std::vector<InputPlan>;

// `given`, with its nulls drawn by their plans.
Constants drawInputs(Constants given, const InputPlans& plans, const Graph& graph, int64_t seed);
bool drawsOtherInputs(const Constants& given, const InputPlans& plans, const InputPlans& others);

// For a logarithm or a root.
InputPlans withPositiveReals(InputPlans plans);
// For the other branch.
InputPlans withFalseConditions(InputPlans plans);

}  // namespace tomnn::check
