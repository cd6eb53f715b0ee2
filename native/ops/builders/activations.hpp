// Activations that are not ops of their own.
#pragma once

#include "ops/builder.hpp"

namespace tomnn::compose {

// x above zero, and alpha * (exp(x) - 1) below.
Value* elu(Builder& build, Value* x, float alpha);
// With the constants that keep a mean of 0 and a variance of 1.
Value* selu(Builder& build, Value* x);
// x above zero, and alpha * (exp(x / alpha) - 1) below.
Value* celu(Builder& build, Value* x, float alpha);
// x * sigmoid(alpha * x)
Value* swish(Builder& build, Value* x, float alpha);
Value* relu6(Builder& build, Value* x);
// clamp(alpha * x + beta, 0, 1)
Value* hardSigmoid(Builder& build, Value* x, float alpha, float beta);
Value* softsign(Builder& build, Value* x);
Value* mish(Builder& build, Value* x);
Value* logSoftmax(Builder& build, Value* x, int64_t axis);

}  // namespace tomnn::compose
