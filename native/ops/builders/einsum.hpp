// Einstein summation, as transposes, sums and matrix products.
#pragma once

#include <string_view>

#include "ops/builder.hpp"

namespace tomnn::compose {

// With NumPy's syntax and broadcasting, for any number of operands.
Value* einsum(Builder& build, std::string_view equation, const Values& operands);

}  // namespace tomnn::compose
