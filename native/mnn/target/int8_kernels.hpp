// What the runtime's int8 kernels get wrong on some processors.
#pragma once

#include <cstdint>
#include <initializer_list>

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

// In low-memory mode, threads share the blocks of a 1x1 convolution's input channels to find each pixel's largest
// value, if there are this many pixels. A thread that is left without a block gives whatever was in its memory.
inline constexpr int64_t kFewestSharedPixels = 256;

// For blocks of 4 and of 8 channels, and for up to the runtime's default of four threads.
constexpr bool leavesAThreadIdle(int64_t channels) {
  for (const int64_t block : {4, 8}) {
    const int64_t blocks = (channels + block - 1) / block;
    for (const int64_t threads : {3, 4}) {
      const int64_t share = (blocks + threads - 1) / threads;
      if (blocks > threads && share * (threads - 1) >= blocks) return true;
    }
  }
  return false;
}

// The bits in which to store a convolution's codes, with one scale for `channels` of its input. In low-memory mode, an
// ARM CPU with dot products but no i8mm has two faults at 4 bits. In fp16 it does not clear its sums for four to seven
// steps of four channels, and it overruns the weights of a 1x1 kernel that have one step more than a multiple of four.
constexpr int safeWidthOfCodes(int bits, int64_t channels, int64_t kernelArea) {
  const int64_t steps = (channels + 3) / 4 * kernelArea;
  const bool overruns = kernelArea == 1 && channels > 4 && channels % 16 == 4;
  return bits == 4 && ((steps >= 4 && steps < 8) || overruns) ? 8 : bits;
}

}  // namespace tomnn
