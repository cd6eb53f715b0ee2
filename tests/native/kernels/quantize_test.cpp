#include "kernels/quantize.hpp"

#include <gtest/gtest.h>

#include "kernels/cast.hpp"
#include "kernels/samples.hpp"

namespace tomnn::kernels {
namespace {

using namespace test;

TEST(CompressToHalf, ClampsFiniteValuesAndKeepsInfinities) {
  const std::vector<float> in{1, 65519, 65520, -3e38f, -kInfinity, NAN, 1e6f};
  std::vector<uint16_t> out(in.size());
  Loss loss;
  EXPECT_EQ(compressToHalf(in.data(), out.data(), in.size(), loss), 3U);
  EXPECT_EQ(out, (std::vector<uint16_t>{0x3c00, 0x7bff, 0x7bff, 0xfbff, 0xfc00, 0x7e00, 0x7bff}));
  EXPECT_NEAR(loss.error / loss.weights, 1, 1e-3);
}

TEST(CompressToHalf, RoundsAsTheCastDoes) {
  for (const float reach : {1e-4f, 1.0f, kLargestHalf}) {
    const std::vector<float> in = uniformFloats(9001, -reach, reach);
    std::vector<uint16_t> out(in.size()), expected(in.size());
    Loss loss;
    EXPECT_EQ(compressToHalf(in.data(), out.data(), in.size(), loss), 0U);
    floatToHalf(in.data(), expected.data(), in.size());
    EXPECT_TRUE(out == expected);
    EXPECT_NEAR(std::sqrt(loss.error / loss.weights), 2.5e-4, 1e-4);
  }
}

TEST(RangeOf, FindsTheEndsOrAnythingNotFinite) {
  for (size_t place = 0; place < 7; ++place) {
    std::vector<float> weights(7, 2);
    weights[place] = -3;
    weights[6 - place] += 8;
    const auto [min, max] = rangeOf(weights.data(), weights.size());
    EXPECT_EQ(min, std::ranges::min(weights));
    EXPECT_EQ(max, std::ranges::max(weights));
    for (const float poison : {NAN, kInfinity, -kInfinity}) {
      weights[place] = poison;
      EXPECT_TRUE(std::isnan(rangeOf(weights.data(), weights.size()).min));
    }
  }
}

TEST(Quantize, PicksTheNearestCodeAndMeasuresTheLoss) {
  const std::vector<float> weights{-9, 1.2f, 1.8f, 2.6f, 99};
  std::vector<uint8_t> codes(weights.size());
  const Residuals sums = quantize(weights.data(), codes.data(), weights.size(),
                                  {.origin = 0.5f, .step = 0.5f, .firstCode = 1, .lastCode = 7});
  EXPECT_EQ(codes, (std::vector<uint8_t>{1, 1, 3, 4, 7}));
  EXPECT_EQ(sums.codes + 5 * sums.centre, 16);
  EXPECT_NEAR(sums.errors, -10 + 0.2 - 0.2 + 0.1 + 95, 1e-3);
  EXPECT_NEAR(sums.errorSquares, 100 + 0.04 + 0.04 + 0.01 + 95 * 95, 1e-2);
  EXPECT_NEAR(sums.weightSquares, 81 + 1.44 + 3.24 + 6.76 + 99 * 99, 1e-2);
}

TEST(Quantize, GivesValidCodesForAnyWeightsAndSteps) {
  const std::vector<float> weights = edgeFloats();
  for (const float step : {0.0f, 1e-44f, 1.0f, kInfinity}) {
    std::vector<uint8_t> codes(weights.size());
    quantize(weights.data(), codes.data(), weights.size(), {0, step, 1, 15});
    EXPECT_GE(std::ranges::min(codes), 1);
    EXPECT_LE(std::ranges::max(codes), 15);
  }
}

TEST(RefineOrigin, MovesTheGridOntoTheBulkOfTheWeights) {
  for (const float step : {0.01f, 1.0f}) {
    std::vector<float> weights{0, 3 * step};
    for (int at = 0; at < 61; ++at) weights.push_back((1.15f + static_cast<float>(at % 2)) * step);
    EXPECT_NEAR(refineOrigin(weights.data(), weights.size(), {0, step, 0, 3}), 0.15f * step, 0.01f * step);
  }
}

TEST(PackCodes, WritesOneStreamHighBitFirst) {
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed): the same on every run.
  for (int bits = 2; bits <= 8; ++bits) {
    for (const size_t count : {1, 7, 8, 29}) {
      std::vector<uint8_t> codes(count), out((count * bits + 7) / 8), expected(out.size());
      for (uint8_t& code : codes) code = static_cast<uint8_t>(random() % (1 << bits));
      for (size_t bit = 0; bit < count * bits; ++bit) {
        expected[bit / 8] |= (codes[bit / bits] >> (bits - 1 - bit % bits) & 1) << (7 - bit % 8);
      }
      packCodes(codes.data(), out.data(), count, bits);
      EXPECT_EQ(out, expected) << count << " of " << bits;
    }
  }
}

}  // namespace
}  // namespace tomnn::kernels
