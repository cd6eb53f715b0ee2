// ONNX's element types, and the graph's elements that carry them.
#pragma once

#include <cstdint>
#include <string_view>

#include "ir/types.hpp"

namespace tomnn::onnx {

// The numbers are those of TensorProto.DataType.
enum class DataType : uint8_t {
  Undefined,
  Float,
  Uint8,
  Int8,
  Uint16,
  Int16,
  Int32,
  Int64,
  String,
  Bool,
  Float16,
  Double,
  Uint32,
  Uint64,
  Complex64,
  Complex128,
  Bfloat16,
  Float8E4M3FN,
  Float8E4M3FNUZ,
  Float8E5M2,
  Float8E5M2FNUZ,
  Uint4,
  Int4,
  Float4E2M1,
  Float8E8M0,
  Uint2,
  Int2,
};

// Fails with Code::UnsupportedType for a number that is not listed above.
DataType dataTypeNumbered(int64_t number);
// Such as "float16".
std::string_view nameOf(DataType type);
// Every floating-point type is carried as F32, and integers of 2 or 4 bits as I8 or U8. Fails with
// Code::UnsupportedType for strings and complex numbers.
Element elementOf(DataType type);
// The type that an element carries when nothing narrower is known.
DataType dataTypeOf(Element element);
// The bits of one stored element.
int bitsOf(DataType type);
// The float8 and float4 types.
inline bool isMinifloat(DataType type) { return isFloat(elementOf(type)) && bitsOf(type) <= 8; }

}  // namespace tomnn::onnx
