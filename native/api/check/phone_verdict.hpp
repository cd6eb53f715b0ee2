// What the check says about a phone's CPU, of a file that is right in float32.
#pragma once

#include "api/check/check.hpp"
#include "api/check/comparison.hpp"

namespace tomnn::check {

// At low precision or in low-memory mode, the outputs' errors and the verdict become those of such a run. Otherwise
// the report gains a warning if something overflows in fp16 and that spoils an output. `inFloat32` is a free run; what
// it expected may be flat.
void judgeOnPhone(CheckReport& report, const Pair& pair, const Constants& inputs, const Comparison& inFloat32,
                  const Options& options);

}  // namespace tomnn::check
