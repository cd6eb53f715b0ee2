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

}  // namespace tomnn
