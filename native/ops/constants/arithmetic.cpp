// Recipes that compute, on the SIMD kernels.
#include <algorithm>
#include <cstring>

#include "kernels/cast.hpp"
#include "kernels/matrix.hpp"
#include "ops/constants/recipe.hpp"
#include "ops/constants/recipes.hpp"
#include "support/checked.hpp"

namespace tomnn::recipe {
namespace {

// Reads a constant tile by tile, without a copy when it is in memory.
class Tiles {
 public:
  explicit Tiles(const Constant& source) : source_(source) {}

  const void* at(int64_t first, int64_t count) {
    if (source_.resident() != nullptr)
      return source_.resident() + first * static_cast<int64_t>(sizeOf(source_.element()));
    if (!buffer_ || buffer_->count() < count) buffer_ = std::make_unique<Tensor>(source_.element(), Ints{count});
    source_.read(first, count, buffer_->data());
    return buffer_->data();
  }
  kernels::Operand operandAt(int64_t first, int64_t count) {
    const bool repeats = source_.count() == 1;
    return {static_cast<const float*>(repeats ? at(0, 1) : at(first, count)), repeats};
  }

 private:
  const Constant& source_;
  std::unique_ptr<Tensor> buffer_;
};

class Mapped final : public Recipe {
 public:
  Mapped(const ConstantPtr& source, Element element, Hash kind, Map map)
      : Recipe(element, source->dims(), kind, {source}), map_(std::move(map)) {}

  void read(int64_t first, int64_t count, void* out) const override {
    Tiles source(input());
    for (int64_t done = 0; done < count; done += kTile) {
      const int64_t length = std::min(kTile, count - done);
      map_(source.at(first + done, length),
           static_cast<std::byte*>(out) + done * static_cast<int64_t>(sizeOf(element())), static_cast<size_t>(length));
    }
  }

 private:
  Map map_;
};

// Each input has the result's shape, or one element.
class Combined final : public Recipe {
 public:
  Combined(kernels::Binary function, const Ints& dims, const ConstantPtr& a, const ConstantPtr& b)
      : Recipe(Element::F32, dims, Hash("binary").add(static_cast<uint64_t>(function)), {a, b}), function_(function) {}

  void read(int64_t first, int64_t count, void* out) const override {
    auto* to = static_cast<float*>(out);
    // One long read costs a host less than many short ones.
    const bool inPlace = input(0).count() > 1 && input(0).resident() == nullptr;
    if (inPlace) input(0).read(first, count, to);
    Tiles a(input(0));
    Tiles b(input(1));
    for (int64_t done = 0; done < count; done += kTile) {
      const int64_t length = std::min(kTile, count - done);
      const kernels::Operand left = inPlace ? kernels::Operand{to + done, false} : a.operandAt(first + done, length);
      kernels::binary(function_, left, b.operandAt(first + done, length), to + done, static_cast<size_t>(length));
    }
  }

 private:
  kernels::Binary function_;
};

class MatrixProduct final : public Recipe {
 public:
  MatrixProduct(const ConstantPtr& a, const ConstantPtr& b)
      : Recipe(Element::F32, {a->dims()[0], b->dims()[1]}, Hash("product").add(a->dims()), {a, b}) {}

  void read(int64_t first, int64_t count, void* out) const override {
    const int64_t depth = input(0).dims()[1];
    const int64_t width = dims()[1];
    auto* to = static_cast<float*>(out);
    if (depth == 0 || count == 0) return void(std::fill_n(to, count, 0.0F));
    const ConstantPtr b = right_.get(0, [this] { return load(inputs()[1]); });
    const auto multiply = [&](int64_t row, int64_t rows, float* result) {
      Tiles a(input(0));
      kernels::multiply(static_cast<const float*>(a.at(row * depth, rows * depth)),
                        reinterpret_cast<const float*>(b->resident()), result, rows, depth, width);
    };
    for (const int64_t end = first + count; first < end;) {
      int64_t done = std::min(end - first, width - first % width);
      if (done == width) {
        const int64_t rows = std::min((end - first) / width, std::max<int64_t>(64, kTile * 8 / depth));
        multiply(first / width, rows, to);
        done = rows * width;
      } else {
        Floats row(static_cast<size_t>(width));
        multiply(first / width, 1, row.data());
        std::copy_n(row.data() + first % width, done, to);
      }
      first += done;
      to += done;
    }
    if (first == this->count()) right_.release();
  }

