// Floating-point types narrower than F32, which the graph carries as F32. node.hpp declares `roundToMinifloat`.
#pragma once

#include "import/onnx/data_type.hpp"
#include "ops/builder.hpp"

namespace tomnn::onnx {

// F32 elements from U8 codes of a float8 or float4 type.
ConstantPtr decodeMinifloats(const ConstantPtr& codes, DataType type);

// Rounds to the nearest float16 or bfloat16; what is too large becomes infinite.
Value* roundToHalf(Builder& build, Value* x, DataType type);

}  // namespace tomnn::onnx
