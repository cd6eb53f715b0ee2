// What the runtime's int8 kernels get wrong on some processors.
#pragma once

#include <cstdint>

namespace tomnn {

// On an ARM CPU with i8mm, a convolution works on eight output channels at a time. For up to four that are left over,
// it stores the wrong register as the codes of an odd last pixel.
constexpr bool convolutionGivesRightCodes(int64_t outputChannels) {
  const int64_t leftOver = outputChannels % 8;
  return leftOver == 0 || leftOver > 4;
}

// x86 holds codes unsigned, and ReLU takes those after the last run of 16 for signed. There are none after whole runs
// of packed channels.
constexpr bool reluGivesRightCodes(int64_t channels) { return (channels + 3) / 4 % 4 == 0; }

}  // namespace tomnn
