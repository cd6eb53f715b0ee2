// SIMD loops over row-major matrices. A stride is the distance between rows, in elements.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tomnn::kernels {

// out[c][r] = in[r][c], for elements of 1, 2, 4 or 8 bytes.
void transpose(const void* in, size_t inStride, void* out, size_t outStride, size_t rows, size_t columns,
               size_t elementSize);

// out[m][n] = a[m][k] * b[k][n], all three dense.
void multiply(const float* a, const float* b, float* out, size_t m, size_t k, size_t n);

// Its rows, or the rows of its transpose, are `stride` apart.
struct Matrix {
  const float* data;
  size_t stride;
  bool isTransposed = false;

  Matrix from(size_t row, size_t column) const {
    return {data + (isTransposed ? column * stride + row : row * stride + column), stride, isTransposed};
  }
};

// out[m][n] += a[m][k] * b[k][n]
void addProduct(Matrix a, Matrix b, float* out, size_t outStride, size_t m, size_t k, size_t n);
// out += factor * in
void addScaled(float factor, const float* in, float* out, size_t count);

// Min and Max pass NaN on.
enum class Reduction : uint8_t { Sum, Product, Min, Max };

// Reduces the middle axis of in[outer][extent][inner]. An empty axis gives 0, 1, infinity or minus infinity.
void reduce(Reduction function, const float* in, float* out, size_t outer, size_t extent, size_t inner);

}  // namespace tomnn::kernels
