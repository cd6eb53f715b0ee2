#pragma once

#include "passes/rewriter.hpp"

namespace tomnn {

int64_t fuseAttention(Rewriter& rewriter);

}  // namespace tomnn
