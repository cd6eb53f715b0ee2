// SIMD loops over float32 elements. An output may be one of the inputs.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tomnn::kernels {

// Round goes to the nearest even integer. NaN stays NaN throughout.
enum class Unary : uint8_t {
  Abs,
  Neg,
  Sign,
  Floor,
  Ceil,
  Round,
  Sqrt,
  Rsqrt,
  Reciprocal,
  Exp,
  Log,
  Sin,
  Cos,
  Tan,
  Asin,
  Acos,
  Atan,
  Sinh,
  Cosh,
  Tanh,
  Asinh,
  Acosh,
  Atanh,
  Erf,
  Sigmoid,
  Softplus,
  Relu,
  Gelu,
  GeluTanh,
  Silu,
  HardSwish,
};

// FloorMod has the divisor's sign and Mod the dividend's. Min and Max pass NaN on. PRelu is a < 0 ? a * b : a.
enum class Binary : uint8_t { Add, Sub, Mul, Div, Pow, Min, Max, FloorMod, Mod, Atan2, PRelu };

enum class Comparison : uint8_t { Equal, NotEqual, Greater, GreaterOrEqual };

// A run of elements, or one element that stands for all of them.
struct Operand {
  const float* data;
  bool repeats;
};

void unary(Unary function, const float* in, float* out, size_t count);
void binary(Binary function, Operand a, Operand b, float* out, size_t count);
// Writes 0 or 1.
void compare(Comparison function, Operand a, Operand b, uint8_t* out, size_t count);

}  // namespace tomnn::kernels
