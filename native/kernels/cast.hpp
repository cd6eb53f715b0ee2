// SIMD conversions between element types. Inputs and outputs do not overlap.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tomnn::kernels {

void halfToFloat(const uint16_t* in, float* out, size_t count);
// Rounds to the nearest even half; what is too large becomes infinite.
void floatToHalf(const float* in, uint16_t* out, size_t count);
void bfloat16ToFloat(const uint16_t* in, float* out, size_t count);
void int8ToFloat(const int8_t* in, float* out, size_t count);
void uint8ToFloat(const uint8_t* in, float* out, size_t count);
void int32ToFloat(const int32_t* in, float* out, size_t count);
// Rounds towards zero and saturates; NaN becomes 0.
void floatToInt32(const float* in, int32_t* out, size_t count);
// In place: what is nearer to 0 than the smallest normal float becomes 0.
void flushDenormals(float* values, size_t count);

}  // namespace tomnn::kernels
