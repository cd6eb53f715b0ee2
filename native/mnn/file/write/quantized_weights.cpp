#include "mnn/file/write/quantized_weights.hpp"

#include <array>
#include <cmath>

#include "kernels/cast.hpp"
#include "kernels/quantize.hpp"
#include "support/checked.hpp"
#include "support/diagnostic.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

// The sizes that follow from a quantisation.
struct Format : Quantization {
  int64_t groups = 0;

  int64_t count() const { return groups * groupLength; }
  int levels() const { return 1 << bits; }
  int lowestCode() const { return -levels() / 2; }
  int64_t scaleCount() const { return groups * (asymmetric ? 2 : 1); }
  uint64_t scaleBytes() const { return static_cast<uint64_t>(scaleCount()) * (halfScales ? 2 : 4); }
  uint64_t codeBytes() const { return header().size() + static_cast<uint64_t>(ceilDiv(count() * bits, 8)); }

  uint64_t identity(std::string_view part, const Constant& weights) const {
    const std::array<int64_t, 5> settings{bits, groupLength, asymmetric, halfScales, refined};
    return Hash(part).add(weights.identity()).add(settings).value();
  }

  // The two dimensions, then the table of values that the codes index. It lists every value, used or not, because
  // only then does the runtime choose its packed kernels.
  std::vector<uint8_t> header() const {
    std::vector<uint8_t> bytes = shapeHeaderOf(groups, groupLength);
    bytes.push_back(static_cast<uint8_t>(levels()));
    for (int code = 0; code < levels(); ++code) bytes.push_back(static_cast<uint8_t>(lowestCode() + code));
    return bytes;
  }

  Record tableWith(PayloadPtr codes, PayloadPtr scales) const {
    Record table(net_schema::tableNamed("IDSTQuan"));
    table.set("type", kCodesType);
    table.set("quantScale", 1.0f);
    table.set("aMaxOrBits", int64_t{bits});
    table.set("aMin", int64_t{asymmetric ? lowestCode() : 0});
    table.set("readType", asymmetric ? groups : 0);
    table.set("shapeInt32", int64_t{needsWideShape(groups, groupLength)});
    table.setMember("scaleStorage", halfScales ? "FP16" : "FP32");
    table.set("buffer", std::move(codes));
    table.set(scalesFieldOf(table), std::move(scales));
    return table;
  }
};

// The header and the stream of bits. A tile is whole groups.
class CodePayload : public Payload {
 public:
  CodePayload(const Format& format, const Constant& weights, ConstantPtr source)
      : Payload({format.codeBytes(), format.identity("codes", weights), format.count(),
                 std::max<int64_t>(kTileElements / format.groupLength, 1) * format.groupLength}),
        format_(format),
        source_(std::move(source)) {}

  std::span<const std::byte> make(Tile tile, TileBuffers& buffers) final {
    const auto codes = buffers.codes.take<uint8_t>(std::ssize(leftOver_) + tile.count);
    std::ranges::copy(leftOver_, codes.begin());
    findCodes(tile, codes.subspan(leftOver_.size()), buffers.source);
    const size_t ready = endsWith(tile) ? codes.size() : codes.size() / 8 * 8;
    leftOver_.assign(codes.data() + ready, codes.data() + codes.size());

    const std::vector<uint8_t> header = tile.first == 0 ? format_.header() : std::vector<uint8_t>();
    const auto out =
        buffers.output.take<uint8_t>(std::ssize(header) + ceilDiv(static_cast<int64_t>(ready) * format_.bits, 8));
    std::ranges::copy(header, out.begin());
    kernels::packCodes(codes.data(), out.data() + header.size(), ready, format_.bits);
    return std::as_bytes(out);
  }
  void collectReads(Tile tile, std::vector<FileRange>& ranges) const final {
    source_->collectReads(tile.first, tile.count, ranges);
  }

