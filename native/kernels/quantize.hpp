// SIMD loops that store weights in fewer bits, and measure what is lost.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tomnn::kernels {

inline constexpr float kSmallestNormalHalf = 0x1p-14f;
inline constexpr float kLargestHalf = 65504.0f;

// Sums of squares over the finite weights.
struct Loss {
  double error = 0;
  double weights = 0;
};

// As floatToHalf, but a finite value that is too large becomes the largest half. Returns how many did.
size_t compressToHalf(const float* in, uint16_t* out, size_t count, Loss& loss);

struct Range {
  float min;
  float max;
};

// Both ends are NaN if any of the weights is not finite. `count` is at least 1.
Range rangeOf(const float* weights, size_t count);

// A code between `firstCode` and `lastCode` stands for origin + code * step.
struct Grid {
  float origin;
  float step;
  uint8_t firstCode;
  uint8_t lastCode;
};

// Sums over a run of weights, from which least squares find a better grid. A code counts from `centre` here, and an
// error is a weight less what its code stands for.
struct Residuals {
  double centre = 0;
  double codes = 0;
  double codeSquares = 0;
  double errors = 0;
  double errorSquares = 0;
  double products = 0;  // Of codes and errors.
  double weightSquares = 0;
};

// Gives each weight its nearest code, unless `codes` is null.
Residuals quantize(const float* weights, uint8_t* codes, size_t count, Grid grid);

// The same sums but `weightSquares`, in which each weight counts as much as its importance.
Residuals weighResiduals(const float* weights, const float* importance, size_t count, Grid grid);

// Half-quadratic quantisation (Badri and Shaji, 2023): the origin with which the grid fits most of the weights more
// closely, at the cost of the outliers.
float refineOrigin(const float* weights, size_t count, Grid grid);

// Writes the low `bits` bits of each code as one stream, high bit first, and pads the last byte with zeros. `out`
// may be `codes`.
void packCodes(const uint8_t* codes, uint8_t* out, size_t count, int bits);

}  // namespace tomnn::kernels
