#pragma once

#include "ir/graph.hpp"

namespace tomnn {

// Whether it is an average pool whose sum may stop growing in fp16.
bool sumsTooManyTerms(const Node& node);

}  // namespace tomnn
