#include "mnn/file/write/half_weights.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/cast.hpp"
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

bool fitsHalves(const Constant& weights) {
  constexpr float kLowestPeak = 0x1p-10F;
  constexpr int64_t kWeightsAtOnce = 1 << 16;
  Floats tile;
  float peak = 0;
  for (int64_t first = 0; first < weights.count(); first += kWeightsAtOnce) {
    tile.resize(static_cast<size_t>(std::min(kWeightsAtOnce, weights.count() - first)));
    weights.read(first, std::ssize(tile), tile.data());
    const auto [min, max] = kernels::rangeOf(tile.data(), tile.size());
    if (std::isnan(min)) return false;
    peak = std::max({peak, -min, max});
  }
  return peak >= kLowestPeak && peak <= kernels::kLargestHalf;
}

PayloadPtr roundedToHalves(ConstantPtr weights, LayerLoss& loss) {
  return std::make_shared<HalfPayload>(std::move(weights), loss);
}

}  // namespace tomnn
