// A constant tensor: bytes in memory, a range of a file, or a recipe over other constants. All are read by tile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "ir/types.hpp"
#include "vfs/file.hpp"

namespace tomnn {

class Constant;
using ConstantPtr = std::shared_ptr<const Constant>;

// How an F32 constant is stored when that takes less than 32 bits an element. Writing it so loses nothing.
struct Encoding {
  enum class Kind : uint8_t { Half, Quantized };

  Kind kind = Kind::Half;
  // Of the constant's own shape. Half: U16 bit patterns. Quantized: I8, from -2^(bits-1) to 2^(bits-1) - 1.
  ConstantPtr codes;
  int bits = 16;
  // Quantized only: element = (code - zero) * scale. Both are F32 and of one shape, with the constant's rank. Each of
  // their dimensions divides the constant's, and an entry serves one block. `zeros` is null when all are 0.
  ConstantPtr scales = {};
  ConstantPtr zeros = {};
};

class Constant {
 public:
  Constant(const Constant&) = delete;
  Constant& operator=(const Constant&) = delete;
  virtual ~Constant() = default;

  Element element() const { return element_; }
  const Ints& dims() const { return dims_; }
  int64_t count() const { return count_; }
  int64_t byteSize() const { return count_ * static_cast<int64_t>(sizeOf(element_)); }

  // Copies elements [first, first + count), in row-major order. Reading tiles in ascending order is cheapest.
  virtual void read(int64_t first, int64_t count, void* out) const = 0;
  // Adds the file ranges that such a read would fetch.
  virtual void collectReads(int64_t /*first*/, int64_t /*count*/, std::vector<FileRange>& /*ranges*/) const {}
  // Constants of equal identity have the same elements in the same order, though not always the same shape.
  virtual uint64_t identity() const = 0;
  // Null for plain elements.
  virtual const Encoding* encoding() const { return nullptr; }
  // All the elements, when they are in memory.
  virtual const std::byte* resident() const { return nullptr; }
  // The steps of the recipe that one read goes through; 0 when the elements are stored.
  virtual int cost() const { return 0; }

 protected:
  Constant(Element element, Ints dims);

 private:
  Element element_;
  Ints dims_;
  int64_t count_;
};

// A constant in memory. It is filled before it is shared.
class Tensor final : public Constant {
 public:
  // The elements are not initialised.
  Tensor(Element element, Ints dims);

  template <class T>
  std::span<T> elements() {
    return {reinterpret_cast<T*>(bytes_.get()), static_cast<size_t>(byteSize()) / sizeof(T)};
  }
  std::byte* data() { return bytes_.get(); }

  void read(int64_t first, int64_t count, void* out) const override;
  uint64_t identity() const override;
  const std::byte* resident() const override { return bytes_.get(); }

 private:
  std::unique_ptr<std::byte[]> bytes_;  // NOLINT(*-avoid-c-arrays): a vector would clear them first.
  mutable uint64_t identity_ = 0;
};

// Little-endian elements at `offset` of a file; they are read when they are needed.
ConstantPtr fileConstant(Element element, Ints dims, std::shared_ptr<const File> file, uint64_t offset);
// The constant itself if it is in memory, else a copy that is.
ConstantPtr load(const ConstantPtr& constant);

ConstantPtr floatConstant(Ints dims, std::span<const float> values);
// The values are wrapped, or converted, to the element type.
ConstantPtr intConstant(Element element, Ints dims, std::span<const int64_t> values);

// All elements, converted. For small constants.
Ints toInts(const Constant& constant);
Floats toFloats(const Constant& constant);

// Widens integer elements to 64 bits, and wraps them back.
void widenIntegers(Element element, const void* in, int64_t* out, size_t count);
void narrowIntegers(Element element, const int64_t* in, void* out, size_t count);
// Rounds towards zero and saturates; NaN becomes 0.
int64_t truncateToInteger(float value);

// With its contents, if it is small and not of floats.
Type typeOf(const Constant& constant);
// Compares element types, shapes and bytes.
bool sameConstant(const Constant& a, const Constant& b);

}  // namespace tomnn
