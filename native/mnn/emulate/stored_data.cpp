#include "mnn/emulate/stored_data.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "kernels/quantize.hpp"
#include "mnn/emulate/op_call.hpp"
#include "mnn/ops/result_tags.hpp"
#include "ops/constants/recipes.hpp"
#include "support/checked.hpp"

namespace tomnn::check {
namespace {

constexpr int64_t kCodesType = 1;
constexpr int64_t kHalvesType = 3;

// The parts of a parameter table, each of which is either a vector or a run of the .weight file.
class Parts {
 public:
  Parts(const Record& op, const std::shared_ptr<const File>& weights) : weights_(weights) {
    if (op.has("externalPath")) fail(Code::UnsupportedOp, "the check does not read an op's own file of weights");
    if (const Record* parameter = externalParameterOf(op)) offsetAndSizes_ = parameter->ints("external");
    require(offsetAndSizes_.empty() || weights_ != nullptr, "the .weight file is missing");
  }

  // `place` counts the external parts from 0.
  ConstantPtr get(const Record& table, const char* field, size_t place, Element element) const {
    if (place + 1 >= offsetAndSizes_.size() || offsetAndSizes_[place + 1] == 0) return table.numbers(field);
    int64_t offset = 0;
    for (size_t i = 0; i <= place; ++i) offset = checkedAdd(offset, offsetAndSizes_[i]);
    const int64_t count = offsetAndSizes_[place + 1] / static_cast<int64_t>(sizeOf(element));
    return fileConstant(element, {count}, weights_, static_cast<uint64_t>(offset));
  }

 private:
  std::shared_ptr<const File> weights_;
  Ints offsetAndSizes_;
};

struct Jitter {
  float sign() { return (random.next() & 1) != 0 ? 1 : -1; }

  // A weight that may have been rounded to this one, on a grid of that step.
  float moved(float weight, float step) {
    return assumesPruning && std::abs(weight) <= std::abs(step) / 2 ? 0 : weight + sign() * step / 2;
  }

  Random random;
  // The zeros of a pruned layer are all rounded the same way, so their errors add up where others cancel.
  bool assumesPruning;
};

ConstantPtr decodeHalves(const ConstantPtr& bytes, Jitter* jitter) {
  auto bits = std::make_shared<Tensor>(Element::U16, Ints{bytes->count() / 2});
  bytes->read(0, bits->byteSize(), bits->data());
  ConstantPtr halves = recipe::fromHalves(tagged(bits, Layout::NCHW));
  if (jitter == nullptr) return halves;
  Floats values = toFloats(*halves);
  for (float& value : values) {
    // The largest half stands for anything beyond it.
    if (std::abs(value) == kernels::kLargestHalf) value = std::copysign(std::numeric_limits<float>::max() / 2, value);
    value += jitter->sign() * std::max(std::abs(value), kernels::kSmallestNormalHalf) * 0x1p-11F;
  }
  return floatConstant(halves->dims(), values);
}

// A header of sizes, a table of values, and a stream of places in that table.
class CodeBuffer {
 public:
  CodeBuffer(const ConstantPtr& buffer, bool hasWideSizes) : held_(load(buffer)) {
    rest_ = {reinterpret_cast<const uint8_t*>(held_->resident()), static_cast<size_t>(held_->count())};
    for (int64_t sizes = number(1); sizes > 0; --sizes) count = checkedMul(count, number(hasWideSizes ? 4 : 2));
    const int64_t length = number(1);
    const std::span<const uint8_t> entries = take(length == 0 ? 256 : length);
    std::ranges::transform(entries, table_.begin(), [](uint8_t entry) { return static_cast<int8_t>(entry); });
    bits_ = std::max(static_cast<int>(std::bit_width(entries.size() - 1)), 1);
    rest_ = take(ceilDiv(checkedMul(count, bits_), 8));
  }

  float next() {
    if (unread_ < bits_) {
      window_ = window_ << 8 | rest_.front();
      rest_ = rest_.subspan(1);
      unread_ += 8;
    }
    unread_ -= bits_;
    return table_[window_ >> unread_ & ((1U << bits_) - 1)];
  }

  int64_t count = 1;

 private:
  std::span<const uint8_t> take(int64_t bytes) {
    require(bytes <= std::ssize(rest_), "its quantised weights end too soon");
    return std::exchange(rest_, rest_.subspan(static_cast<size_t>(bytes))).first(static_cast<size_t>(bytes));
  }
  int64_t number(int64_t bytes) {
    int64_t value = 0;
    std::memcpy(&value, take(bytes).data(), static_cast<size_t>(bytes));
    return value;
  }

