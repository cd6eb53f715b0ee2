// Other spellings of the convolutions that a GPU backend gets wrong.
#pragma once

#include "mnn/target/target.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {

// The same Conv or ConvTranspose without one of the target's faults. Null when it meets none.
Value* respeltForGpus(const Node& node, Rewriter& rewriter);
// Whether that respells this Conv so that a later input may be larger than the first.
bool isRespeltToGrow(const Node& conv, const Target& target);

}  // namespace tomnn
