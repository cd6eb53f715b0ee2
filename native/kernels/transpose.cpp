#include "kernels/lanes.hpp"
#include "kernels/matrix.hpp"

namespace tomnn::kernels {
namespace {

// A block's rows stay in the first-level cache even when a power-of-two stride maps many of them to one set.
constexpr size_t kBlock = 16;
// The blocks of a square this wide share their pages.
constexpr size_t kSquare = 256;

// Strides are in bytes here, and nothing need be aligned.
struct Block {
  const std::byte* in;
  size_t inStride;
  std::byte* out;
  size_t outStride;
  size_t rows;
  size_t columns;

  template <size_t Size>
  Block part(size_t row, size_t column, size_t maxRows, size_t maxColumns) const {
    return {in + row * inStride + column * Size,   inStride,
            out + column * outStride + row * Size, outStride,
            std::min(maxRows, rows - row),         std::min(maxColumns, columns - column)};
  }
};

template <size_t Size>
void transposeOneByOne(const Block& block) {
  for (size_t column = 0; column < block.columns; ++column) {
    for (size_t row = 0; row < block.rows; ++row) {
      std::memcpy(block.out + column * block.outStride + row * Size, block.in + row * block.inStride + column * Size,
                  Size);
    }
  }
}

#ifndef TOMNN_SCALAR_KERNELS
// Element is the unsigned integer of the elements' size, at most 32 bits.
template <class Element>
void transposeTile(const std::byte* in, size_t inStride, std::byte* out, size_t outStride) {
  const auto row = [&](size_t index) {
    Element elements[kLanes];
    std::memcpy(elements, in + index * inStride, sizeof elements);
    return loadAs<uint32_t>(elements);
  };
  const auto putColumn = [&](size_t index, Lanes<uint32_t> lanes) {
    Element elements[kLanes];
    storeAs(elements, lanes);
    std::memcpy(out + index * outStride, elements, sizeof elements);
  };
  const auto a = row(0), b = row(1), c = row(2), d = row(3);
  const auto leftEven = xsimd::zip_lo(a, c), leftOdd = xsimd::zip_lo(b, d);
  const auto rightEven = xsimd::zip_hi(a, c), rightOdd = xsimd::zip_hi(b, d);
  putColumn(0, xsimd::zip_lo(leftEven, leftOdd));
  putColumn(1, xsimd::zip_hi(leftEven, leftOdd));
  putColumn(2, xsimd::zip_lo(rightEven, rightOdd));
  putColumn(3, xsimd::zip_hi(rightEven, rightOdd));
}
#endif

template <class Element>
void transposeBlock(const Block& block) {
  constexpr size_t kSize = sizeof(Element);
#ifndef TOMNN_SCALAR_KERNELS
  if constexpr (kSize <= sizeof(uint32_t)) {
    const size_t rows = block.rows - block.rows % kLanes, columns = block.columns - block.columns % kLanes;
    for (size_t column = 0; column < columns; column += kLanes) {
      for (size_t row = 0; row < rows; row += kLanes) {
        transposeTile<Element>(block.in + row * block.inStride + column * kSize, block.inStride,
                               block.out + column * block.outStride + row * kSize, block.outStride);
      }
    }
    if (rows < block.rows) transposeOneByOne<kSize>(block.part<kSize>(rows, 0, kBlock, kBlock));
    if (columns < block.columns) transposeOneByOne<kSize>(block.part<kSize>(0, columns, rows, kBlock));
    return;
  }
#endif
  transposeOneByOne<kSize>(block);
}

// Not inlined: V8 optimises a function between calls, never while it runs.
template <class Element>
[[gnu::noinline]] void transposeSquare(const Block& square) {
  for (size_t column = 0; column < square.columns; column += kBlock) {
    for (size_t row = 0; row < square.rows; row += kBlock) {
      transposeBlock<Element>(square.part<sizeof(Element)>(row, column, kBlock, kBlock));
    }
  }
}

template <class Element>
void transposeAll(const Block& matrix) {
  for (size_t row = 0; row < matrix.rows; row += kSquare) {
    for (size_t column = 0; column < matrix.columns; column += kSquare) {
      transposeSquare<Element>(matrix.part<sizeof(Element)>(row, column, kSquare, kSquare));
    }
  }
}

}  // namespace

void transpose(const void* in, size_t inStride, void* out, size_t outStride, size_t rows, size_t columns,
               size_t elementSize) {
  const Block matrix{static_cast<const std::byte*>(in),
                     inStride * elementSize,
                     static_cast<std::byte*>(out),
                     outStride * elementSize,
                     rows,
                     columns};
  switch (elementSize) {
    case 1: return transposeAll<uint8_t>(matrix);
    case 2: return transposeAll<uint16_t>(matrix);
    case 4: return transposeAll<uint32_t>(matrix);
    default: return transposeAll<uint64_t>(matrix);
  }
}

}  // namespace tomnn::kernels
