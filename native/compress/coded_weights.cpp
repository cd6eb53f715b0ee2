#include "compress/coded_weights.hpp"

#include <algorithm>
#include <bit>

#include "ops/constants/recipes.hpp"
#include "support/checked.hpp"
#include "support/hash.hpp"

namespace tomnn {
namespace {

// The whole groups around a run of weights.
struct Groups {
  Groups(int64_t firstWeight, int64_t weights, int64_t length)
      : first(firstWeight / length),
        count(ceilDiv(firstWeight + weights, length) - first),
        skipped(firstWeight % length) {}

  int64_t first;
  int64_t count;
  int64_t skipped;
};

Hash hashOf(const Quantization& how) {
  return Hash("coded")
      .add(Ints{how.bits, how.groupLength, how.asymmetric, how.halfScales, how.refined})
      .add(std::bit_cast<uint32_t>(how.leastStep));
}

}  // namespace

int64_t storedBytesOf(const Constant& weights) {
  const Encoding* encoding = weights.encoding();
  return weights.byteSize() / (encoding != nullptr && encoding->kind == Encoding::Kind::Half ? 2 : 1);
}

CodedWeights::CodedWeights(ConstantPtr source, const Quantization& quantization, std::string name)
    : Constant(Element::F32, source->dims()),
      how(quantization),
      sourceBytes(storedBytesOf(*source)),
      loss(std::make_shared<LayerLoss>(LayerLoss{std::move(name)})),
      source_(std::move(source)),
      identity_(hashOf(how).add(source_->identity()).value()) {}

CodedWeights::CodedWeights(const ConstantPtr& source, const Quantization& quantization, LayerLoss found,
                           std::vector<uint8_t> codes, Floats grids)
    : Constant(Element::F32, source->dims()),
      how(quantization),
      sourceBytes(storedBytesOf(*source)),
      loss(std::make_shared<LayerLoss>(std::move(found))),
      codes_(std::move(codes)),
      grids_(std::move(grids)),
      identity_(hashOf(how).add(std::as_bytes(std::span(codes_))).add(std::as_bytes(std::span(grids_))).value()) {}

CodedPtr CodedWeights::reshaped(Ints dims) const {
  return std::make_shared<CodedWeights>(recipe::reshaped(source_, std::move(dims)), how, loss->name);
}

CodedPtr CodedWeights::held() const {
  std::vector<uint8_t> codes(static_cast<size_t>(count()));
  Floats grids(static_cast<size_t>(2 * groups()));
  find(0, groups(), codes.data(), grids.data());
  return std::make_shared<CodedWeights>(source_, how, *loss, std::move(codes), std::move(grids));
}

void CodedWeights::find(int64_t firstGroup, int64_t count, uint8_t* codes, float* grids) const {
  constexpr int64_t kWeightsAtOnce = 1 << 17;
  const int64_t length = how.groupLength;
  if (!source_) {
    std::copy_n(codes_.data() + firstGroup * length, count * length, codes);
    std::copy_n(grids_.data() + 2 * firstGroup, 2 * count, grids);
    return;
  }
  const int64_t atOnce = std::clamp<int64_t>(kWeightsAtOnce / length, 1, std::max<int64_t>(count, 1));
  Tensor tile(Element::F32, {atOnce, length});
  LayerLoss repeated{loss->name};
  for (int64_t i = 0; i < count; ++i) {
    const int64_t group = firstGroup + i;
    if (i % atOnce == 0) source_->read(group * length, std::min(atOnce, count - i) * length, tile.data());
    const bool isNew = group == countedGroups_;
    const kernels::Grid grid = codeGroup(tile.elements<float>().subspan(i % atOnce * length, length),
                                         codes + i * length, how, isNew ? *loss : repeated);
    countedGroups_ += isNew ? 1 : 0;
    grids[2 * i] = grid.origin;
    grids[2 * i + 1] = grid.step;
  }
}

void CodedWeights::readCodes(int64_t first, int64_t count, uint8_t* out) const {
  const Groups run(first, count, how.groupLength);
  Tensor codes(Element::U8, {run.count, how.groupLength});
  Floats grids(static_cast<size_t>(2 * run.count));
  find(run.first, run.count, codes.elements<uint8_t>().data(), grids.data());
  std::copy_n(codes.elements<uint8_t>().data() + run.skipped, count, out);
  const int64_t known = std::ssize(grids_) - 2 * run.first;
  if (known < 0 || known >= std::ssize(grids)) return;
  grids_.reserve(static_cast<size_t>(2 * groups()));
  grids_.insert(grids_.end(), grids.begin() + known, grids.end());
}

void CodedWeights::readGrids(int64_t firstGroup, int64_t count, float* out) const {
  constexpr int64_t kCodesAtOnce = 1 << 20;
  if (2 * (firstGroup + count) <= std::ssize(grids_)) {
    std::copy_n(grids_.data() + 2 * firstGroup, 2 * count, out);
    if (source_ && firstGroup + count == groups()) grids_ = Floats();
    return;
  }
  const int64_t atOnce = std::max<int64_t>(kCodesAtOnce / how.groupLength, 1);
  Tensor codes(Element::U8, {std::min(atOnce, count), how.groupLength});
  for (int64_t done = 0; done < count; done += atOnce)
    find(firstGroup + done, std::min(atOnce, count - done), codes.elements<uint8_t>().data(), out + 2 * done);
}

void CodedWeights::read(int64_t first, int64_t count, void* out) const {
  const Groups run(first, count, how.groupLength);
  Tensor whole(Element::U8, {run.count, how.groupLength});
  Floats grids(static_cast<size_t>(2 * run.count));
  const std::span<uint8_t> codes = whole.elements<uint8_t>();
  find(run.first, run.count, codes.data(), grids.data());
  auto* weights = static_cast<float*>(out);
  for (int64_t at = run.skipped, group = 0; group < run.count; ++group) {
    const int64_t end = std::min((group + 1) * how.groupLength, run.skipped + count);
    for (; at < end; ++at) *weights++ = grids[2 * group] + static_cast<float>(codes[at]) * grids[2 * group + 1];
  }
}

void CodedWeights::collectReads(int64_t first, int64_t count, std::vector<FileRange>& ranges) const {
  const Groups run(first, count, how.groupLength);
  if (source_) source_->collectReads(run.first * how.groupLength, run.count * how.groupLength, ranges);
}

}  // namespace tomnn
