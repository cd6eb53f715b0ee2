#include "mnn/file/write/payload.hpp"

namespace tomnn {
namespace {

class CopiedPayload final : public Payload {
 public:
  explicit CopiedPayload(ConstantPtr constant)
      : Payload({static_cast<uint64_t>(constant->byteSize()), constant->identity(), constant->count()}),
        constant_(std::move(constant)) {}

  std::span<const std::byte> make(Tile tile, TileBuffers& buffers) override {
    const auto size = static_cast<int64_t>(sizeOf(constant_->element()));
    if (const std::byte* resident = constant_->resident()) {
      return {resident + tile.first * size, static_cast<size_t>(tile.count * size)};
    }
    const auto bytes = buffers.source.take<std::byte>(tile.count * size);
    if (tile.count > 0) constant_->read(tile.first, tile.count, bytes.data());
    return bytes;
  }
  void collectReads(Tile tile, std::vector<FileRange>& ranges) const override {
    constant_->collectReads(tile.first, tile.count, ranges);
  }

 private:
  ConstantPtr constant_;
};

}  // namespace

PayloadPtr bytesOf(ConstantPtr constant) { return std::make_shared<CopiedPayload>(std::move(constant)); }

PayloadPtr payloadOf(const Record& table, const char* field) {
  const RecordValue& vector = *table.find(table.field(field));
  const auto* numbers = std::get_if<ConstantPtr>(&vector);
  return numbers != nullptr ? bytesOf(*numbers) : std::get<PayloadPtr>(vector);
}

}  // namespace tomnn
