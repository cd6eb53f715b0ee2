// The matrix product. Both operands are packed into the order in which the inner loop reads them, and a small tile of
// the result stays in registers. Each sum is still taken in the order of k, so blocking does not change a bit.
#include <memory>

#include "kernels/lanes.hpp"
#include "kernels/matrix.hpp"

namespace tomnn::kernels {
namespace {

// Eight sums, two runs of b and one element of a fit x86's sixteen registers with what V8 keeps for itself.
constexpr size_t kTileRows = 4;
constexpr size_t kTileColumns = 2 * kLanes;
// A panel of b stays in the first-level cache, and a block of a in the second.
constexpr size_t kBlockDepth = 256;
constexpr size_t kBlockRows = 96;
constexpr size_t kBlockColumns = 1024;

size_t roundUp(size_t value, size_t step) { return (value + step - 1) / step * step; }

// Makes panels of `width` columns, each stored row by row and padded with zeros.
template <size_t width>
[[gnu::noinline]] void packColumns(Matrix b, size_t depth, size_t columns, float* packed) {
  const size_t whole = columns - columns % width;
  if (whole < columns) std::fill_n(packed + whole * depth, depth * width, 0.0f);
  for (size_t column = 0; b.isTransposed && column < columns; column += width) {
    transpose(b.from(0, column).data, b.stride, packed + column * depth, width, std::min(width, columns - column),
              depth, sizeof(float));
  }
  for (size_t step = 0; !b.isTransposed && step < depth; ++step, packed += width) {
    const float* row = b.from(step, 0).data;
    for (size_t column = 0; column < whole; column += width)
      std::memcpy(packed + column * depth, row + column, width * sizeof(float));
    if (whole < columns) std::copy(row + whole, row + columns, packed + whole * depth);
  }
}

void addTile(const float* strip, const float* panel, size_t depth, float* out, size_t stride) {
  FloatLanes left[kTileRows], right[kTileRows];
#pragma GCC unroll 4
  for (size_t row = 0; row < kTileRows; ++row) {
    left[row] = load(out + row * stride);
    right[row] = load(out + row * stride + kLanes);
  }
  for (size_t step = 0; step < depth; ++step, strip += kTileRows, panel += kTileColumns) {
    const FloatLanes leftOfB = load(panel), rightOfB = load(panel + kLanes);
#pragma GCC unroll 4
    for (size_t row = 0; row < kTileRows; ++row) {
      const FloatLanes factor(strip[row]);
      left[row] += factor * leftOfB;
      right[row] += factor * rightOfB;
    }
  }
#pragma GCC unroll 4
  for (size_t row = 0; row < kTileRows; ++row) {
    storeAs(out + row * stride, left[row]);
    storeAs(out + row * stride + kLanes, right[row]);
  }
}

// Not inlined: V8 optimises a function between calls, never while it runs.
[[gnu::noinline]] void addPanel(const float* strips, const float* panel, size_t rows, size_t depth, size_t width,
                                float* out, size_t stride) {
  for (size_t row = 0; row < rows; row += kTileRows) {
    const size_t height = std::min(kTileRows, rows - row);
    float* corner = out + row * stride;
    if (height == kTileRows && width == kTileColumns) {
      addTile(strips + row * depth, panel, depth, corner, stride);
      continue;
    }
    float edge[kTileRows * kTileColumns] = {};
    for (size_t at = 0; at < height; ++at) std::copy_n(corner + at * stride, width, edge + at * kTileColumns);
    addTile(strips + row * depth, panel, depth, edge, kTileColumns);
    for (size_t at = 0; at < height; ++at) std::copy_n(edge + at * kTileColumns, width, corner + at * stride);
  }
}

}  // namespace

[[gnu::noinline]] void addScaled(float factor, const float* in, float* out, size_t count) {
  const size_t whole = count - count % kLanes;
  for (size_t at = 0; at < whole; at += kLanes) storeAs(out + at, load(out + at) + FloatLanes(factor) * load(in + at));
  for (size_t at = whole; at < count; ++at) out[at] += factor * in[at];
}

void addProduct(Matrix a, Matrix b, float* out, size_t outStride, size_t m, size_t k, size_t n) {
  // A single row, as in a recurrence or a depthwise convolution, gains nothing from packing.
  if (m == 1 && !b.isTransposed) {
    for (size_t step = 0; step < k; ++step) addScaled(*a.from(0, step).data, b.from(step, 0).data, out, n);
    return;
  }
  const auto buffer = [&](size_t length) {
    return std::make_unique_for_overwrite<float[]>(length * std::min(k, kBlockDepth));
  };
  const auto strips = buffer(roundUp(std::min(m, kBlockRows), kTileRows));
  const auto panels = buffer(roundUp(std::min(n, kBlockColumns), kTileColumns));
  const Matrix turned{a.data, a.stride, !a.isTransposed};
  for (size_t column = 0; column < n; column += kBlockColumns) {
    const size_t columns = std::min(kBlockColumns, n - column);
    for (size_t step = 0; step < k; step += kBlockDepth) {
      const size_t depth = std::min(kBlockDepth, k - step);
      packColumns<kTileColumns>(b.from(step, column), depth, columns, panels.get());
      for (size_t row = 0; row < m; row += kBlockRows) {
        const size_t rows = std::min(kBlockRows, m - row);
        packColumns<kTileRows>(turned.from(step, row), depth, rows, strips.get());
        for (size_t at = 0; at < columns; at += kTileColumns) {
          addPanel(strips.get(), panels.get() + at * depth, rows, depth, std::min(kTileColumns, columns - at),
                   out + row * outStride + column + at, outStride);
        }
      }
    }
  }
}

void multiply(const float* a, const float* b, float* out, size_t m, size_t k, size_t n) {
  std::fill_n(out, m * n, 0.0f);
  addProduct({a, k}, {b, n}, out, n, m, k, n);
}

}  // namespace tomnn::kernels
