#include "mnn/file/write/centred_offsets.hpp"

#include <cstring>

#include "kernels/cast.hpp"
#include "mnn/file/write/payload.hpp"

namespace tomnn {
namespace {

// It keeps the identity of the pairs that it is made from, so that a tied table and its head still share them.
class CentredOffsets final : public Payload {
 public:
  CentredOffsets(PayloadPtr pairs, float middleCode, bool areHalves)
      : Payload(*pairs), pairs_(std::move(pairs)), middleCode_(middleCode), areHalves_(areHalves) {}

  std::span<const std::byte> make(Tile tile, TileBuffers& buffers) override {
    const std::span<const std::byte> given = pairs_->make(tile, buffers);
    Floats values(given.size() / (areHalves_ ? 2 : 4));
    if (areHalves_) {
      kernels::halfToFloat(reinterpret_cast<const uint16_t*>(given.data()), values.data(), values.size());
    } else {
      std::memcpy(values.data(), given.data(), given.size());
    }
    for (size_t at = 0; at < values.size(); at += 2) values[at] += middleCode_ * values[at + 1];
    const auto out = buffers.output.take<std::byte>(std::ssize(given));
    if (areHalves_) {
      kernels::floatToHalf(values.data(), reinterpret_cast<uint16_t*>(out.data()), values.size());
    } else {
      std::memcpy(out.data(), values.data(), out.size());
    }
    return out;
  }
  void collectReads(Tile tile, std::vector<FileRange>& ranges) const override { pairs_->collectReads(tile, ranges); }

 private:
  PayloadPtr pairs_;
  float middleCode_;
  bool areHalves_;
};

}  // namespace

void centreOffsets(Record& codes) {
  if (codes.integer("readType") == 0) return;
  const char* field = scalesFieldOf(codes);
  codes.set(field, std::make_shared<CentredOffsets>(payloadOf(codes, field), static_cast<float>(-codes.integer("aMin")),
                                                    codes.member("scaleStorage") == "FP16"));
  codes.set("aMin", int64_t{1});
}

}  // namespace tomnn
