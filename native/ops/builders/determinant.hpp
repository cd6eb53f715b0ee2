#pragma once

#include "ops/builder.hpp"

namespace tomnn {

// Of the square matrices in x's last two axes.
Value* determinant(Builder& build, Value* x);

}  // namespace tomnn
