#pragma once

#include "passes/rewriter.hpp"

namespace tomnn {

// Run it after marking values as `staysFloat32`. Returns how many copies it made.
int64_t shieldReductions(Rewriter& rewriter);

}  // namespace tomnn
