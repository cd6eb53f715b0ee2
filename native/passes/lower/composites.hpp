// Lowers the ops of ops/composite, before the simpler ones: each becomes the runtime's kernel where that is exact, and
// neutral ops otherwise.
#pragma once

#include "passes/rewriter.hpp"

namespace tomnn {

bool lowerPooling(Node& node, Rewriter& rewriter);
bool lowerResize(Node& node, Rewriter& rewriter);
bool lowerSampling(Node& node, Rewriter& rewriter);
bool lowerRecurrent(Node& node, Rewriter& rewriter);
bool lowerDetection(Node& node, Rewriter& rewriter);

}  // namespace tomnn
