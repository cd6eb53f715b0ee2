#include "ops/builders/arithmetic.hpp"

#include <algorithm>

#include "ops/expansions/parts.hpp"

namespace tomnn::compose {
namespace {

// Near zero, 1 + x loses the digits that log1p and expm1 exist to keep; a series has them.
Value* nearZero(Builder& build, Value* x, float second, float third, Value* elsewhere) {
  Value* series = build.mul(x, build.add(1, build.mul(x, build.add(second, build.mul(x, third)))));
  return build.select(build.less(build.unary(op::Abs, x), 0.01F), series, elsewhere);
}

}  // namespace

Value* square(Builder& build, Value* x) { return build.mul(x, x); }
Value* erfc(Builder& build, Value* x) { return build.sub(1, build.unary(op::Erf, x)); }
Value* isNan(Builder& build, Value* x) { return build.notEqual(x, x); }

Value* isInf(Builder& build, Value* x) {
  return build.binary(op::Or, build.greater(x, kLargestFloat), build.less(x, -kLargestFloat));
}

Value* isFinite(Builder& build, Value* x) {
  return build.unary(op::Not, build.binary(op::Or, isNan(build, x), isInf(build, x)));
}

Value* log1p(Builder& build, Value* x) {
  return nearZero(build, x, -0.5F, 1.0F / 3, build.unary(op::Log, build.add(x, 1)));
}

Value* expm1(Builder& build, Value* x) {
  return nearZero(build, x, 0.5F, 1.0F / 6, build.sub(build.unary(op::Exp, x), 1));
}

Value* less(Builder& build, Value* a, Value* b) { return build.less(a, b); }
Value* lessOrEqual(Builder& build, Value* a, Value* b) { return build.lessOrEqual(a, b); }
Value* squaredDifference(Builder& build, Value* a, Value* b) { return square(build, build.sub(a, b)); }

Value* floorDivide(Builder& build, Value* a, Value* b) {
  if (isFloat(a->type.element)) return build.unary(op::Floor, build.div(a, b));
  // Sizes keep what is known of them through a plain division.
  const auto isSize = [](const Value* x) {
    return x->type.contents && std::ranges::none_of(*x->type.contents, &Dim::mayBeNegative);
  };
  return build.div(isSize(a) && isSize(b) ? a : build.sub(a, build.binary(op::FloorMod, a, b)), b);
}

Value* power(Builder& build, Value* a, Value* b) {
  if (isFloat(a->type.element)) return build.binary(op::Pow, a, b);
  // By squaring: floats would round the larger results.
  Value* result = build.scalar(a->type.element, 1);
  for (int bit = 0; bit < 5; ++bit, a = square(build, a), b = build.div(b, 2)) {
    result = build.mul(result, build.select(build.notEqual(build.binary(op::FloorMod, b, 2), 0), a, 1));
  }
  return build.mul(result, build.select(build.notEqual(b, 0), a, 1));
}

Value* sum(Builder& build, const Values& terms) {
  Value* total = terms.at(0);
  for (size_t i = 1; i < terms.size(); ++i) total = build.add(total, terms[i]);
  return total;
}

}  // namespace tomnn::compose