  void collectReads(int64_t first, int64_t count, std::vector<FileRange>& ranges) const override {
    if (count == 0) return;
    const int64_t depth = input(0).dims()[1];
    const int64_t row = first / dims()[1];
    input(0).collectReads(row * depth, (ceilDiv(first + count, dims()[1]) - row) * depth, ranges);
    if (!right_.holds(0)) input(1).collectReads(0, input(1).count(), ranges);
  }

 private:
  mutable Resident right_;
};

class Unpacked final : public Recipe {
 public:
  Unpacked(const ConstantPtr& bytes, int bits, Element element, Ints dims)
      : Recipe(element, std::move(dims), Hash("unpacked").add(bits), {bytes}), bits_(bits), perByte_(8 / bits) {
    if (bytes->count() < ceilDiv(count(), perByte_)) fail(Code::InvalidGraph, "a packed tensor has too few bytes");
  }

  void read(int64_t first, int64_t count, void* out) const override {
    if (count == 0) return;
    Tiles source(input());
    const auto* bytes = static_cast<const uint8_t*>(source.at(first / perByte_, bytesOf(first, count)));
    const unsigned mask = (1U << bits_) - 1;
    const unsigned sign = element() == Element::I8 ? 1U << (bits_ - 1) : 0;
    auto bit = static_cast<size_t>(first % perByte_ * bits_);
    for (int64_t i = 0; i < count; ++i, bit += bits_) {
      static_cast<uint8_t*>(out)[i] = static_cast<uint8_t>((((bytes[bit / 8] >> (bit % 8)) & mask) ^ sign) - sign);
    }
  }
  void collectReads(int64_t first, int64_t count, std::vector<FileRange>& ranges) const override {
    input().collectReads(first / perByte_, bytesOf(first, count), ranges);
  }

 private:
  int64_t bytesOf(int64_t first, int64_t count) const { return ceilDiv(first + count, perByte_) - first / perByte_; }

