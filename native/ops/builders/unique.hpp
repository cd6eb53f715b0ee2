#pragma once

#include "ops/builder.hpp"

namespace tomnn {

struct Distinct {
  Value* values;
  Value* firsts;   // Where in x each value first occurs.
  Value* inverse;  // Which of the values each entry of x is.
  Value* counts;
};

// The distinct entries along an axis: ascending if `sorted`, else in the order in which they occur.
Distinct unique(Builder& build, Value* x, int64_t axis, bool sorted);

}  // namespace tomnn
