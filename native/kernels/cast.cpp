#include "kernels/cast.hpp"

#include <limits>

#include "kernels/half_lanes.hpp"
#include "kernels/lanes.hpp"

namespace tomnn::kernels {
namespace {

template <class Integer>
void integersToFloat(const Integer* in, float* out, size_t count) {
  forEachRun(in, out, count, [](const Integer* from, float* to) { storeAs(to, toFloats(loadAs<int32_t>(from))); });
}

}  // namespace

void halfToFloat(const uint16_t* in, float* out, size_t count) {
  forEachRun(in, out, count, [](const uint16_t* from, float* to) { storeAs(to, widenHalves(loadAs<int32_t>(from))); });
}

void floatToHalf(const float* in, uint16_t* out, size_t count) {
  forEachRun(in, out, count, [](const float* from, uint16_t* to) { storeAs(to, narrowToHalves(load(from))); });
}

void bfloat16ToFloat(const uint16_t* in, float* out, size_t count) {
  forEachRun(in, out, count,
             [](const uint16_t* from, float* to) { storeAs(to, fromBits(loadAs<int32_t>(from) << 16)); });
}

void int8ToFloat(const int8_t* in, float* out, size_t count) { integersToFloat(in, out, count); }
void uint8ToFloat(const uint8_t* in, float* out, size_t count) { integersToFloat(in, out, count); }
void int32ToFloat(const int32_t* in, float* out, size_t count) { integersToFloat(in, out, count); }

void floatToInt32(const float* in, int32_t* out, size_t count) {
  using Limits = std::numeric_limits<int32_t>;
  forEachRun(in, out, count, [](const float* from, int32_t* to) {
    const FloatLanes x = load(from), limit(0x1p31f), zero(0.0f);
    const IntLanes inRange = toInts(xsimd::select(xsimd::abs(x) < limit, x, zero));
    const FloatLanes above = xsimd::select(x >= limit, fromBits(IntLanes(Limits::max())), zero);
    const FloatLanes below = xsimd::select(x <= -limit, fromBits(IntLanes(Limits::min())), zero);
    storeAs(to, inRange | bitsOf(above) | bitsOf(below));
  });
}

namespace {

// Less one, the magnitude of a zero wraps to the largest, and only a denormal's stays below the smallest normal's.
[[gnu::noinline]] bool hasDenormal(const float* values, size_t count) {
  constexpr uint32_t kMagnitude = 0x7fffffff, kLargestDenormal = 0x007fffff;
  uint32_t least = kMagnitude;
  for (size_t at = 0; at < count; ++at) least = std::min(least, (std::bit_cast<uint32_t>(values[at]) & kMagnitude) - 1);
  return least < kLargestDenormal;
}

}  // namespace

void flushDenormals(float* values, size_t count) {
  if (!hasDenormal(values, count)) return;
  forEachRun(values, values, count, [](const float* from, float* to) {
    const FloatLanes x = load(from);
    // The sign stays, so that a weight of -0 keeps its bits.
    const FloatLanes zero = fromBits(bitsOf(x) & IntLanes(std::numeric_limits<int32_t>::min()));
    storeAs(to, xsimd::select(xsimd::abs(x) < FloatLanes(std::numeric_limits<float>::min()), zero, x));
  });
}

}  // namespace tomnn::kernels