 protected:
  // Codes count from 0 here.
  virtual void findCodes(Tile tile, std::span<uint8_t> codes, TileBuffer& buffer) = 0;

  Format format_;
  ConstantPtr source_;

 private:
  std::vector<uint8_t> leftOver_;  // Fewer than eight codes, which may not fill a whole number of bytes.
};

// Holds one layer's scales from when its codes are written until it is itself.
class FoundScales final : public Payload {
 public:
  FoundScales(const Format& format, const Constant& weights)
      : Payload({format.scaleBytes(), format.identity("scales", weights), format.scaleCount()}),
        halves_(format.halfScales) {}

  std::span<const std::byte> make(Tile tile, TileBuffers& buffers) override {
    if (std::ssize(values) < tile.first + tile.count) fail(Code::Internal, "scales were written before their codes");
    const auto floats = buffers.source.take<float>(tile.count);
    std::copy_n(values.data() + tile.first, floats.size(), floats.begin());
    if (endsWith(tile)) values = Floats();
    if (!halves_) return std::as_bytes(floats);
    const auto halves = buffers.output.take<uint16_t>(tile.count);
    kernels::floatToHalf(floats.data(), halves.data(), halves.size());
    return std::as_bytes(halves);
  }

  Floats values;

 private:
  bool halves_;
};

class FoundCodes final : public CodePayload {
 public:
  FoundCodes(const Format& format, const ConstantPtr& weights, std::shared_ptr<FoundScales> scales, LayerLoss& loss)
      : CodePayload(format, *weights, weights), scales_(std::move(scales)), loss_(loss) {}

 private:
  void findCodes(Tile tile, std::span<uint8_t> codes, TileBuffer& buffer) override {
    const auto weights = buffer.take<float>(tile.count);
    source_->read(tile.first, tile.count, weights.data());
    if (tile.first == 0) loss_.restart();
    scales_->values.reserve(static_cast<size_t>(format_.scaleCount()));
    const auto length = static_cast<size_t>(format_.groupLength);
    for (size_t at = 0; at < weights.size(); at += length) {
      const kernels::Grid grid = gridFor(weights.subspan(at, length));
      kernels::quantize(&weights[at], &codes[at], length, grid, loss_.squares);
      if (format_.asymmetric) scales_->values.push_back(grid.origin);
      scales_->values.push_back(grid.step);
    }
  }

  kernels::Grid gridFor(std::span<const float> group) {
    const auto [min, max] = kernels::rangeOf(group.data(), group.size());
    if (std::isnan(min)) {
      fail(Code::ValueOutOfRange, cat("the weights of '", loss_.name, "' hold NaN or infinity, which has no code"),
           "Convert without weightQuantBits.");
    }
    const auto lastCode = static_cast<uint8_t>(format_.levels() - 1);
    if (!format_.asymmetric) {
      const float step = storedStep(std::max(-min, max) / static_cast<float>(-format_.lowestCode() - 1));
      return {static_cast<float>(format_.lowestCode()) * step, step, 1, lastCode};
    }
    kernels::Grid grid{min, storedStep(static_cast<float>((double{max} - min) / lastCode)), 0, lastCode};
    if (format_.refined) grid.origin = kernels::refineOrigin(group.data(), group.size(), grid);
    grid.origin = stored(grid.origin);
    return grid;
  }

  // Codes are chosen for the scales as the runtime will read them.
  float stored(float value) {
    if (!format_.halfScales) return value;
    if (std::abs(value) > kernels::kLargestHalf) {
      ++loss_.clampedScales;
      return std::copysign(kernels::kLargestHalf, value);
    }
    uint16_t half = 0;
    kernels::floatToHalf(&value, &half, 1);
    kernels::halfToFloat(&half, &value, 1);
    return value;
  }

