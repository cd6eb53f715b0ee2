#include "kernels/elementwise.hpp"

#include <gtest/gtest.h>

#include <numbers>

#include "kernels/samples.hpp"

namespace tomnn::kernels {
namespace {

using namespace test;

struct UnaryCase {
  const char* name;
  Unary function;
  double (*reference)(double);
  // Beside a relative error of a few last places.
  double absoluteError = 1e-35;
};

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

const UnaryCase kUnaryCases[] = {
    {"Abs", Unary::Abs, std::fabs},
    {"Neg", Unary::Neg, [](double x) { return -x; }},
    {"Sign", Unary::Sign, [](double x) { return x > 0 ? 1 : (x < 0 ? -1 : x); }},
    {"Floor", Unary::Floor, std::floor},
    {"Ceil", Unary::Ceil, std::ceil},
    {"Round", Unary::Round, std::nearbyint},
    {"Sqrt", Unary::Sqrt, std::sqrt},
    {"Rsqrt", Unary::Rsqrt, [](double x) { return 1 / std::sqrt(x); }},
    {"Reciprocal", Unary::Reciprocal, [](double x) { return 1 / x; }},
    {"Exp", Unary::Exp, std::exp},
    {"Log", Unary::Log, std::log},
    {"Sin", Unary::Sin, std::sin},
    {"Cos", Unary::Cos, std::cos},
    {"Tan", Unary::Tan, std::tan},
    {"Asin", Unary::Asin, std::asin},
    {"Acos", Unary::Acos, std::acos},
    {"Atan", Unary::Atan, std::atan},
    {"Sinh", Unary::Sinh, std::sinh},
    {"Cosh", Unary::Cosh, std::cosh},
    {"Tanh", Unary::Tanh, std::tanh},
    {"Asinh", Unary::Asinh, std::asinh},
    {"Acosh", Unary::Acosh, std::acosh},
    {"Atanh", Unary::Atanh, std::atanh},
    {"Erf", Unary::Erf, std::erf},
    {"Sigmoid", Unary::Sigmoid, sigmoid},
    {"Softplus", Unary::Softplus, [](double x) { return x > 40 ? x : std::log1p(std::exp(x)); }},
    {"Relu", Unary::Relu, [](double x) { return x < 0 ? 0 : x; }},
    {"Gelu", Unary::Gelu, [](double x) { return x / 2 * (1 + std::erf(x / std::numbers::sqrt2)); }, 1e-6},
    {"GeluTanh", Unary::GeluTanh,
     [](double x) { return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))); },
     1e-6},
    {"Silu", Unary::Silu, [](double x) { return x * sigmoid(x); }},
    {"HardSwish", Unary::HardSwish, [](double x) { return x * std::clamp(x / 6 + 0.5, 0.0, 1.0); }},
};

TEST(Unary, MatchesTheCLibrary) {
  std::vector<float> in = edgeFloats();
  for (const float reach : {1.0f, 8.0f, 100.0f, 1e6f}) {
    const std::vector<float> more = uniformFloats(1001, -reach, reach);
    in.insert(in.end(), more.begin(), more.end());
  }
  for (const UnaryCase& test : kUnaryCases) {
    std::vector<float> out(in.size());
    unary(test.function, in.data(), out.data(), in.size());
    for (size_t at = 0; at < in.size(); ++at) {
      const auto expected = static_cast<float>(test.reference(in[at]));
      const bool isClose =
          std::isfinite(expected) && std::abs(out[at] - expected) <= 1e-6 * std::abs(expected) + test.absoluteError;
      if (isClose || sameFloat(out[at], expected)) continue;
      ADD_FAILURE() << test.name << "(" << in[at] << ") is " << out[at] << ", not " << expected;
      break;
    }
  }
}

TEST(Unary, RoundingKeepsTheSignOfZero) {
  for (const Unary function : {Unary::Ceil, Unary::Round}) {
    float value = -0.25f;
    unary(function, &value, &value, 1);
    EXPECT_TRUE(value == 0 && std::signbit(value));
  }
}

