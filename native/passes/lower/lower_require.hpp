#pragma once

#include "passes/rewriter.hpp"

namespace tomnn {

bool lowerRequire(Node& node, Rewriter& rewriter);

}  // namespace tomnn
