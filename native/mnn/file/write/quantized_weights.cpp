#include "mnn/file/write/quantized_weights.hpp"

#include "kernels/cast.hpp"
#include "ops/constants/recipes.hpp"
#include "support/checked.hpp"
#include "support/hash.hpp"

namespace tomnn {
namespace {

// The sizes that follow from a quantisation.
struct CodeFormat : Quantization {
  int64_t groups = 0;

  int lowestCode() const { return -levels() / 2; }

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

// The two dimensions, then the table of values that the codes index. It lists every value, used or not, because only
// then does the runtime choose its packed kernels.
std::vector<uint8_t> headerOf(int64_t count, int64_t groupLength, int bits) {
  const int levels = 1 << bits;
  std::vector<uint8_t> bytes = shapeHeaderOf(count / groupLength, groupLength);
  bytes.push_back(static_cast<uint8_t>(levels));
  for (int code = 0; code < levels; ++code) bytes.push_back(static_cast<uint8_t>(code - levels / 2));
  return bytes;
}

Ints packedDims(const Constant& source, int bits, int64_t headerBytes) {
  if (headerBytes > 0) return {headerBytes + ceilDiv(source.count() * bits, 8)};
  return {source.dims()[0], source.count() / source.dims()[0] * bits / 8};
}

class Grids final : public Constant {
 public:
  Grids(CodedPtr weights, bool withOrigins, bool asHalves)
      : Constant(asHalves ? Element::U16 : Element::F32, {weights->groups(), withOrigins ? 2 : 1}),
        weights_(std::move(weights)) {}

  void read(int64_t first, int64_t count, void* out) const override {
    const int64_t width = dims()[1];
    const int64_t groups = ceilDiv(first + count, width) - first / width;
    Floats pairs(static_cast<size_t>(2 * groups));
    weights_->readGrids(first / width, groups, pairs.data());
    for (int64_t i = 0; i < count; ++i) pairs[i] = pairs[width == 2 ? first % 2 + i : 2 * i + 1];
    if (!isFloat(element())) return kernels::floatToHalf(pairs.data(), static_cast<uint16_t*>(out), count);
    std::copy_n(pairs.data(), count, static_cast<float*>(out));
  }
  uint64_t identity() const override {
    return Hash("grids").add(weights_->identity()).add(byteSize()).add(dims()).value();
  }

 private:
  CodedPtr weights_;
};

// Its elements are the groups, of which several may repeat one of the encoding's entries.
class KeptScales final : public Payload {
 public:
  KeptScales(const CodeFormat& format, const Constant& weights)
      : Payload({static_cast<uint64_t>(format.groups) * (format.asymmetric ? 8 : 4) / (format.halfScales ? 2 : 1),
                 Hash("scales").add(weights.identity()).add(format.groupLength).add(format.halfScales).value(),
                 format.groups}),
        encoding_(*weights.encoding()),
        repeats_(format.groups / encoding_.scales->count()),
        lowestCode_(static_cast<float>(format.lowestCode())),
        halves_(format.halfScales) {}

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
    if (!halves_) return std::as_bytes(out);
    const auto halves = buffers.source.take<uint16_t>(std::ssize(out));
    kernels::floatToHalf(out.data(), halves.data(), out.size());
    return std::as_bytes(halves);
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
  bool halves_;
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

PackedCodes::PackedCodes(CodedPtr coded, const ConstantPtr& source, int bits, std::vector<uint8_t> header)
    : Constant(Element::U8, packedDims(*source, bits, std::ssize(header))),
      weights(std::move(coded)),
      source_(source),
      bits_(bits),
      header_(std::move(header)) {}

PackedCodes::PackedCodes(const CodedPtr& coded, bool withHeader)
    : PackedCodes(
          coded, coded, coded->how.bits,
          withHeader ? headerOf(coded->count(), coded->how.groupLength, coded->how.bits) : std::vector<uint8_t>()) {}

PackedCodes::PackedCodes(const Encoding& encoding, int64_t groupLength)
    : PackedCodes(nullptr, encoding.codes, encoding.bits,
                  headerOf(encoding.codes->count(), groupLength, encoding.bits)) {}

Tile PackedCodes::codesFor(int64_t first, int64_t count) const {
  const int64_t start = std::max<int64_t>(first - headerBytes(), 0) / bits_ * 8;
  const int64_t end = ceilDiv(std::max<int64_t>(first + count - headerBytes(), 0), bits_) * 8;
  return {start, std::min(end, source_->count()) - start};
}

void PackedCodes::read(int64_t first, int64_t count, void* out) const {
  const int64_t ofHeader = std::clamp<int64_t>(headerBytes() - first, 0, count);
  if (ofHeader > 0) std::copy_n(header_.data() + first, ofHeader, static_cast<uint8_t*>(out));
  if (ofHeader == count) return;
  const Tile run = codesFor(first, count);
  Tensor tile(Element::U8, {run.count});
  const std::span<uint8_t> codes = tile.elements<uint8_t>();
  if (weights) {
    weights->readCodes(run.first, run.count, codes.data());
  } else {
    source_->read(run.first, run.count, codes.data());
    const int half = 1 << (bits_ - 1);
    for (uint8_t& code : codes) code = static_cast<uint8_t>(code + half);
  }
  if (bits_ < 8) kernels::packCodes(codes.data(), codes.data(), codes.size(), bits_);
  std::copy_n(codes.data() + (first + ofHeader - headerBytes()) % bits_, count - ofHeader,
              static_cast<uint8_t*>(out) + ofHeader);
}

void PackedCodes::collectReads(int64_t first, int64_t count, std::vector<FileRange>& ranges) const {
  if (const Tile run = codesFor(first, count); run.count > 0) source_->collectReads(run.first, run.count, ranges);
}

uint64_t PackedCodes::identity() const {
  return Hash("packed").add(source_->identity()).add(std::as_bytes(std::span(header_))).value();
}

ConstantPtr gridsOf(const CodedPtr& weights) {
  const ConstantPtr grids = std::make_shared<Grids>(weights, true, false);
  return weights->how.halfScales ? recipe::fromHalves(std::make_shared<Grids>(weights, true, true)) : grids;
}

Record quantized(const CodedPtr& weights) {
  const CodeFormat format{weights->how, weights->groups()};
  const auto scales = std::make_shared<Grids>(weights, format.asymmetric, format.halfScales);
  return format.tableWith(bytesOf(std::make_shared<PackedCodes>(weights, true)), bytesOf(scales));
}

Record keptQuantized(const ConstantPtr& weights, int bits, int64_t groupLength, bool halfScales) {
  Encoding encoding = *weights->encoding();
  encoding.bits = bits;
  const CodeFormat format{{encoding.bits, groupLength, encoding.zeros != nullptr, halfScales},
                          weights->count() / groupLength};
  return format.tableWith(bytesOf(std::make_shared<PackedCodes>(encoding, groupLength)),
                          std::make_shared<KeptScales>(format, *weights));
}

}  // namespace tomnn
