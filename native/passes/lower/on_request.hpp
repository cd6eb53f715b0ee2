// The lowerings that only an option asks for.
#pragma once

#include "passes/rewriter.hpp"

namespace tomnn {

bool splitBlockQuant(Node& node, Rewriter& rewriter);
bool composeNewerOps(Node& node, Rewriter& rewriter);

}  // namespace tomnn
