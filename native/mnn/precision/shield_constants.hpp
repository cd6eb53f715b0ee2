// Keeps the constants of float32 ops out of fp16 on an ARM CPU.
#pragma once

#include "passes/rewriter.hpp"

namespace tomnn {

// Returns how many constants it shielded.
int64_t shieldConstants(Rewriter& rewriter);

}  // namespace tomnn
