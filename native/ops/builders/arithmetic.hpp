// Elementwise arithmetic that is no op of its own.
#pragma once

#include "ops/builder.hpp"

namespace tomnn::compose {

Value* square(Builder& build, Value* x);
Value* erfc(Builder& build, Value* x);
Value* log1p(Builder& build, Value* x);
Value* expm1(Builder& build, Value* x);
Value* isNan(Builder& build, Value* x);
Value* isInf(Builder& build, Value* x);
Value* isFinite(Builder& build, Value* x);

Value* less(Builder& build, Value* a, Value* b);
Value* lessOrEqual(Builder& build, Value* a, Value* b);
Value* squaredDifference(Builder& build, Value* a, Value* b);
Value* floorDivide(Builder& build, Value* a, Value* b);
// Of floats, or of integers with an exponent that is not negative.
Value* power(Builder& build, Value* a, Value* b);
// By a distance that is kept within the type's width.
template <const OpDef& op>
Value* shift(Builder& build, Value* x, Value* distance) {
  return build.binary(op, x, build.clamp(distance, 0, 8 * sizeOf(x->type.element) - 1));
}
Value* sum(Builder& build, const Values& terms);

}  // namespace tomnn::compose
