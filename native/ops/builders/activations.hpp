// Activations that are not ops of their own.
#pragma once

#include "ops/builder.hpp"

namespace tomnn::compose {

// x above zero, and alpha * (exp(x) - 1) below.
Value* elu(Builder& build, Value* x, float alpha);
// clamp(alpha * x + beta, 0, 1)
Value* hardSigmoid(Builder& build, Value* x, float alpha, float beta);
Value* softsign(Builder& build, Value* x);
Value* mish(Builder& build, Value* x);
Value* logSoftmax(Builder& build, Value* x, int64_t axis);

}  // namespace tomnn::compose
