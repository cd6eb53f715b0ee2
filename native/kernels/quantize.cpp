#include "kernels/quantize.hpp"

#include <cmath>
#include <functional>
#include <limits>

#include "kernels/half_lanes.hpp"
#include "kernels/lanes.hpp"

namespace tomnn::kernels {
namespace {

using xsimd::select;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
// Sums move from floats to doubles this often.
constexpr size_t kRun = 4096;

float sumOf(FloatLanes lanes) { return combineLanes(lanes, std::plus<>()); }

// Calls step(weights, live, out) on each run of kLanes weights; `live` is 1 in a lane that holds one and 0 in the
// padding, which is 0 too.
template <class Out, class Step>
void forEachLiveRun(const float* weights, Out* out, size_t count, Step step) {
  size_t at = 0;
  for (; at + kLanes <= count; at += kLanes) storeAs(out + at, step(load(weights + at), FloatLanes(1.0f)));
  if (at == count) return;
  float last[kLanes] = {}, live[kLanes] = {};
  Out lastOut[kLanes];
  std::copy(weights + at, weights + count, last);
  std::fill_n(live, count - at, 1.0f);
  storeAs(lastOut, step(load(last), load(live)));
  std::copy_n(lastOut, count - at, out + at);
}

// A grid, ready for the inner loops.
struct Rounder {
  explicit Rounder(Grid grid)
      : origin(grid.origin),
        step(grid.step),
        perStep(grid.step >= std::numeric_limits<float>::min() ? 1 / grid.step : 0.0f),
        firstCode(static_cast<float>(grid.firstCode)),
        lastCode(static_cast<float>(grid.lastCode)) {}

  // Adding this to a code rounds it and leaves it in the low bits.
  static constexpr float kShift = 0x1p23f;

  FloatLanes shiftedCode(FloatLanes weight) const {
    FloatLanes code = (weight - origin) * perStep;
    code = select(code > firstCode, code, firstCode);  // NaN takes the first code.
    return select(code < lastCode, code, lastCode) + kShift;
  }
  FloatLanes valueOf(FloatLanes shifted) const { return origin + (shifted - kShift) * step; }

