// Complex tensors, as floats with the real and the imaginary part along a last axis.
#pragma once

#include "ops/builder.hpp"

namespace tomnn::compose::complex {

// The two broadcast.
Value* of(Builder& build, Value* real, Value* imaginary);
Value* ofReal(Builder& build, Value* x);
Value* polar(Builder& build, Value* magnitude, Value* phase);

// These give real tensors.
Value* realPart(Builder& build, Value* z);
Value* imaginaryPart(Builder& build, Value* z);
Value* squaredMagnitude(Builder& build, Value* z);
Value* magnitude(Builder& build, Value* z);
Value* angle(Builder& build, Value* z);

Value* conjugate(Builder& build, Value* z);
// By a real tensor.
Value* scale(Builder& build, Value* z, Value* factor);
Value* multiply(Builder& build, Value* a, Value* b);
Value* divide(Builder& build, Value* a, Value* b);
Value* exp(Builder& build, Value* z);
Value* log(Builder& build, Value* z);
// To a real exponent.
Value* power(Builder& build, Value* z, Value* exponent);
// Extends a function of two real tensors that is linear in each, such as a matrix product.
Value* bilinear(Builder& build, Value* a, Value* b, const std::function<Value*(Value*, Value*)>& onReals);

}  // namespace tomnn::compose::complex
