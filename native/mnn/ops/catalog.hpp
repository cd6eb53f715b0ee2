#pragma once

#include <string_view>

#include "ir/op.hpp"

namespace tomnn {

// An op of either set, by its name in the text form; null when there is none.
const OpDef* findOp(std::string_view name);

}  // namespace tomnn