  FloatLanes origin, step, perStep, firstCode, lastCode;
};

// The proximal step of the 0.7-norm with a penalty of 10: what is left of an error once small ones count as none.
FloatLanes shrink(FloatLanes error) {
  constexpr float kNorm = 0.7f, kPenalty = 10.0f;
  // Just under the error at which the two terms below are equal. Few weights are ever that far off.
  constexpr float kThreshold = 0.17f;
  const FloatLanes size = xsimd::abs(error), zero(0.0f);
  if (allOf(size < FloatLanes(kThreshold))) return zero;
  const FloatLanes power = xsimd::exp((kNorm - 1) * xsimd::log(larger(size, FloatLanes(kThreshold))));
  return xsimd::copysign(larger(size - power / kPenalty, zero), error);
}

}  // namespace

size_t compressToHalf(const float* in, uint16_t* out, size_t count, Loss& loss) {
  constexpr float kRoundsToInfinity = 65520.0f;
  size_t clamped = 0;
  for (size_t at = 0; at < count; at += kRun) {
    const FloatLanes zero(0.0f);
    FloatLanes errors = zero, squares = zero, overflows = zero;
    forEachLiveRun(in + at, out + at, std::min(kRun, count - at), [&](FloatLanes x, FloatLanes) {
      const FloatLanes size = xsimd::abs(x);
      if (allOf((size >= FloatLanes(kSmallestNormalHalf)) && (size <= FloatLanes(kLargestHalf)))) [[likely]] {
        const IntLanes rounded = roundNormal(bitsOf(size));
        const FloatLanes error = size - fromBits(rounded);
        errors += error * error;
        squares += size * size;
        return narrowNormal(rounded) | halfSignOf(x);
      }
      const auto finite = size < FloatLanes(kInfinity);
      const auto tooLarge = finite && (size >= FloatLanes(kRoundsToInfinity));
      const FloatLanes held = select(tooLarge, xsimd::copysign(FloatLanes(kLargestHalf), x), x);
      const IntLanes halves = narrowToHalves(held);
      // Bounded, so that the squares of a mask's -3e38 do not overflow.
      const FloatLanes measured = select(finite, smaller(size, FloatLanes(1e15f)), zero);
      const FloatLanes error = select(finite, measured - xsimd::abs(widenHalves(halves)), zero);
      errors += error * error;
      squares += measured * measured;
      overflows += select(tooLarge, FloatLanes(1.0f), zero);
      return halves;
    });
    loss.error += sumOf(errors);
    loss.weights += sumOf(squares);
    clamped += static_cast<size_t>(sumOf(overflows));
  }
  return clamped;
}

Range rangeOf(const float* weights, size_t count) {
  FloatLanes low(*weights), high(*weights), poison(0.0f);
  const auto take = [&](FloatLanes x) {
    low = select(x < low, x, low);
    high = select(x > high, x, high);
    poison += x * 0.0f;
  };
  size_t at = 0;
  for (; at + kLanes <= count; at += kLanes) take(load(weights + at));
  for (; at < count; ++at) take(FloatLanes(weights[at]));
  if (sumOf(poison) != 0) return {NAN, NAN};
  return {combineLanes(low, smaller<float>), combineLanes(high, larger<float>)};
}

Residuals quantize(const float* weights, uint8_t* codes, size_t count, Grid grid) {
  const Rounder rounder(grid);
  const int centre = (grid.lastCode + 1) / 2;
  const FloatLanes shiftedCentre(Rounder::kShift + static_cast<float>(centre)), zero(0.0f);
  Residuals sums{.centre = static_cast<double>(centre)};
  uint8_t unread[kRun];
  for (size_t at = 0; at < count; at += kRun) {
    FloatLanes codeSums = zero, codeSquares = zero, errors = zero, errorSquares = zero, products = zero, squares = zero;
    uint8_t* out = codes != nullptr ? codes + at : unread;
    forEachLiveRun(weights + at, out, std::min(kRun, count - at), [&](FloatLanes x, FloatLanes live) {
      const FloatLanes shifted = rounder.shiftedCode(x);
      const FloatLanes code = (shifted - shiftedCentre) * live;
      const FloatLanes error = (x - rounder.valueOf(shifted)) * live;
      codeSums += code;
      codeSquares += code * code;
      errors += error;
      errorSquares += error * error;
      products += code * error;
      squares += x * x;
      return bitsOf(shifted);
    });
    sums.codes += sumOf(codeSums);
    sums.codeSquares += sumOf(codeSquares);
    sums.errors += sumOf(errors);
    sums.errorSquares += sumOf(errorSquares);
    sums.products += sumOf(products);
    sums.weightSquares += sumOf(squares);
  }
  return sums;
}

Residuals weighResiduals(const float* weights, const float* importance, size_t count, Grid grid) {
  const Rounder rounder(grid);
  const int centre = (grid.lastCode + 1) / 2;
  const FloatLanes shiftedCentre(Rounder::kShift + static_cast<float>(centre)), zero(0.0f);
  FloatLanes codes = zero, codeSquares = zero, errors = zero, errorSquares = zero, products = zero;
  const auto take = [&](FloatLanes x, FloatLanes share) {
    const FloatLanes shifted = rounder.shiftedCode(x);
    const FloatLanes code = shifted - shiftedCentre, error = x - rounder.valueOf(shifted);
    const FloatLanes sharedCode = share * code, sharedError = share * error;
    codes += sharedCode;
    codeSquares += sharedCode * code;
    errors += sharedError;
    errorSquares += sharedError * error;
    products += sharedCode * error;
  };
  size_t at = 0;
  for (; at + kLanes <= count; at += kLanes) take(load(weights + at), load(importance + at));
  for (; at < count; ++at) take(FloatLanes(weights[at]), FloatLanes(importance[at] / kLanes));
  return {static_cast<double>(centre), sumOf(codes),   sumOf(codeSquares), sumOf(errors),
          sumOf(errorSquares),         sumOf(products)};
}

float refineOrigin(const float* weights, size_t count, Grid grid) {
  constexpr int kRounds = 20;
  for (int round = 0; round < kRounds; ++round) {
    const Rounder rounder(grid);
    const auto pull = [&](FloatLanes x) {
      const FloatLanes error = x - rounder.valueOf(rounder.shiftedCode(x));
      return error - shrink(error);
    };
    FloatLanes pulls(0.0f);
    size_t at = 0;
    for (; at + kLanes <= count; at += kLanes) pulls += pull(load(weights + at));
    float total = sumOf(pulls);
    for (; at < count; ++at) total += sumOf(pull(FloatLanes(weights[at]))) / kLanes;
    const float moved = grid.origin + total / static_cast<float>(count);
    // Once no code changes, the errors' mean is zero but for rounding.
    const bool settled = !(std::abs(moved - grid.origin) > grid.step * 1e-4f);
    if (settled) break;
    grid.origin = moved;
  }
  return grid.origin;
}

void packCodes(const uint8_t* codes, uint8_t* out, size_t count, int bits) {
  if (bits == 8) {
    std::memmove(out, codes, count);
    return;
  }
  // Eight codes make `bits` whole bytes. Neighbours merge three times within one 64-bit word.
  const auto packEight = [bits](const uint8_t* eight, uint8_t* to, size_t bytes) {
    uint64_t word;
    std::memcpy(&word, eight, sizeof word);
    word = (word & 0x00ff00ff00ff00ff) << bits | (word >> 8 & 0x00ff00ff00ff00ff);
    word = (word & 0x0000ffff0000ffff) << 2 * bits | (word >> 16 & 0x0000ffff0000ffff);
    word = (word & 0xffffffff) << 4 * bits | word >> 32;
    for (size_t at = 0; at < bytes; ++at) to[at] = static_cast<uint8_t>(word >> 8 * (bits - 1 - at));
  };
  for (; count >= 8; count -= 8, codes += 8, out += bits) packEight(codes, out, bits);
  uint8_t last[8] = {};
  std::copy_n(codes, count, last);
  packEight(last, out, (count * bits + 7) / 8);
}

}  // namespace tomnn::kernels
