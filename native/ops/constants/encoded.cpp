// Constants stored in fewer bits, and how each recipe carries that through.
#include <algorithm>
#include <numeric>
#include <optional>

#include "kernels/cast.hpp"
#include "ops/constants/recipe.hpp"
#include "ops/constants/recipes.hpp"
#include "support/checked.hpp"

namespace tomnn::recipe {
namespace {

using Kind = Encoding::Kind;

class Encoded final : public Constant {
 public:
  Encoded(Encoding encoding, ConstantPtr decoded)
      : Constant(Element::F32, encoding.codes->dims()), encoding_(std::move(encoding)), decoded_(std::move(decoded)) {}

  void read(int64_t first, int64_t count, void* out) const override { decoded_->read(first, count, out); }
  void collectReads(int64_t first, int64_t count, std::vector<FileRange>& ranges) const override {
    decoded_->collectReads(first, count, ranges);
  }
  uint64_t identity() const override {
    return Hash("encoded").add(decoded_->identity()).add(encoding_.codes->identity()).value();
  }
  const Encoding* encoding() const override { return &encoding_; }
  const std::byte* resident() const override { return decoded_->resident(); }
  int cost() const override { return decoded_->cost(); }
  const ConstantPtr& decoded() const { return decoded_; }

 private:
  Encoding encoding_;
  ConstantPtr decoded_;
};

bool is(const ConstantPtr& constant, Kind kind) {
  return constant->encoding() != nullptr && constant->encoding()->kind == kind;
}

using Move = std::function<ConstantPtr(const ConstantPtr&)>;

// Moves the codes with one function, and the scales and zeros with the other.
ConstantPtr moved(const ConstantPtr& source, const Move& moveCodes, const Move& moveScales) {
  const Encoding* encoding = source->encoding();
  if (encoding == nullptr) return moveCodes(source);
  if (encoding->kind == Kind::Half) return fromHalves(moveCodes(encoding->codes));
  return dequantized(moveCodes(encoding->codes), moveScales(encoding->scales),
                     encoding->zeros ? moveScales(encoding->zeros) : nullptr, encoding->bits);
}

// The shape of the scales once the codes are reshaped; empty when the blocks do not survive that.
std::optional<Ints> reshapedBlocks(const Ints& from, const Ints& blocks, const Ints& to) {
  struct Factor {
    int64_t extent;
    bool varies;
  };
  std::vector<Factor> factors;
  const auto append = [&](int64_t extent, bool varies) {
    if (extent == 1) return;
    if (factors.empty() || factors.back().varies != varies) factors.push_back({1, varies});
    factors.back().extent *= extent;
  };
  for (size_t axis = 0; axis < from.size(); ++axis) {
    append(blocks[axis], true);
    append(from[axis] / blocks[axis], false);
  }
  Ints result;
  size_t next = 0;
  for (int64_t left : to) {
    result.push_back(1);
    for (const bool varies : {true, false}) {
      if (left == 1 || next == factors.size() || factors[next].varies != varies) continue;
      Factor& factor = factors[next];
      const int64_t taken = std::min(left, factor.extent);
      if (left % taken != 0 || factor.extent % taken != 0) return std::nullopt;
      if (varies) result.back() = taken;
      left /= taken;
      factor.extent /= taken;
      if (factor.extent == 1) ++next;
    }
    if (left != 1) return std::nullopt;
  }
  return result;
}

ConstantPtr zerosOf(const Encoding& encoding) {
  return encoding.zeros ? encoding.zeros : filled(encoding.scales->dims(), 0);
}

ConstantPtr concatenatedQuantized(const Constants& parts, int64_t axis) {
  Ints block(parts[0]->dims().size(), 0);
  int bits = 0;
  for (const ConstantPtr& part : parts) {
    bits = std::max(bits, part->encoding()->bits);
    for (size_t i = 0; i < block.size(); ++i) {
      block[i] = std::gcd(block[i], part->dims()[i] / part->encoding()->scales->dims()[i]);
    }
  }
  Constants codes;
  Constants scales;
  Constants zeros;
  for (const ConstantPtr& part : parts) {
    Ints blocks = part->dims();
    for (size_t i = 0; i < block.size(); ++i) blocks[i] /= block[i];
    codes.push_back(part->encoding()->codes);
    scales.push_back(spread(part->encoding()->scales, blocks));
    zeros.push_back(spread(zerosOf(*part->encoding()), blocks));
  }
  return dequantized(plainConcatenated(codes, axis), plainConcatenated(scales, axis), plainConcatenated(zeros, axis),
                     bits);
}

// A product with a factor that is the same within each block, or along whole axes, only changes the scales.
ConstantPtr rescaled(kernels::Binary function, const ConstantPtr& weights, const ConstantPtr& factor) {
  const Ints& dims = weights->dims();
  if (!is(weights, Kind::Quantized) || factor->dims().size() > dims.size()) return nullptr;
  const Encoding& encoding = *weights->encoding();
  Ints blocks = encoding.scales->dims();
  const size_t added = dims.size() - factor->dims().size();
  for (size_t axis = added; axis < dims.size(); ++axis) {
    const int64_t extent = factor->dims()[axis - added];
    if (extent == 1) continue;
    if (extent != dims[axis]) return nullptr;
    blocks[axis] = extent;
  }
  if (product(blocks) * 4 > weights->count()) return nullptr;
  return dequantized(encoding.codes, plainBinary(function, spread(encoding.scales, blocks), factor),
                     encoding.zeros ? spread(encoding.zeros, blocks) : nullptr, encoding.bits);
}

}  // namespace

ConstantPtr fromHalves(const ConstantPtr& bits) {
  ConstantPtr floats = mapped(bits, Element::F32, Hash("half"), [](const void* in, void* out, size_t count) {
    kernels::halfToFloat(static_cast<const uint16_t*>(in), static_cast<float*>(out), count);
  });
  return std::make_shared<Encoded>(Encoding{.kind = Kind::Half, .codes = bits}, std::move(floats));
}

ConstantPtr dequantized(const ConstantPtr& codes, const ConstantPtr& scales, const ConstantPtr& zeros, int bits) {
  const Ints& dims = codes->dims();
  if (codes->count() == 0) return std::make_shared<Tensor>(Element::F32, dims);
  const Ints blocks = scales->count() == 1 ? Ints(dims.size(), 1) : scales->dims();
  Encoding encoding{Kind::Quantized, codes, bits, plainReshaped(scales, blocks),
                    zeros ? plainReshaped(zeros, blocks) : nullptr};
  if (codes->element() == Element::U8) {
    const int shift = 1 << (bits - 1);
    encoding.codes =
        mapped(codes, Element::I8, Hash("centred").add(shift), [shift](const void* in, void* out, size_t count) {
          std::transform(static_cast<const uint8_t*>(in), static_cast<const uint8_t*>(in) + count,
                         static_cast<int8_t*>(out),
                         [shift](uint8_t code) { return static_cast<int8_t>(code - shift); });
        });
    encoding.zeros = plainBinary(kernels::Binary::Sub, zerosOf(encoding), filled({}, static_cast<float>(shift)));
  }
  if (encoding.zeros && isSplat(*encoding.zeros, 0)) encoding.zeros = nullptr;
  const auto fitted = [&](const ConstantPtr& entries) {
    return entries->count() == 1 ? entries : spread(entries, dims);
  };
  ConstantPtr floats = plainCast(encoding.codes, Element::F32);
  if (encoding.zeros) floats = plainBinary(kernels::Binary::Sub, floats, fitted(encoding.zeros));
  floats = plainBinary(kernels::Binary::Mul, floats, fitted(encoding.scales));
  return std::make_shared<Encoded>(std::move(encoding), std::move(floats));
}

ConstantPtr decoded(const ConstantPtr& source) {
  const auto* encoded = dynamic_cast<const Encoded*>(source.get());
  return encoded != nullptr ? encoded->decoded() : source;
}

ConstantPtr reshaped(const ConstantPtr& source, Ints dims) {
  if (dims == source->dims()) return source;
  std::optional<Ints> blocks;
  if (is(source, Kind::Quantized)) {
    blocks = reshapedBlocks(source->dims(), source->encoding()->scales->dims(), dims);
    if (!blocks) return plainReshaped(source, std::move(dims));
  }
  return moved(
      source, [&](const ConstantPtr& codes) { return plainReshaped(codes, dims); },
      [&](const ConstantPtr& scales) { return plainReshaped(scales, blocks.value_or(Ints{})); });
}

ConstantPtr transposed(const ConstantPtr& source, const Ints& perm) {
  const Move move = [&](const ConstantPtr& part) { return plainTransposed(part, perm); };
  return moved(source, move, move);
}

ConstantPtr sliced(const ConstantPtr& source, int64_t axis, int64_t start, int64_t count, int64_t step) {
  const Move move = [&](const ConstantPtr& part) { return plainSliced(part, axis, start, count, step); };
  return moved(source, move, [&](const ConstantPtr& scales) {
    Ints blocks = scales->dims();
    if (blocks[axis] == 1) return scales;
    const int64_t block = source->dims()[axis] / blocks[axis];
    if (step == 1 && start % block == 0 && count % block == 0)
      return plainSliced(scales, axis, start / block, count / block, 1);
    blocks[axis] = source->dims()[axis];
    return move(spread(scales, blocks));
  });
}

ConstantPtr concatenated(const Constants& parts, int64_t axis) {
  const auto all = [&](Kind kind) {
    return std::ranges::all_of(parts, [&](const ConstantPtr& part) { return is(part, kind); });
  };
  if (all(Kind::Quantized)) return concatenatedQuantized(parts, axis);
  if (!all(Kind::Half)) return plainConcatenated(parts, axis);
  Constants codes;
  for (const ConstantPtr& part : parts) codes.push_back(part->encoding()->codes);
  return fromHalves(plainConcatenated(codes, axis));
}

ConstantPtr cast(const ConstantPtr& source, Element to) {
  const bool ofBytes = source->element() == Element::I8 || source->element() == Element::U8;
  return ofBytes && isFloat(to) ? dequantized(source, filled({}, 1), nullptr, 8) : plainCast(source, to);
}

ConstantPtr binary(kernels::Binary function, const ConstantPtr& a, const ConstantPtr& b) {
  ConstantPtr result;
  if (function == kernels::Binary::Mul) {
    result = rescaled(function, a, b);
    if (!result) result = rescaled(function, b, a);
  }
  return result ? result : plainBinary(function, a, b);
}

}  // namespace tomnn::recipe
