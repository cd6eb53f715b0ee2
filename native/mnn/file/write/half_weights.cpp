#include "mnn/file/write/half_weights.hpp"

#include "kernels/quantize.hpp"
#include "support/hash.hpp"

namespace tomnn {
namespace {

class HalfPayload final : public Payload {
 public:
  HalfPayload(ConstantPtr weights, LayerLoss& loss)
      : Payload({static_cast<uint64_t>(weights->count()) * sizeof(uint16_t),
                 Hash("half").add(weights->identity()).value(), weights->count()}),
        weights_(std::move(weights)),
        loss_(loss) {}

  std::span<const std::byte> make(Tile tile, TileBuffers& buffers) override {
    const auto floats = buffers.source.take<float>(tile.count);
    const auto halves = buffers.output.take<uint16_t>(tile.count);
    weights_->read(tile.first, tile.count, floats.data());
    if (tile.first == 0) loss_.restart();
    loss_.clampedWeights += kernels::compressToHalf(floats.data(), halves.data(), floats.size(), loss_.squares);
    return std::as_bytes(halves);
  }
  void collectReads(Tile tile, std::vector<FileRange>& ranges) const override {
    weights_->collectReads(tile.first, tile.count, ranges);
  }

 private:
  ConstantPtr weights_;
  LayerLoss& loss_;
};

}  // namespace

PayloadPtr roundedToHalves(ConstantPtr weights, LayerLoss& loss) {
  return std::make_shared<HalfPayload>(std::move(weights), loss);
}

}  // namespace tomnn
