// The values that each channel of a tensor has taken, and the int8 grid that suits them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/types.hpp"

namespace tomnn {

// Each channel has a histogram with four bins an octave, so it can still be scaled afterwards.
class ChannelRanges {
 public:
  explicit ChannelRanges(size_t channels);

  // Of [outer, channels, inner].
  void add(std::span<const float> values, size_t inner);

  size_t channels() const { return lows_.size(); }
  // Whether it has seen numbers other than 0, and only finite ones.
  bool isUsable() const;
  // How much of the tensor's range each channel may fill, from 0 to 1. One that is mostly 0 has not shown how far it
  // goes, and so counts as larger.
  Floats fills() const;
  void clamp(float lowest, float highest);
  // As if each channel had been multiplied by its factor.
  void scale(std::span<const float> factors) { factors_.assign(factors.begin(), factors.end()); }

  // A value, and how much its errors count.
  struct Mass {
    float value;
    float weight;
  };
  // All but the zeros, which every grid holds.
  void appendTo(std::vector<Mass>& masses) const;

 private:
  std::vector<uint32_t> counts_;  // [channel, sign, bin]
  Floats lows_;
  Floats highs_;
  Floats factors_;
  // What the top bits of a float in the first bin are. The first values that are not 0 decide it.
  std::optional<int32_t> firstBin_;
  double seen_ = 0;
  bool isFinite_ = true;
};

// The grid with the least error for these values, of which those beyond the bounds are as good as the bounds.
CodeRange gridFor(std::span<const ChannelRanges::Mass> masses, float lowest, float highest, float lowestCode);

}  // namespace tomnn