TEST(Unary, WorksInPlaceAtEveryLength) {
  const std::vector<float> in{0.5f, 88.5f, -3, 1, 2, -100, 7, 0.1f, 9};
  std::vector<float> whole(in.size());
  unary(Unary::Exp, in.data(), whole.data(), in.size());
  for (size_t count = 0; count <= in.size(); ++count) {
    std::vector<float> values = in;
    unary(Unary::Exp, values.data(), values.data(), count);
    for (size_t at = 0; at < in.size(); ++at) EXPECT_EQ(values[at], at < count ? whole[at] : in[at]);
  }
}

// Calls check(a, b, count) with every pair of edge values, as runs and with either side repeated.
template <class Check>
void forEachPairing(Check check) {
  const std::vector<float> edges = edgeFloats();
  for (const float& one : edges) {
    const std::vector<float> copies(edges.size(), one);
    check(Operand{copies.data(), false}, Operand{edges.data(), false}, edges.size());
    check(Operand{&one, true}, Operand{edges.data(), false}, edges.size());
    check(Operand{edges.data(), false}, Operand{&one, true}, edges.size());
    check(Operand{&one, true}, Operand{&one, true}, size_t{7});
  }
}

float elementOf(Operand operand, size_t at) { return operand.data[operand.repeats ? 0 : at]; }

TEST(Binary, MatchesScalarArithmetic) {
  const std::pair<Binary, float (*)(float, float)> cases[] = {
      {Binary::Add, [](float a, float b) { return a + b; }},
      {Binary::Sub, [](float a, float b) { return a - b; }},
      {Binary::Mul, [](float a, float b) { return a * b; }},
      {Binary::Div, [](float a, float b) { return a / b; }},
      {Binary::Pow, [](float a, float b) { return b == 2 ? a * a : std::pow(a, b); }},
      {Binary::Min, [](float a, float b) { return std::isunordered(a, b) ? NAN : std::min(a, b); }},
      {Binary::Max, [](float a, float b) { return std::isunordered(a, b) ? NAN : std::max(a, b); }},
      {Binary::Mod, std::fmod},
      {Binary::Atan2, std::atan2},
      {Binary::PRelu, [](float a, float b) { return a < 0 ? a * b : a; }},
  };
  for (const auto& test : cases) {
    forEachPairing([&](Operand a, Operand b, size_t count) {
      std::vector<float> out(count);
      binary(test.first, a, b, out.data(), count);
      for (size_t at = 0; at < count; ++at) {
        ASSERT_TRUE(sameFloat(out[at], test.second(elementOf(a, at), elementOf(b, at))))
            << "function " << int(test.first) << " of " << elementOf(a, at) << " and " << elementOf(b, at);
      }
    });
  }
}

TEST(Binary, FloorModHasTheDivisorsSign) {
  const std::vector<float> a{7, -7, 7, -7, 6}, b{3, 3, -3, -3, -3};
  std::vector<float> out(a.size());
  binary(Binary::FloorMod, {a.data(), false}, {b.data(), false}, out.data(), out.size());
  EXPECT_EQ(out, (std::vector<float>{1, 2, -2, -1, 0}));
}

TEST(Binary, MayOverwriteARepeatedOperand) {
  for (const Binary function : {Binary::Mul, Binary::Pow}) {
    std::vector<float> values{3, 0, 0, 0, 0, 0};
    const std::vector<float> ones(values.size(), 1);
    binary(function, {values.data(), true}, {ones.data(), false}, values.data(), values.size());
    EXPECT_EQ(values, std::vector<float>(ones.size(), 3));
  }
}

TEST(Compare, FollowsIeeeRules) {
  const std::pair<Comparison, bool (*)(float, float)> cases[] = {
      {Comparison::Equal, [](float a, float b) { return a == b; }},
      {Comparison::NotEqual, [](float a, float b) { return a != b; }},
      {Comparison::Greater, [](float a, float b) { return a > b; }},
      {Comparison::GreaterOrEqual, [](float a, float b) { return a >= b; }},
  };
  for (const auto& test : cases) {
    forEachPairing([&](Operand a, Operand b, size_t count) {
      std::vector<uint8_t> out(count);
      compare(test.first, a, b, out.data(), count);
      for (size_t at = 0; at < count; ++at) ASSERT_EQ(out[at], test.second(elementOf(a, at), elementOf(b, at)));
    });
  }
}

}  // namespace
}  // namespace tomnn::kernels
