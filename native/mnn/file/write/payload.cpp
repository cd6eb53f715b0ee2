#include "mnn/file/write/payload.hpp"

#include <limits>

#include "support/hash.hpp"

namespace tomnn {
namespace {

class CopiedPayload final : public Payload {
 public:
  CopiedPayload(ConstantPtr constant, Content content)
      : Payload({content, static_cast<uint64_t>(constant->byteSize()), constant->identity(), constant->count()}),
        constant_(std::move(constant)) {}

  std::span<const std::byte> make(Tile tile, TileBuffers& buffers) override {
    const auto size = static_cast<int64_t>(sizeOf(constant_->element()));
    if (const std::byte* resident = constant_->resident()) {
      return {resident + tile.first * size, static_cast<size_t>(tile.count * size)};
    }
    const auto bytes = buffers.source.take<std::byte>(tile.count * size);
    constant_->read(tile.first, tile.count, bytes.data());
    return bytes;
  }
  void collectReads(Tile tile, std::vector<FileRange>& ranges) const override {
    constant_->collectReads(tile.first, tile.count, ranges);
  }

 private:
  ConstantPtr constant_;
};

class Int32Payload final : public Payload {
 public:
  explicit Int32Payload(ConstantPtr constant)
      : Payload({Content::Int32s, static_cast<uint64_t>(constant->count()) * sizeof(int32_t),
                 Hash("int32").add(constant->identity()).value(), constant->count(), kTileElements / 2}),
        constant_(std::move(constant)) {}

  std::span<const std::byte> make(Tile tile, TileBuffers& buffers) override {
    using Limits = std::numeric_limits<int32_t>;
    const Element element = constant_->element();
    const auto stored = buffers.source.take<std::byte>(tile.count * static_cast<int64_t>(sizeOf(element)));
    const auto wide = buffers.codes.take<int64_t>(tile.count);
    const auto narrow = buffers.output.take<int32_t>(tile.count);
    constant_->read(tile.first, tile.count, stored.data());
    widenIntegers(element, stored.data(), wide.data(), wide.size());
    std::ranges::transform(wide, narrow.begin(), [&](int64_t value) {
      if (value < 0 && element == Element::U64) return Limits::max();
      return static_cast<int32_t>(std::clamp<int64_t>(value, Limits::min(), Limits::max()));
    });
    return std::as_bytes(narrow);
  }
  void collectReads(Tile tile, std::vector<FileRange>& ranges) const override {
    constant_->collectReads(tile.first, tile.count, ranges);
  }

 private:
  ConstantPtr constant_;
};

}  // namespace

PayloadPtr elementsOf(ConstantPtr constant) {
  switch (constant->element()) {
    case Element::F32: return std::make_shared<CopiedPayload>(std::move(constant), Payload::Content::Floats);
    case Element::I32: return std::make_shared<CopiedPayload>(std::move(constant), Payload::Content::Int32s);
    case Element::I8:
    case Element::U8: return bytesOf(std::move(constant));
    default: return std::make_shared<Int32Payload>(std::move(constant));
  }
}

PayloadPtr bytesOf(ConstantPtr constant) {
  return std::make_shared<CopiedPayload>(std::move(constant), Payload::Content::Bytes);
}

}  // namespace tomnn
