#include "compress/grid_search.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "kernels/cast.hpp"
#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

using kernels::Grid;
using kernels::Residuals;

// With more bits, the extremes are as good as any other ends.
constexpr int kMostSearchedBits = 6;

float asHalf(float value, LayerLoss& loss) {
  if (std::abs(value) > kernels::kLargestHalf) {
    ++loss.clampedScales;
    return std::copysign(kernels::kLargestHalf, value);
  }
  uint16_t half = 0;
  kernels::floatToHalf(&value, &half, 1);
  kernels::halfToFloat(&half, &value, 1);
  return value;
}

float originOfCentred(float step, const Quantization& how) { return static_cast<float>(-(how.levels() >> 1)) * step; }

Grid stored(Grid grid, const Quantization& how, LayerLoss& loss) {
  constexpr float kSmallestHalf = 0x1p-24F;
  if (grid.step < how.leastStep) {
    grid.step = how.leastStep;
    if (!how.asymmetric) grid.origin = originOfCentred(grid.step, how);
  }
  if (!how.halfScales) return grid;
  // Small halves are far apart, and a step rounded down to one would cut off the group's largest weights.
  grid.step = grid.step < kernels::kSmallestNormalHalf ? std::ceil(grid.step / kSmallestHalf) * kSmallestHalf
                                                       : asHalf(grid.step, loss);
  grid.origin = how.asymmetric ? asHalf(grid.origin, loss) : originOfCentred(grid.step, how);
  return grid;
}

Grid spanning(float low, float high, const Quantization& how) {
  const auto lastCode = static_cast<uint8_t>(how.levels() - 1);
  if (how.asymmetric) {
    const double step = (double{high} - low) / (lastCode - how.firstCode());
    const double origin = std::max<double>(low - step * how.firstCode(), std::numeric_limits<float>::lowest());
    return {static_cast<float>(origin), static_cast<float>(step), how.firstCode(), lastCode};
  }
  const float step = std::max(-low, high) / static_cast<float>((how.levels() >> 1) - 1);
  return {originOfCentred(step, how), step, how.firstCode(), lastCode};
}

// The codes that one grid gave a group.
struct Coding {
  Grid grid;
  Residuals sums;
  double count;

  // The sum of the squared errors that these codes have on another grid.
  double errorOn(const Grid& other) const {
    const double step = double{other.step} - grid.step;
    const double shift = double{other.origin} - grid.origin + step * sums.centre;
    return std::max(sums.errorSquares - 2 * (shift * sums.errors + step * sums.products) + shift * shift * count +
                        2 * shift * step * sums.codes + step * step * sums.codeSquares,
                    0.0);
  }

  // By least squares. The errors then sum to 0, so what the inputs have in common passes unharmed.
  Grid fitted(const Quantization& how) const {
    const double meanCode = how.asymmetric ? sums.codes / count : 0;
    const double spread = sums.codeSquares - meanCode * sums.codes;
    const double change = spread > 0.5 ? (sums.products - meanCode * sums.errors) / spread : 0;
    Grid fit = grid;
    fit.step = static_cast<float>(grid.step + change);
    fit.origin = how.asymmetric
                     ? static_cast<float>(grid.origin + sums.errors / count - change * (meanCode + sums.centre))
                     : originOfCentred(fit.step, how);
    return std::isfinite(fit.origin) && std::isfinite(fit.step) && fit.step >= 0 ? fit : grid;
  }
};

Coding codingOf(std::span<const float> group, uint8_t* codes, Grid grid) {
  return {grid, kernels::quantize(group.data(), codes, group.size(), grid), static_cast<double>(group.size())};
}

kernels::Range finiteRangeOf(std::span<const float> group, const LayerLoss& loss) {
  const auto [min, max] = kernels::rangeOf(group.data(), group.size());
  if (std::isnan(min)) {
    fail(Code::ValueOutOfRange, cat("the weights of '", loss.name, "' hold NaN or infinity, which has no code"),
         "Convert without weightQuantBits.");
  }
  return {min, max};
}

}  // namespace

Grid searchGrid(std::span<const float> group, const Quantization& how, LayerLoss& loss) {
  // The best half-width of a grid for normal weights, in standard deviations, by bits.
  constexpr std::array<float, kMostSearchedBits + 1> kWidths{0, 0, 1.49F, 2.05F, 2.51F, 2.92F, 3.28F};
  const auto [min, max] = finiteRangeOf(group, loss);
  Grid best = spanning(min, max, how);
  if (how.bits <= kMostSearchedBits) {
    const Coding whole = codingOf(group, nullptr, best);
    // Halfway to that width, since real weights have longer tails.
    const float width = kWidths[how.bits] * static_cast<float>(std::sqrt(whole.sums.weightSquares / whole.count));
    const auto drawnIn = [&](float end) { return (end + std::clamp(end, -width, width)) / 2; };
    const Coding narrow = codingOf(group, nullptr, spanning(drawnIn(min), drawnIn(max), how));
    const Grid first = whole.fitted(how);
    const Grid second = narrow.fitted(how);
    best = narrow.errorOn(second) < whole.errorOn(first) ? second : first;
  }
  if (how.refined) best.origin = kernels::refineOrigin(group.data(), group.size(), best);
  return stored(best, how, loss);
}

Grid searchGrid(std::span<const float> group, std::span<const float> importance, const Quantization& how,
                LayerLoss& loss) {
  // By how many steps each end is drawn in.
  constexpr std::array kInsets{0.0F, 0.3F, 0.6F, 1.0F, 1.5F};
  if (how.bits > kMostSearchedBits) return searchGrid(group, how, loss);
  const auto [min, max] = finiteRangeOf(group, loss);
  Grid best = spanning(min, max, how);
  const float step = std::min(best.step, (max - min) / 8);
  double leastError = INFINITY;
  for (const float below : kInsets) {
    for (const float above : kInsets) {
      if (!how.asymmetric && above != below) continue;
      const Grid tried = spanning(min + below * step, max - above * step, how);
      const Coding coding{tried, kernels::weighResiduals(group.data(), importance.data(), group.size(), tried),
                          static_cast<double>(group.size())};
      const Grid fit = coding.fitted(how);
      if (const double error = coding.errorOn(fit); error < leastError) {
        best = fit;
        leastError = error;
      }
    }
  }
  return stored(best, how, loss);
}

Grid codeGroup(std::span<const float> group, uint8_t* codes, const Quantization& how, LayerLoss& loss) {
  const Coding coding = codingOf(group, codes, searchGrid(group, how, loss));
  LayerLoss uncounted;
  const Grid fit = stored(coding.fitted(how), how, uncounted);
  const double error = coding.errorOn(fit);
  const bool gains = error < coding.sums.errorSquares;
  loss.squares.error += gains ? error : coding.sums.errorSquares;
  loss.squares.weights += coding.sums.weightSquares;
  return gains ? fit : coding.grid;
}

}  // namespace tomnn
