// Double-precision arithmetic on one number, on a runtime that has float32 alone. A wide float is a vector of floats
// whose exact sum is the double; each holds about 8 bits of it, so that their products are exact too.
#pragma once

#include "ops/builder.hpp"

namespace tomnn::compose::wide {

// Whether the number is in the range that a wide float holds in full, which is that of sizes and their factors.
bool holds(double number);

Value* ofNumber(Builder& build, double number);
// From a scalar of any element type.
Value* ofScalar(Builder& build, Value* x);

// Each rounds as IEEE 754 does.
Value* sum(Builder& build, Value* a, Value* b);
Value* product(Builder& build, Value* a, Value* b);
Value* quotient(Builder& build, Value* a, Value* b);

// a - b as a float scalar, whose sign is exact. `b` is a float scalar, or wide.
Value* difference(Builder& build, Value* a, Value* b);

}  // namespace tomnn::compose::wide
