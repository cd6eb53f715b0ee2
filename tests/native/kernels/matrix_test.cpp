#include "kernels/matrix.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cstring>

#include "kernels/samples.hpp"

namespace tomnn::kernels {
namespace {

using namespace test;

TEST(Transpose, MovesElementsOfEverySizeBetweenStridedMatrices) {
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed): the same on every run.
  for (const size_t size : {1, 2, 4, 8}) {
    for (const auto [rows, columns] : {std::array<size_t, 2>{0, 3}, {1, 1}, {3, 9}, {4, 4}, {37, 18}, {259, 270}}) {
      const size_t inStride = columns + 3, outStride = rows + 2;
      // One byte in, so that nothing is aligned.
      std::vector<uint8_t> in(1 + rows * inStride * size), out(1 + columns * outStride * size), expected(out.size());
      for (uint8_t& byte : in) byte = static_cast<uint8_t>(random());
      for (size_t row = 0; row < rows; ++row) {
        for (size_t column = 0; column < columns; ++column) {
          std::memcpy(&expected[1 + (column * outStride + row) * size], &in[1 + (row * inStride + column) * size],
                      size);
        }
      }
      transpose(in.data() + 1, inStride, out.data() + 1, outStride, rows, columns, size);
      EXPECT_TRUE(out == expected) << rows << " x " << columns << " of " << size;
    }
  }
}

TEST(Multiply, GivesTheBitsOfThePlainLoopsAcrossEveryBlockEdge) {
  for (const auto [m, k, n] :
       {std::array<size_t, 3>{1, 1, 1}, {0, 3, 2}, {2, 0, 3}, {4, 5, 8}, {7, 515, 13}, {101, 9, 17}, {5, 3, 1035}}) {
    const std::vector<float> a = uniformFloats(m * k, -1, 1, 1), b = uniformFloats(k * n, -1, 1, 2);
    std::vector<float> out(m * n, NAN), expected(m * n);
    for (size_t at = 0; at < m * n; ++at) {
      for (size_t step = 0; step < k; ++step) expected[at] += a[at / n * k + step] * b[step * n + at % n];
    }
    multiply(a.data(), b.data(), out.data(), m, k, n);
    EXPECT_TRUE(out == expected) << m << " x " << k << " x " << n;
  }
}

TEST(Multiply, KeepsAnInfinityToItsOwnRow) {
  const std::vector<float> a{kInfinity, 1, 2, 3}, b{1, 1};
  std::vector<float> out(2);
  multiply(a.data(), b.data(), out.data(), 2, 2, 1);
  EXPECT_EQ(out, (std::vector<float>{kInfinity, 5}));
}

struct ReductionCase {
  Reduction function;
  double neutral;
  double (*combine)(double, double);
};

const ReductionCase kReductions[] = {
    {Reduction::Sum, 0, [](double a, double b) { return a + b; }},
    {Reduction::Product, 1, [](double a, double b) { return a * b; }},
    {Reduction::Min, kInfinity, std::fmin},
    {Reduction::Max, -kInfinity, std::fmax},
};

TEST(Reduce, MatchesPlainLoops) {
  for (const ReductionCase& test : kReductions) {
    for (const auto [outer, extent, inner] :
         {std::array<size_t, 3>{2, 0, 1}, {2, 0, 3}, {3, 7, 1}, {2, 2501, 1}, {2, 5, 11}}) {
      const std::vector<float> in = uniformFloats(outer * extent * inner, 0.9f, 1.1f);
      std::vector<float> out(outer * inner);
      reduce(test.function, in.data(), out.data(), outer, extent, inner);
      for (size_t at = 0; at < out.size(); ++at) {
        double expected = test.neutral;
        for (size_t step = 0; step < extent; ++step) {
          expected = test.combine(expected, in[(at / inner * extent + step) * inner + at % inner]);
        }
        EXPECT_TRUE(out[at] == expected || std::abs(out[at] / expected - 1) < 1e-5) << out[at] << " for " << expected;
      }
    }
  }
}

TEST(Reduce, PassesNanOnFromAnyPlace) {
  for (const ReductionCase& test : kReductions) {
    for (size_t place = 0; place < 10; ++place) {
      std::vector<float> in(10, 1), out(2);
      in[place] = NAN;
      reduce(test.function, in.data(), out.data(), 1, 10, 1);
      EXPECT_TRUE(std::isnan(out[0]));
      reduce(test.function, in.data(), out.data(), 1, 5, 2);
      EXPECT_TRUE(std::isnan(out[place % 2]) && !std::isnan(out[1 - place % 2]));
    }
  }
}

TEST(Reduce, SumsLongRunsAccurately) {
  const std::vector<float> in(1 << 20, 0.1f);
  float sum = 0;
  reduce(Reduction::Sum, in.data(), &sum, 1, in.size(), 1);
  EXPECT_NEAR(sum, 104857.6, 1);
}

}  // namespace
}  // namespace tomnn::kernels
