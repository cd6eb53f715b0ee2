#include "ops/builders/wide_floats.hpp"

#include <cmath>
#include <numbers>

namespace tomnn::compose::wide {
namespace {

// Digit i is a small multiple of 2^(kTopExponent - 8 i).
constexpr int kDigits = 15;
constexpr int kTopExponent = 24;
constexpr int kDoubleBits = 53;
// The last bit of anything smaller lies below the last digit.
constexpr float kSmallest = 0x1p-35F;

double unitOf(int digit) { return std::ldexp(1.0, kTopExponent - 8 * digit); }

Value* nearestInteger(Builder& build, Value* x) { return build.unary(op::Floor, build.add(x, 0.5F)); }

Value* allTerms(Builder& build, Value* a, Value* b) {
  return build.concat({build.reshapeKeeping(a, {-1}), build.reshapeKeeping(b, {-1})}, 0);
}

// The digits of the sum of any floats. What rounding a term to one unit adds to rounding it to the unit before is its
// share of that digit.
Value* digitsOf(Builder& build, Value* terms) {
  Floats units;
  for (int digit = 0; digit < kDigits; ++digit) units.push_back(static_cast<float>(unitOf(digit)));
  Value* grid = build.floats({kDigits}, units);
  Value* rounded = build.mul(nearestInteger(build, build.div(build.reshapeKeeping(terms, {-1, 1}), grid)), grid);
  Value* coarser = build.pad(build.slice(rounded, 1, 0, kDigits - 1), {0, 1, 0, 0});
  return build.reduce(op::ReduceSum, build.sub(rounded, coarser), {0}, false);
}

// From the largest digit on, so that the sum is exact for as long as digits cancel.
Value* total(Builder& build, Value* terms) {
  return build.gather(build.apply(op::CumSum, {terms}, {{attr::axis, 0}}), terms->type.dim(0).value() - 1, 0);
}

Value* allProducts(Builder& build, Value* a, Value* b) { return build.mul(build.unsqueeze(a, {1}), b); }

// The distance between the doubles around x.
Value* lastPlace(Builder& build, Value* x) {
  Value* estimate = total(build, x);
  Value* exponent = build.unary(op::Log, build.max(build.unary(op::Abs, estimate), kSmallest));
  Value* power = build.binary(op::Pow, 2.0F, nearestInteger(build, build.mul(exponent, std::numbers::log2e)));
  Value* excess = difference(build, build.mul(x, build.unary(op::Sign, estimate)), power);
  return build.mul(power,
                   build.select(build.less(excess, 0), std::ldexp(1.0, -kDoubleBits), std::ldexp(2.0, -kDoubleBits)));
}

// Whole pairs of last places are set aside, so that a tie in what is left goes to the even side.
Value* nearestDouble(Builder& build, Value* terms) {
  Value* x = digitsOf(build, terms);
  Value* place = lastPlace(build, x);
  Value* pair = build.mul(place, 2);
  Value* pairs = build.mul(nearestInteger(build, build.div(x, pair)), pair);
  Value* left = build.div(total(build, build.sub(x, pairs)), place);
  return digitsOf(build, allTerms(build, pairs, build.mul(build.unary(op::Round, left), place)));
}

}  // namespace

bool holds(double number) { return number == 0 || (std::abs(number) >= kSmallest && std::abs(number) < 0x1p31); }

Value* ofNumber(Builder& build, double number) {
  Floats digits;
  for (int digit = 0; digit < kDigits; ++digit) {
    digits.push_back(static_cast<float>(std::round(number / unitOf(digit)) * unitOf(digit)));
    number -= digits.back();
  }
  return build.floats({kDigits}, digits);
}

Value* ofScalar(Builder& build, Value* x) { return digitsOf(build, build.cast(x, Element::F32)); }

Value* sum(Builder& build, Value* a, Value* b) { return nearestDouble(build, build.add(a, b)); }

Value* product(Builder& build, Value* a, Value* b) { return nearestDouble(build, allProducts(build, a, b)); }

// Long division, by about 22 bits a step.
Value* quotient(Builder& build, Value* a, Value* b) {
  constexpr int kSteps = 4;
  Value* divisor = total(build, b);
  Value* negated = build.unary(op::Neg, b);
  Values parts;
  for (int step = 0; step < kSteps; ++step) {
    if (step > 0) a = digitsOf(build, allTerms(build, a, allProducts(build, parts.back(), negated)));
    parts.push_back(digitsOf(build, build.div(total(build, a), divisor)));
  }
  return nearestDouble(build, build.concat(parts, 0));
}

Value* difference(Builder& build, Value* a, Value* b) {
  return total(build, b->type.rank() == 0 ? allTerms(build, build.unary(op::Neg, b), a) : build.sub(a, b));
}

}  // namespace tomnn::compose::wide
