#include "ops/builders/complex.hpp"

#include "ops/expansions/parts.hpp"

namespace tomnn::compose::complex {

Value* of(Builder& build, Value* real, Value* imaginary) {
  if (!sameShape(real->type, imaginary->type)) {
    real = build.expand(real, {build.shapeOf(imaginary)});
    imaginary = build.expand(imaginary, {build.shapeOf(real)});
  }
  return build.concat({build.unsqueeze(real, {-1}), build.unsqueeze(imaginary, {-1})}, -1);
}

Value* ofReal(Builder& build, Value* x) { return of(build, x, build.floats({}, {0})); }

Value* polar(Builder& build, Value* magnitude, Value* phase) {
  return of(build, build.mul(magnitude, build.unary(op::Cos, phase)),
            build.mul(magnitude, build.unary(op::Sin, phase)));
}

Value* realPart(Builder& build, Value* z) { return entryAt(build, z, -1, 0); }

Value* imaginaryPart(Builder& build, Value* z) { return entryAt(build, z, -1, 1); }

Value* squaredMagnitude(Builder& build, Value* z) { return build.reduce(op::ReduceSum, build.mul(z, z), {-1}, false); }

Value* magnitude(Builder& build, Value* z) { return build.unary(op::Sqrt, squaredMagnitude(build, z)); }

Value* angle(Builder& build, Value* z) { return build.binary(op::Atan2, imaginaryPart(build, z), realPart(build, z)); }

Value* conjugate(Builder& build, Value* z) { return build.mul(z, build.floats({2}, {1, -1})); }

Value* scale(Builder& build, Value* z, Value* factor) { return build.mul(z, build.unsqueeze(factor, {-1})); }

Value* bilinear(Builder& build, Value* a, Value* b, const std::function<Value*(Value*, Value*)>& onReals) {
  const Values x{realPart(build, a), imaginaryPart(build, a)};
  const Values y{realPart(build, b), imaginaryPart(build, b)};
  const Values terms{onReals(x[0], y[0]), onReals(x[1], y[1]), onReals(x[0], y[1]), onReals(x[1], y[0])};
  Value* real = build.sub(terms[0], terms[1]);
  return of(build, real, build.add(terms[2], terms[3]));
}

Value* multiply(Builder& build, Value* a, Value* b) {
  return bilinear(build, a, b, [&](Value* x, Value* y) { return build.mul(x, y); });
}

Value* divide(Builder& build, Value* a, Value* b) {
  Value* numerator = multiply(build, a, conjugate(build, b));
  return build.div(numerator, build.unsqueeze(squaredMagnitude(build, b), {-1}));
}

Value* exp(Builder& build, Value* z) {
  Value* size = build.unary(op::Exp, realPart(build, z));
  return polar(build, size, imaginaryPart(build, z));
}

Value* log(Builder& build, Value* z) {
  Value* real = build.unary(op::Log, magnitude(build, z));
  return of(build, real, angle(build, z));
}

Value* power(Builder& build, Value* z, Value* exponent) {
  Value* size = build.binary(op::Pow, magnitude(build, z), exponent);
  return polar(build, size, build.mul(angle(build, z), exponent));
}

}  // namespace tomnn::compose::complex
