#include "compress/channel_ranges.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>

#include "kernels/quantize.hpp"

namespace tomnn {
namespace {

// The exponent and two bits more.
constexpr int kBitsBelowBin = 21;
constexpr int32_t kBins = 96;
// Later samples may reach this many bins beyond the first one's peak.
constexpr int32_t kBinsOfRoom = 24;

int32_t binOf(float value, int droppedBits) { return (std::bit_cast<int32_t>(value) & INT32_MAX) >> droppedBits; }
float middleOf(int32_t bin, int droppedBits) { return std::bit_cast<float>((2 * bin + 1) << (droppedBits - 1)); }

}  // namespace

ChannelRanges::ChannelRanges(size_t channels)
    : counts_(channels * 2 * kBins), lows_(channels), highs_(channels), factors_(channels, 1) {}

void ChannelRanges::add(std::span<const float> values, size_t inner) {
  // A large plane is counted at some of its places, though its extremes are found among all.
  constexpr size_t kMostCounted = 1024;
  if (values.empty() || !isFinite_) return;
  seen_ += static_cast<double>(values.size());
  if (!firstBin_) {
    const auto [min, max] = kernels::rangeOf(values.data(), values.size());
    if (min == 0 && max == 0) return;
    firstBin_ = std::max(binOf(std::max(-min, max), kBitsBelowBin) + kBinsOfRoom - kBins, 1);
  }
  const auto stride = static_cast<uint32_t>(channels() > 1 ? inner / kMostCounted | 1 : 1);
  for (size_t plane = 0; plane * inner < values.size(); ++plane) {
    const size_t channel = plane % channels();
    const float* first = &values[plane * inner];
    const auto [min, max] = kernels::rangeOf(first, inner);
    isFinite_ &= !std::isnan(min);
    lows_[channel] = std::min(lows_[channel], min);
    highs_[channel] = std::max(highs_[channel], max);
    uint32_t* counts = &counts_[channel * 2 * kBins];
    for (size_t at = 0; at < inner; at += stride) {
      const int32_t bin = std::clamp(binOf(first[at], kBitsBelowBin) - *firstBin_, 0, kBins - 1);
      counts[(first[at] < 0 ? kBins : 0) + bin] += first[at] != 0 ? stride : 0;
    }
  }
}

bool ChannelRanges::isUsable() const {
  constexpr float kSmallest = 1e-20F;
  constexpr float kLargest = 1e20F;
  const float peak = std::max(-std::ranges::min(lows_), std::ranges::max(highs_));
  return isFinite_ && peak > kSmallest && peak < kLargest;
}

void ChannelRanges::clamp(float lowest, float highest) {
  for (float& low : lows_) low = std::max(low, lowest);
  for (float& high : highs_) high = std::min(high, highest);
}

Floats ChannelRanges::fills() const {
  constexpr double kLeastAwake = 0.05;
  const float peak = std::max(-std::ranges::min(lows_), std::ranges::max(highs_));
  Floats fills;
  for (size_t i = 0; i < channels(); ++i) {
    const std::span<const uint32_t> counts = std::span(counts_).subspan(i * 2 * kBins, size_t{2} * kBins);
    const double awake = std::accumulate(counts.begin(), counts.end(), 0.0) * static_cast<double>(channels()) / seen_;
    const double fill = std::max(-lows_[i], highs_[i]) / peak;
    fills.push_back(awake > kLeastAwake && peak > 0 ? static_cast<float>(std::min(fill / awake, 1.0)) : 1);
  }
  return fills;
}

void ChannelRanges::appendTo(std::vector<Mass>& masses) const {
  // Finer bins, for all channels together.
  constexpr int kBitsBelowShared = 18;
  std::map<std::pair<bool, int32_t>, float> shared;
  for (size_t channel = 0; channel < channels() && firstBin_; ++channel) {
    const float factor = factors_[channel];
    for (const bool isNegative : {false, true}) {
      const float peak = isNegative ? -lows_[channel] : highs_[channel];
      const auto add = [&](float size, float count) {
        // The next layer divides a channel's errors by its factor.
        shared[{isNegative, binOf(std::min(size, peak) * factor, kBitsBelowShared)}] += count / (factor * factor);
      };
      if (peak > 0) add(peak, 1);
      for (int32_t bin = 0; bin < kBins; ++bin) {
        const uint32_t count = counts_[(2 * channel + (isNegative ? 1 : 0)) * kBins + bin];
        if (count > 0) add(middleOf(*firstBin_ + bin, kBitsBelowBin), static_cast<float>(count));
      }
    }
  }
  for (const auto& [bin, weight] : shared)
    masses.push_back({middleOf(bin.second, kBitsBelowShared) * (bin.first ? -1.0F : 1.0F), weight});
}

CodeRange gridFor(std::span<const ChannelRanges::Mass> masses, float lowest, float highest, float lowestCode) {
  // What is cut off is all on one side and in few places, and other inputs go further than the samples.
  constexpr double kCostOfCutting = 200;
  constexpr int kTries = 48;
  constexpr float kShrinking = 0.94F;
  const float steps = 127 - lowestCode;
  float low = 0, high = 0;
  for (const auto& mass : masses) {
    low = std::min(low, std::max(mass.value, lowest));
    high = std::max(high, std::min(mass.value, highest));
  }
  const auto cost = [&] {
    const double step = (double{high} - low) / steps;
    double sum = 0;
    for (const auto& mass : masses) {
      const float value = std::clamp(mass.value, lowest, highest);
      const double cut = value - std::clamp(value, low, high);
      sum += mass.weight * (kCostOfCutting * cut * cut + std::min(step * step / 12, double{value} * value));
    }
    return sum;
  };
  for (float* end : {&high, &low, &high}) {
    float best = *end;
    double least = cost();
    for (int i = 0; i < kTries && best != 0; ++i) {
      *end *= kShrinking;
      if (const double tried = cost(); tried < least) std::tie(least, best) = std::pair(tried, *end);
    }
    *end = best;
  }
  const float scale = high > low ? (high - low) / steps : 1;
  return {scale, std::round(lowestCode - low / scale), lowestCode, 127};
}

}  // namespace tomnn