  // Small halves are far apart, and a step rounded down to one would cut off the group's largest weights.
  float storedStep(float step) {
    constexpr float kSmallestHalf = 0x1p-24f;
    const bool isCoarse = format_.halfScales && step < kernels::kSmallestNormalHalf;
    return isCoarse ? std::ceil(step / kSmallestHalf) * kSmallestHalf : stored(step);
  }

  std::shared_ptr<FoundScales> scales_;
  LayerLoss& loss_;
};

class KeptCodes final : public CodePayload {
 public:
  KeptCodes(const Format& format, const Constant& weights) : CodePayload(format, weights, weights.encoding()->codes) {}

 private:
  void findCodes(Tile tile, std::span<uint8_t> codes, TileBuffer& /*buffer*/) override {
    source_->read(tile.first, tile.count, codes.data());
    const int lowest = format_.lowestCode();
    for (uint8_t& code : codes) code = static_cast<uint8_t>(code - lowest);
  }
};

// Its elements are the groups, of which several may repeat one of the encoding's entries.
class KeptScales final : public Payload {
 public:
  KeptScales(const Format& format, const Constant& weights)
      : Payload({format.scaleBytes(), format.identity("scales", weights), format.groups}),
        encoding_(*weights.encoding()),
        repeats_(format.groups / encoding_.scales->count()),
        lowestCode_(static_cast<float>(format.lowestCode())) {}

  std::span<const std::byte> make(Tile tile, TileBuffers& buffers) override {
    const Tile entries = entriesOf(tile);
    const auto scales = buffers.source.take<float>(entries.count);
    const auto zeros = buffers.codes.take<float>(entries.count);
    encoding_.scales->read(entries.first, entries.count, scales.data());
    if (encoding_.zeros) encoding_.zeros->read(entries.first, entries.count, zeros.data());
    const auto out = buffers.output.take<float>(tile.count * (encoding_.zeros ? 2 : 1));
    auto next = out.begin();
    for (int64_t group = tile.first; group < tile.first + tile.count; ++group) {
      const auto entry = static_cast<size_t>(group / repeats_ - entries.first);
      if (encoding_.zeros) *next++ = (lowestCode_ - zeros[entry]) * scales[entry];
      *next++ = scales[entry];
    }
    return std::as_bytes(out);
  }
  void collectReads(Tile tile, std::vector<FileRange>& ranges) const override {
    const Tile entries = entriesOf(tile);
    encoding_.scales->collectReads(entries.first, entries.count, ranges);
    if (encoding_.zeros) encoding_.zeros->collectReads(entries.first, entries.count, ranges);
  }

 private:
  Tile entriesOf(Tile groups) const {
    const int64_t first = groups.first / repeats_;
    return {first, ceilDiv(groups.first + groups.count, repeats_) - first};
  }

  Encoding encoding_;
  int64_t repeats_;
  float lowestCode_;
};

}  // namespace

std::vector<uint8_t> shapeHeaderOf(int64_t groups, int64_t groupLength) {
  std::vector<uint8_t> bytes{2};
  const int width = needsWideShape(groups, groupLength) ? 32 : 16;
  for (const int64_t dim : {groups, groupLength}) {
    for (int shift = 0; shift < width; shift += 8) bytes.push_back(static_cast<uint8_t>(dim >> shift));
  }
  return bytes;
}

Record quantized(const ConstantPtr& weights, const Quantization& how, LayerLoss& loss) {
  const Format format{how, weights->count() / how.groupLength};
  auto scales = std::make_shared<FoundScales>(format, *weights);
  return format.tableWith(std::make_shared<FoundCodes>(format, weights, scales, loss), scales);
}

Record keptQuantized(const ConstantPtr& weights, int64_t groupLength) {
  const Encoding& encoding = *weights->encoding();
  const Format format{{encoding.bits, groupLength, encoding.zeros != nullptr}, weights->count() / groupLength};
  return format.tableWith(std::make_shared<KeptCodes>(format, *weights),
                          std::make_shared<KeptScales>(format, *weights));
}

}  // namespace tomnn
