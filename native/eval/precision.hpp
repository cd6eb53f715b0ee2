// In which ways some ops compute more coarsely than float32.
#pragma once

#include <algorithm>

namespace tomnn::check {

struct Precision {
  static constexpr int kFloatBits = 32;

  bool hasHalves = false;
  // Of the narrowest weights that are stored as codes.
  int codeBits = kFloatBits;
  bool roundsActivations = false;
  // In a file: MNN's GELU op, which is the tanh form. In a source: anything that such a form is made of.
  bool hasTanhGelu = false;

  void add(const Precision& other) {
    hasHalves |= other.hasHalves;
    codeBits = std::min(codeBits, other.codeBits);
    roundsActivations |= other.roundsActivations;
    hasTanhGelu |= other.hasTanhGelu;
  }

  bool operator==(const Precision&) const = default;
};

}  // namespace tomnn::check
