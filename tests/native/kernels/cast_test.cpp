#include "kernels/cast.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "kernels/samples.hpp"

namespace tomnn::kernels {
namespace {

using namespace test;

float valueOfHalf(int bits) {
  const int exponent = bits >> 10 & 31;
  const auto mantissa = static_cast<float>(bits & 1023);
  float size = exponent == 0 ? std::ldexp(mantissa, -24) : std::ldexp(mantissa + 1024, exponent - 25);
  if (exponent == 31) size = mantissa == 0 ? kInfinity : NAN;
  return bits >> 15 ? -size : size;
}

template <class Out, class In>
std::vector<Out> cast(void (*kernel)(const In*, Out*, size_t), const std::vector<In>& in) {
  std::vector<Out> out(in.size());
  kernel(in.data(), out.data(), in.size());
  return out;
}

TEST(Cast, WidensEveryHalfAndNarrowsItBack) {
  std::vector<uint16_t> halves(1 << 16);
  std::iota(halves.begin(), halves.end(), 0);
  const std::vector<float> floats = cast(halfToFloat, halves);
  const std::vector<uint16_t> back = cast(floatToHalf, floats);
  for (const uint16_t half : halves) {
    ASSERT_TRUE(sameFloat(floats[half], valueOfHalf(half))) << half;
    ASSERT_TRUE(back[half] == half || (std::isnan(floats[half]) && std::isnan(valueOfHalf(back[half])))) << half;
  }
}

TEST(Cast, RoundsToTheNearestEvenHalf) {
  for (uint16_t below = 0; below < 0x7bff; ++below) {
    const auto above = static_cast<uint16_t>(below + 1);
    const float middle = (valueOfHalf(below) + valueOfHalf(above)) / 2;
    ASSERT_EQ(cast(floatToHalf, {std::nextafter(middle, 0.0f), middle, std::nextafter(middle, kInfinity)}),
              (std::vector<uint16_t>{below, below % 2 == 0 ? below : above, above}));
  }
  EXPECT_EQ(cast(floatToHalf, {65519.0f, 65520.0f, -3e38f}), (std::vector<uint16_t>{0x7bff, 0x7c00, 0xfc00}));
}

TEST(Cast, WidensIntegersAndBfloat16) {
  using Floats = std::vector<float>;
  EXPECT_EQ(cast(int8ToFloat, {-128, -1, 0, 1, 127}), (Floats{-128, -1, 0, 1, 127}));
  EXPECT_EQ(cast(uint8ToFloat, {0, 1, 127, 128, 255}), (Floats{0, 1, 127, 128, 255}));
  EXPECT_EQ(cast(int32ToFloat, {INT32_MIN, -1, 0, 16777217, INT32_MAX}), (Floats{-0x1p31f, -1, 0, 0x1p24f, 0x1p31f}));
  EXPECT_EQ(cast(bfloat16ToFloat, {0x3f80, 0xc020, 0, 0x7f80, 0xff80}), (Floats{1, -2.5f, 0, kInfinity, -kInfinity}));
}

TEST(Cast, TruncatesAndSaturatesToInt32) {
  EXPECT_EQ(cast(floatToInt32, {1.9f, -1.9f, NAN, 0x1p31f, -0x1p31f, 2147483520.0f, kInfinity, -kInfinity, -3e9f}),
            (std::vector<int32_t>{1, -1, 0, INT32_MAX, INT32_MIN, 2147483520, INT32_MAX, INT32_MIN, INT32_MIN}));
}

}  // namespace
}  // namespace tomnn::kernels
