#include "kernels/elementwise.hpp"

#include <cmath>
#include <numbers>

#include "kernels/lanes.hpp"

namespace tomnn::kernels {
namespace {

using xsimd::select;

// Beyond these magnitudes xsimd's approximations overflow early or lose digits.
constexpr float kExpLimit = 87.0f;
constexpr float kAngleLimit = 60.0f;
constexpr float kSquareLimit = 1e18f;

template <class Function>
void map(const float* in, float* out, size_t count, Function function) {
  forEachRun(in, out, count, [&](const float* from, float* to) { storeAs(to, FloatLanes(function(load(from)))); });
}

// `function` takes lanes or one float. The rare element that is NaN or not below `limit` gets the latter, and so the
// C library's answer.
template <class Function>
void mapBelow(float limit, const float* in, float* out, size_t count, Function function) {
  forEachRun(in, out, count, [&](const float* from, float* to) {
    const FloatLanes x = load(from);
    const auto inRange = xsimd::abs(x) < FloatLanes(limit);
    storeAs(to, FloatLanes(function(select(inRange, x, FloatLanes(0.0f)))));
    if (allOf(inRange)) return;
    float lanes[kLanes];
    storeAs(lanes, x);
    for (size_t lane = 0; lane < kLanes; ++lane) {
      if (!(std::abs(lanes[lane]) < limit)) to[lane] = function(lanes[lane]);
    }
  });
}

template <class T>
T relu(T x) {
  return select(x < T(0.0f), T(0.0f), x);
}

template <class T>
T sigmoid(T x) {
  return 1.0f / (1.0f + xsimd::exp(-x));
}

// Hosts without rounding instructions lose the sign of a zero.
FloatLanes signedLike(FloatLanes magnitude, FloatLanes x) { return xsimd::copysign(magnitude, x); }

template <class Out, class Function>
void zip(Operand a, Operand b, Out* out, size_t count, Function function) {
  if (count == 0) return;
  // A repeated element is read from a run of copies that the loop does not move along.
  float runA[kLanes], runB[kLanes];
  std::fill_n(runA, kLanes, *a.data);
  std::fill_n(runB, kLanes, *b.data);
  const float* fromA = a.repeats ? runA : a.data;
  const float* fromB = b.repeats ? runB : b.data;
  const size_t stepA = a.repeats ? 0 : kLanes, stepB = b.repeats ? 0 : kLanes;
  for (; count >= kLanes; count -= kLanes, fromA += stepA, fromB += stepB, out += kLanes) {
    storeAs(out, function(load(fromA), load(fromB)));
  }
  for (size_t at = 0; at < count; ++at) out[at] = static_cast<Out>(function(fromA[at], fromB[at]));
}

// For functions whose vector forms are not exact where they should be: 3 to the power of 2 must truncate to 9.
void zipOneByOne(Operand a, Operand b, float* out, size_t count, float (*function)(float, float)) {
  if (count == 0) return;
  const float firstA = *a.data, firstB = *b.data;
  for (size_t at = 0; at < count; ++at) {
    out[at] = function(a.repeats ? firstA : a.data[at], b.repeats ? firstB : b.data[at]);
  }
}

float floorMod(float a, float b) {
  const float remainder = std::fmod(a, b);
  if (remainder == 0) return std::copysign(0.0f, b);
  return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

template <class Test>
void zipTest(Operand a, Operand b, uint8_t* out, size_t count, Test test) {
  zip(a, b, out, count, [&]<class T>(T x, T y) {
    if constexpr (std::is_same_v<T, float>) {
      return test(x, y);
    } else {
      return bitsOf(select(test(x, y), fromBits(IntLanes(1)), T(0.0f)));
    }
  });
}

}  // namespace

void unary(Unary function, const float* in, float* out, size_t count) {
  const auto all = [&](auto f) { map(in, out, count, f); };
  const auto below = [&](float limit, auto f) { mapBelow(limit, in, out, count, f); };
  switch (function) {
    case Unary::Abs: return all([](FloatLanes x) { return xsimd::abs(x); });
    case Unary::Neg: return all([](FloatLanes x) { return -x; });
    case Unary::Sign:
      return all(
          [](FloatLanes x) { return select(xsimd::abs(x) > FloatLanes(0.0f), signedLike(FloatLanes(1.0f), x), x); });
    case Unary::Floor: return all([](FloatLanes x) { return signedLike(xsimd::floor(x), x); });
    case Unary::Ceil: return all([](FloatLanes x) { return signedLike(xsimd::ceil(x), x); });
    case Unary::Round: return all([](FloatLanes x) { return signedLike(xsimd::nearbyint(x), x); });
    case Unary::Sqrt: return all([](FloatLanes x) { return xsimd::sqrt(x); });
    case Unary::Rsqrt: return all([](FloatLanes x) { return 1.0f / xsimd::sqrt(x); });
    case Unary::Reciprocal: return all([](FloatLanes x) { return 1.0f / x; });
    case Unary::Exp: return below(kExpLimit, [](auto x) { return xsimd::exp(x); });
    case Unary::Log: return below(kSquareLimit, [](auto x) { return xsimd::log(x); });
    case Unary::Sin: return below(kAngleLimit, [](auto x) { return xsimd::sin(x); });
    case Unary::Cos: return below(kAngleLimit, [](auto x) { return xsimd::cos(x); });
    case Unary::Tan: return below(kAngleLimit, [](auto x) { return xsimd::tan(x); });
    case Unary::Asin: return below(1.0f, [](auto x) { return xsimd::asin(x); });
    case Unary::Acos: return below(1.0f, [](auto x) { return xsimd::acos(x); });
    case Unary::Atan: return below(kSquareLimit, [](auto x) { return xsimd::atan(x); });
    case Unary::Sinh: return below(kExpLimit, [](auto x) { return xsimd::sinh(x); });
    case Unary::Cosh: return below(kExpLimit, [](auto x) { return xsimd::cosh(x); });
    case Unary::Tanh: return below(kExpLimit, [](auto x) { return xsimd::tanh(x); });
    case Unary::Asinh: return below(kSquareLimit, [](auto x) { return xsimd::asinh(x); });
    case Unary::Acosh:  // Both xsimd and musl give numbers for some negative arguments.
      return below(kSquareLimit, []<class T>(T x) { return select(x < T(1.0f), T(NAN), xsimd::acosh(x)); });
    case Unary::Atanh: return below(1.0f, [](auto x) { return xsimd::atanh(x); });
    case Unary::Erf: return below(kExpLimit, [](auto x) { return xsimd::erf(x); });
    case Unary::Sigmoid: return below(kExpLimit, [](auto x) { return sigmoid(x); });
    case Unary::Softplus:
      return below(kExpLimit, [](auto x) { return relu(x) + xsimd::log1p(xsimd::exp(-xsimd::abs(x))); });
    case Unary::Relu: return all([](FloatLanes x) { return relu(x); });
    case Unary::Gelu:
      return below(kExpLimit,
                   [](auto x) { return 0.5f * x * (1.0f + xsimd::erf(x * (std::numbers::sqrt2_v<float> / 2))); });
    case Unary::GeluTanh:
      return below(kExpLimit, [](auto x) {
        constexpr float kRootOfTwoOverPi = std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
        return 0.5f * x * (1.0f + xsimd::tanh(kRootOfTwoOverPi * (x + 0.044715f * x * x * x)));
      });
    case Unary::Silu: return below(kExpLimit, [](auto x) { return x * sigmoid(x); });
    case Unary::HardSwish:
      return all([](FloatLanes x) { return x * smaller(relu(x + 3.0f) / 6.0f, FloatLanes(1.0f)); });
  }
}

void binary(Binary function, Operand a, Operand b, float* out, size_t count) {
  const auto lanes = [&](auto f) { zip(a, b, out, count, f); };
  const auto oneByOne = [&](float (*f)(float, float)) { zipOneByOne(a, b, out, count, f); };
  switch (function) {
    case Binary::Add: return lanes([](auto x, auto y) { return x + y; });
    case Binary::Sub: return lanes([](auto x, auto y) { return x - y; });
    case Binary::Mul: return lanes([](auto x, auto y) { return x * y; });
    case Binary::Div: return lanes([](auto x, auto y) { return x / y; });
    case Binary::Min: return lanes([](auto x, auto y) { return smaller(x, y); });
    case Binary::Max: return lanes([](auto x, auto y) { return larger(x, y); });
    case Binary::PRelu: return lanes([]<class T>(T x, T y) { return select(x < T(0.0f), x * y, x); });
    case Binary::Pow:
      if (count > 0 && b.repeats && *b.data == 2.0f) return binary(Binary::Mul, a, a, out, count);
      return oneByOne([](float x, float y) { return std::pow(x, y); });
    case Binary::FloorMod: return oneByOne(floorMod);
    case Binary::Mod: return oneByOne([](float x, float y) { return std::fmod(x, y); });
    case Binary::Atan2: return oneByOne([](float x, float y) { return std::atan2(x, y); });
  }
}

void compare(Comparison function, Operand a, Operand b, uint8_t* out, size_t count) {
  const auto lanes = [&](auto test) { zipTest(a, b, out, count, test); };
  switch (function) {
    case Comparison::Equal: return lanes([](auto x, auto y) { return x == y; });
    case Comparison::NotEqual: return lanes([](auto x, auto y) { return x != y; });
    case Comparison::Greater: return lanes([](auto x, auto y) { return x > y; });
    case Comparison::GreaterOrEqual: return lanes([](auto x, auto y) { return x >= y; });
  }
}

}  // namespace tomnn::kernels
