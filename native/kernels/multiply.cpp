// The matrix product. Both operands are packed into the order in which the inner loop reads them, and a small tile of
// the result stays in registers. Each sum is still taken in the order of k, so blocking does not change a bit.
#include <vector>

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

// Makes strips of kTileRows rows, each stored column by column and padded with zeros.
[[gnu::noinline]] void packRows(const float* a, size_t stride, size_t rows, size_t depth, float* packed) {
  for (size_t row = 0; row < rows; row += kTileRows, packed += depth * kTileRows) {
    const size_t height = std::min(kTileRows, rows - row);
    if (height < kTileRows) std::fill_n(packed, depth * kTileRows, 0.0f);
    transpose(a + row * stride, stride, packed, kTileRows, height, depth, sizeof(float));
  }
}

// Makes panels of kTileColumns columns, each stored row by row and padded with zeros.
[[gnu::noinline]] void packColumns(const float* b, size_t stride, size_t depth, size_t columns, float* packed) {
  const size_t whole = columns - columns % kTileColumns;
  for (size_t step = 0; step < depth; ++step, b += stride, packed += kTileColumns) {
    for (size_t column = 0; column < whole; column += kTileColumns) {
      storeAs(packed + column * depth, load(b + column));
      storeAs(packed + column * depth + kLanes, load(b + column + kLanes));
    }
    if (whole == columns) continue;
    std::fill_n(packed + whole * depth, kTileColumns, 0.0f);
    std::copy(b + whole, b + columns, packed + whole * depth);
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

// A single row, as in a recurrence or a depthwise convolution, gains nothing from packing.
[[gnu::noinline]] void addScaledRow(float factor, const float* b, float* out, size_t count) {
  const size_t whole = count - count % kLanes;
  for (size_t at = 0; at < whole; at += kLanes) storeAs(out + at, load(out + at) + FloatLanes(factor) * load(b + at));
  for (size_t at = whole; at < count; ++at) out[at] += factor * b[at];
}

}  // namespace

void multiply(const float* a, const float* b, float* out, size_t m, size_t k, size_t n) {
  std::fill_n(out, m * n, 0.0f);
  if (m == 1) {
    for (size_t step = 0; step < k; ++step) addScaledRow(a[step], b + step * n, out, n);
    return;
  }
  std::vector<float> strips(roundUp(std::min(m, kBlockRows), kTileRows) * std::min(k, kBlockDepth));
  std::vector<float> panels(roundUp(std::min(n, kBlockColumns), kTileColumns) * std::min(k, kBlockDepth));
  for (size_t column = 0; column < n; column += kBlockColumns) {
    const size_t columns = std::min(kBlockColumns, n - column);
    for (size_t step = 0; step < k; step += kBlockDepth) {
      const size_t depth = std::min(kBlockDepth, k - step);
      packColumns(b + step * n + column, n, depth, columns, panels.data());
      for (size_t row = 0; row < m; row += kBlockRows) {
        const size_t rows = std::min(kBlockRows, m - row);
        packRows(a + row * k + step, k, rows, depth, strips.data());
        for (size_t at = 0; at < columns; at += kTileColumns) {
          addPanel(strips.data(), panels.data() + at * depth, rows, depth, std::min(kTileColumns, columns - at),
                   out + row * n + column + at, n);
        }
      }
    }
  }
}

}  // namespace tomnn::kernels