  int bits_;
  int64_t perByte_;
};

template <class In, class Out>
Map mapOf(void (*kernel)(const In*, Out*, size_t)) {
  return [kernel](const void* in, void* out, size_t count) {
    kernel(static_cast<const In*>(in), static_cast<Out*>(out), count);
  };
}

Map castMap(Element from, Element to) {
  if (isFloat(to) && from == Element::I8) return mapOf(kernels::int8ToFloat);
  if (isFloat(to) && (from == Element::U8 || from == Element::Bool)) return mapOf(kernels::uint8ToFloat);
  if (isFloat(to) && from == Element::I32) return mapOf(kernels::int32ToFloat);
  if (isFloat(from) && to == Element::I32) return mapOf(kernels::floatToInt32);
  return [from, to](const void* in, void* out, size_t count) {
    Ints wide(count);
    const auto* floats = static_cast<const float*>(in);
    if (!isFloat(from)) {
      widenIntegers(from, in, wide.data(), count);
    } else if (to == Element::Bool) {
      std::transform(floats, floats + count, wide.begin(), [](float value) { return value != 0; });
    } else {
      std::transform(floats, floats + count, wide.begin(), truncateToInteger);
    }
    if (isFloat(to)) {
      std::ranges::copy(wide, static_cast<float*>(out));
    } else {
      narrowIntegers(to, wide.data(), out, count);
    }
  };
}

}  // namespace

ConstantPtr mapped(const ConstantPtr& source, Element element, Hash kind, Map map) {
  return settle(std::make_shared<Mapped>(source, element, kind, std::move(map)));
}

ConstantPtr plainCast(const ConstantPtr& source, Element to) {
  return source->element() == to ? source : mapped(source, to, Hash("cast"), castMap(source->element(), to));
}

ConstantPtr saturatedToInt32(const ConstantPtr& integers) {
  return mapped(integers, Element::I32, Hash("saturated"),
                [from = integers->element()](const void* in, void* out, size_t count) {
                  Ints wide(count);
                  widenIntegers(from, in, wide.data(), count);
                  std::ranges::transform(wide, static_cast<int32_t*>(out), [](int64_t value) {
                    return static_cast<int32_t>(std::clamp<int64_t>(value, INT32_MIN, INT32_MAX));
                  });
                });
}

ConstantPtr unary(kernels::Unary function, const ConstantPtr& source) {
  return mapped(source, Element::F32, Hash("unary").add(static_cast<uint64_t>(function)),
                [function](const void* in, void* out, size_t count) {
                  kernels::unary(function, static_cast<const float*>(in), static_cast<float*>(out), count);
                });
}

ConstantPtr plainBinary(kernels::Binary function, const ConstantPtr& a, const ConstantPtr& b) {
  const bool aIsLonger = a->dims().size() >= b->dims().size();
  Ints dims = (aIsLonger ? a : b)->dims();
  const Ints& shorter = (aIsLonger ? b : a)->dims();
  for (size_t i = 1; i <= shorter.size(); ++i) {
    if (dims[dims.size() - i] == 1) dims[dims.size() - i] = shorter[shorter.size() - i];
  }
  const auto fitted = [&](const ConstantPtr& operand) {
    return operand->count() == 1 ? operand : broadcasted(operand, dims);
  };
  return settle(std::make_shared<Combined>(function, dims, fitted(a), fitted(b)));
}

ConstantPtr matrixProduct(const ConstantPtr& a, const ConstantPtr& b) {
  return settle(std::make_shared<MatrixProduct>(a, b));
}

ConstantPtr fromBfloat16(const ConstantPtr& bits) {
  return mapped(bits, Element::F32, Hash("bfloat16"), mapOf(kernels::bfloat16ToFloat));
}

ConstantPtr fromDoubles(const ConstantPtr& bits) {
  return mapped(bits, Element::F32, Hash("double"), [](const void* in, void* out, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      double value = 0;
      std::memcpy(&value, static_cast<const std::byte*>(in) + i * sizeof value, sizeof value);
      static_cast<float*>(out)[i] = static_cast<float>(value);
    }
  });
}

ConstantPtr roundedToHalf(const ConstantPtr& source) {
  if (source->encoding() != nullptr && source->encoding()->kind == Encoding::Kind::Half) return source;
  return fromHalves(mapped(source, Element::U16, Hash("to half"), mapOf(kernels::floatToHalf)));
}

ConstantPtr unpacked(const ConstantPtr& bytes, int bits, Element element, Ints dims) {
  return settle(std::make_shared<Unpacked>(bytes, bits, element, std::move(dims)));
}

bool isSplat(const Constant& constant, float value) {
  Tiles source(constant);
  Floats converted;
  // The first tile is short, since most constants fail at once.
  for (int64_t first = 0, length = 16; first < constant.count(); first += length, length = kTile) {
    length = std::min(length, constant.count() - first);
    const void* tile = source.at(first, length);
    if (!isFloat(constant.element())) {
      converted.resize(static_cast<size_t>(length));
      castMap(constant.element(), Element::F32)(tile, converted.data(), converted.size());
      tile = converted.data();
    }
    const auto* floats = static_cast<const float*>(tile);
    if (!std::all_of(floats, floats + length, [&](float element) { return element == value; })) return false;
  }
  return true;
}

}  // namespace tomnn::recipe