  ConstantPtr held_;
  std::span<const uint8_t> rest_;
  std::array<float, 256> table_{};
  int bits_ = 0;
  uint32_t window_ = 0;
  int unread_ = 0;
};

ConstantPtr decodeCodes(const ConstantPtr& buffer, const Record& encoding, const Parts& parts, Jitter* jitter) {
  const bool hasHalfScales = encoding.member("scaleStorage") == "FP16";
  const ConstantPtr alpha =
      hasHalfScales ? parts.get(encoding, "alphaFp16", 1, Element::U16) : parts.get(encoding, "alpha", 1, Element::F32);
  require(alpha != nullptr, "its quantised weights have no scales");
  const Floats entries = toFloats(hasHalfScales ? *recipe::fromHalves(alpha) : *alpha);
  const bool isAsymmetric = encoding.integer("readType") != 0;
  const int64_t groups = std::ssize(entries) / (isAsymmetric ? 2 : 1);
  CodeBuffer codes(buffer, encoding.integer("shapeInt32") != 0);
  require(groups > 0 && codes.count % groups == 0, "its ", codes.count, " weights do not fit ", groups, " scales");

  const int64_t lowest = encoding.integer("aMin");
  const auto firstCode = static_cast<float>(lowest == 0 ? -128 : std::min<int64_t>(lowest, 0));
  const float factor = encoding.integer("has_scaleInt") != 0 ? 1 : encoding.real("quantScale");
  auto weights = std::make_shared<Tensor>(Element::F32, Ints{codes.count});
  float* weight = weights->elements<float>().data();
  for (int64_t group = 0; group < groups; ++group) {
    const float scale = entries[isAsymmetric ? 2 * group + 1 : group] * factor;
    const float origin = isAsymmetric ? entries[2 * group] * factor - firstCode * scale : 0;
    for (const float* end = weight + codes.count / groups; weight != end; ++weight) {
      *weight = origin + codes.next() * scale;
      if (jitter != nullptr) *weight = jitter->moved(*weight, scale);
    }
  }
  return weights;
}

Constants convolutionData(const Record& table, const Parts& parts, Jitter* jitter) {
  const Record* encoding = table.child("quanParameter");
  if (encoding == nullptr)
    return {parts.get(table, "weight", 0, Element::F32), parts.get(table, "bias", 1, Element::F32)};
  const ConstantPtr bias = parts.get(table, "bias", 2, Element::F32);
  const ConstantPtr buffer = parts.get(*encoding, "buffer", 0, Element::I8);
  if (!buffer) return {table.numbers("weight"), bias};
  const int64_t type = encoding->integer("type");
  if (type == kHalvesType) return {decodeHalves(buffer, jitter), bias};
  if (type != kCodesType || encoding->numbers("index"))
    fail(Code::UnsupportedOp, "the check does not decode sparse or raw quantised weights");
  return {decodeCodes(buffer, *encoding, parts, jitter), bias};
}

ConstantPtr blobData(const Record& blob, const Parts& parts, Jitter* jitter) {
  const bool isHalf = blob.member("dataType") == "DT_HALF";
  const char* field = isHalf ? "uint8s" : dataFieldOf(blob);
  require(field != nullptr, "the runtime loads no constant of the type ", blob.member("dataType"));
  const Element element = isHalf ? Element::U8 : elementIn(blob, "dataType");
  const Ints dims = blob.ints("dims");
  ConstantPtr elements = parts.get(blob, field, 0, element);
  if (!elements) elements = std::make_shared<Tensor>(element, Ints{0});
  if (isHalf) elements = decodeHalves(elements, jitter);
  require(elements->count() >= product(dims), "a constant of the shape ", dims, " has too few elements");
  const ConstantPtr tensor = recipe::strided(elements, dims, 0, recipe::rowMajorStrides(dims));
  const Layout layout = layoutIn(blob, "dataFormat");
  if (layout == Layout::NC4HW4 && !packsInPlace(*tensor))
    fail(Code::UnsupportedOp, "the check does not read a packed constant");
  return tagged(tensor, layout);
}

}  // namespace

Constants storedDataOf(const Record& op, const std::shared_ptr<const File>& weights, uint64_t jitter) {
  const Record* table = op.child("main");
  if (table == nullptr) return {};
  const std::string_view kind = table->type();
  const Parts parts(op, weights);
  Jitter draw{Random(Hash(op.text("name")).add(jitter)), jitter % 2 == 0};
  Jitter* noise = jitter != 0 ? &draw : nullptr;
  if (kind == "Blob") return {blobData(*table, parts, noise)};
  if (kind == "Convolution2D") return convolutionData(*table, parts, noise);
  if (kind != "Scale" && kind != "LayerNorm") return {};
  return {parts.get(*table, kind == "Scale" ? "scaleData" : "gamma", 0, Element::F32),
          parts.get(*table, kind == "Scale" ? "biasData" : "beta", 1, Element::F32)};
}

Precision precisionOfStoredData(const Record& op) {
  const Record* table = op.child("main");
  if (table == nullptr) return {};
  if (table->type() == "Blob") return {.hasHalves = table->member("dataType") == "DT_HALF"};
  const Record* encoding = table->type() == "Convolution2D" ? table->child("quanParameter") : nullptr;
  if (encoding == nullptr || table->has("weight")) return {};
  if (encoding->integer("type") == kHalvesType) return {.hasHalves = true};
  const int64_t bits = encoding->integer("aMaxOrBits");
  return {.codeBits = bits > 0 && bits < 8 ? static_cast<int>(bits) : 8};
}

}  // namespace tomnn::check
