#include "mnn/emulate/phone.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "eval/tensors.hpp"
#include "kernels/cast.hpp"
#include "kernels/quantize.hpp"
#include "mnn/emulate/op_call.hpp"
#include "mnn/emulate/op_kinds.hpp"
#include "mnn/emulate/stored_data.hpp"
#include "ops/constants/recipes.hpp"
#include "support/checked.hpp"

namespace tomnn::check {
namespace {

// The root mean square of one rounding's error: as a share of a normal half, and of a subnormal one.
constexpr float kHalfRounding = 2.1e-4F;
constexpr float kSubnormalRounding = 1.7e-8F;

bool holdsFloats(const ConstantPtr& tensor) { return tensor && isFloat(tensor->element()); }

// A copy of the tensor, after `edit` has had its elements.
ConstantPtr edited(const ConstantPtr& tensor, const std::function<void(std::span<float>)>& edit) {
  auto result = std::make_shared<Tensor>(Element::F32, tensor->dims());
  tensor->read(0, tensor->count(), result->data());
  edit(result->elements<float>());
  return tagged(result, layoutOf(*tensor));
}

// Arithmetic in fp16 overflows to infinity, but a conversion from float32 saturates.
void roundToHalves(std::span<float> values, bool saturates) {
  std::array<uint16_t, 2048> halves{};
  for (size_t start = 0; start < values.size(); start += halves.size()) {
    const std::span<float> run = values.subspan(start, std::min(halves.size(), values.size() - start));
    for (size_t i = 0; saturates && i < run.size(); ++i)
      run[i] = std::clamp(run[i], -kernels::kLargestHalf, kernels::kLargestHalf);
    kernels::floatToHalf(run.data(), halves.data(), run.size());
    kernels::halfToFloat(halves.data(), run.data(), run.size());
  }
}

ConstantPtr narrowed(const ConstantPtr& tensor) {
  return edited(tensor, [](std::span<float> values) { roundToHalves(values, true); });
}

// Each pixel's channels get 8 bits, on a scale of their own.
ConstantPtr onPixelCodes(const ConstantPtr& image) {
  const Ints& dims = image->dims();
  if (dims.size() != 4 || image->count() == 0) return image;
  const bool isChannelsLast = layoutOf(*image) == Layout::NHWC;
  const auto channels = static_cast<size_t>(dims[isChannelsLast ? 3 : 1]);
  const auto step = static_cast<size_t>(isChannelsLast ? 1 : dims[2] * dims[3]);
  return edited(image, [&](std::span<float> values) {
    for (size_t pixel = 0; pixel < values.size() / channels; ++pixel) {
      float* first = &values[pixel / step * step * channels + pixel % step];
      float largest = 0;
      for (size_t i = 0; i < channels; ++i) largest = std::max(largest, std::abs(first[i * step]));
      const float scale = largest / 127;
      for (size_t i = 0; i < channels && scale > 0; ++i) first[i * step] = std::round(first[i * step] / scale) * scale;
    }
  });
}

// ARM's estimate, which has 8 bits. The runtime does not refine it.
float estimatedReciprocal(float x) {
  if (!std::isnormal(x)) return 1 / x;
  int exponent = 0;
  const auto leading = static_cast<int>(std::abs(std::frexp(x, &exponent)) * 512);
  const int estimate = ((1 << 19) / (2 * leading + 1) + 1) / 2;
  return std::copysign(std::ldexp(static_cast<float>(estimate), -8 - exponent), x);
}

// Adds errors of a given root mean square.
class Noise {
 public:
  explicit Noise(Hash seed) : state_(seed.value() | 1) {}

  void addTo(float& value, float size) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    const auto draw = [&](int shift) { return static_cast<float>(state_ >> shift & 0x3fff) * 0x1p-13F - 1; };
    if (std::isfinite(size)) value += (draw(22) + draw(36) + draw(50)) * size;
  }

 private:
  uint64_t state_;
};

// One op in fp16, on operands that are rounded already.
struct HalfCall {
  const Record& op;
  const Constants& operands;
  const Constants& stored;
  RunState& state;
  Noise noise;

  std::string_view function() const {
    return op.member("type") == "UnaryOp" ? op.child("main")->member("opType") : op.member("type");
  }

  // Those that are computed in float32 and then converted.
  bool saturates() const {
    if (op.member("type") != "UnaryOp") return op.member("type") == "Reduction";
    constexpr std::array<std::string_view, 6> kInHalves{"ABS", "NEG", "SQUARE", "SQRT", "RSQRT", "RECIPROCAL"};
    return std::ranges::count(kInHalves, function()) == 0;
  }

  // For each result, the sum of its terms' squares.
  ConstantPtr squaredTerms() const {
    constexpr float kBelowRelu6 = 0x1p-30F;
    const auto squared = [](const ConstantPtr& tensor, float factor) {
      return edited(tensor, [=](std::span<float> values) {
        for (float& value : values) value *= value * factor;
      });
    };
    Constants squares{squared(operands[0], kBelowRelu6)};
    if (operands.size() > 1) squares.push_back(squared(operands[1], 1));
    Constants weights = stored;
    if (operands.size() == 1) weights = {squared(stored[0], 1), recipe::filled(stored[1]->dims(), 0)};
    return edited(evaluateOp(op, squares, weights, std::nullopt, state)[0], [](std::span<float> values) {
      for (float& value : values) value /= kBelowRelu6;
    });
  }

  // A square kernel in steps of 1 runs by Winograd's transforms, which magnify rounding.
  bool isTransformed() const {
    if (op.member("type") != "Convolution" || operands.size() > 1) return false;
    const Record& common = *op.child("main")->child("common");
    const auto isOne = [&](const char* field) { return common.integer(field) == 1; };
    return common.integer("kernelX") == 3 && common.integer("kernelY") == 3 && operands[0]->dims()[1] >= 8 &&
           std::ranges::all_of(std::array{"strideX", "strideY", "dilateX", "dilateY"}, isOne);
  }

  // Each partial sum is rounded. They wander from 0 to the result, and as far to its sides as the terms are large.
  void addRoundingOfSums(std::span<float> sums, int64_t terms) {
    constexpr float kGainOfTransforms = 4;
    const ConstantPtr spread = squaredTerms();
    const std::span<const float> squares = floatsOf(*spread);
    const std::span<const float> inputs = floatsOf(*operands[0]);
    const auto zeros = static_cast<float>(std::ranges::count(inputs, 0.0F)) / static_cast<float>(inputs.size());
    const float roundings = static_cast<float>(terms) * (1 - zeros);
    const float gain = isTransformed() ? kGainOfTransforms : 1;
    for (size_t i = 0; i < sums.size(); ++i) {
      if (sums[i] == 0 || squares[i] == 0) continue;
      const float partial = sums[i] * sums[i] / 3 + gain * squares[i] / 6;
      noise.addTo(sums[i], std::sqrt(roundings * (partial * kHalfRounding * kHalfRounding +
                                                  kSubnormalRounding * kSubnormalRounding)));
    }
  }

  // A long sum stops growing, so where a window is a whole plane its terms are added as the runtime adds them.
  void average(std::span<float> means) {
    const Record& pool = *op.child("main");
    const Ints& dims = operands[0]->dims();
    if (layoutOf(*operands[0]) == Layout::NHWC || dims.size() != 4 || dims[0] * dims[1] != std::ssize(means)) {
      const auto terms = static_cast<float>(pool.integer("kernelX") * pool.integer("kernelY"));
      for (float& mean : means) noise.addTo(mean, std::abs(mean) * kHalfRounding * std::sqrt(terms / 3));
      return;
    }
    const std::span<const float> values = floatsOf(*operands[0]);
    const auto area = static_cast<size_t>(dims[2] * dims[3]);
    const bool isWhole =
        pool.integer("isGlobal") != 0 || (pool.integer("kernelY") == dims[2] && pool.integer("kernelX") == dims[3]);
    if (!isWhole) return;
    float share = 1 / static_cast<float>(area);
    roundToHalves({&share, 1}, false);
    std::ranges::fill(means, 0);
    for (size_t at = 0; at < area; ++at) {
      for (size_t plane = 0; plane < means.size(); ++plane) means[plane] += values[plane * area + at] * share;
      roundToHalves(means, false);
    }
  }

  // What the kernel loses beyond the rounding of its result.
  void addOwnError(std::span<float> values) {
    constexpr float kGeluError = 4e-4F;
    constexpr float kRecurrenceError = 4e-3F;
    const std::string_view name = function();
    if (name == "SIGMOID" || name == "Sigmoid" || name == "RECIPROCAL" || name == "RSQRT") {
      for (float& value : values) value = estimatedReciprocal(1 / value);
    } else if (name.starts_with("GELU")) {
      const std::span<const float> inputs = floatsOf(*operands[0]);
      for (size_t i = 0; i < values.size(); ++i)
        noise.addTo(values[i], std::min(std::abs(inputs[i]), 4.0F) * kGeluError);
    } else if (name == "Pooling" && op.child("main")->member("type") == "AVEPOOL") {
      average(values);
    } else if (name == "CumSum") {
      const int64_t axis = checkedAxis(toInts(*operands[1])[0], std::ssize(operands[0]->dims()));
      const auto terms = static_cast<float>(operands[0]->dims()[axis]);
      for (float& sum : values) noise.addTo(sum, std::abs(sum) * kHalfRounding * std::sqrt(terms / 3));
    } else if (isRecurrence(op)) {
      for (float& value : values) noise.addTo(value, std::abs(value) * kRecurrenceError);
    } else if (name == "GridSample" && operands[0]->dims().size() == 4) {
      // The kernel is called with one argument too few, and so takes the wrong corners.
      std::ranges::fill(values, 0);
    }
  }
};

}  // namespace

int64_t termsOf(const Record& op, const Constants& operands) {
  const Record* table = op.child("main");
  if (table == nullptr || operands.empty() || operands[0]->dims().empty()) return 0;
  const Ints& dims = operands[0]->dims();
  if (hasTypeAmong(op, {"MatMul", "BatchMatMul"})) {
    const bool isTransposed = table->integer(table->type() == "MatMul" ? "transposeA" : "adjX") != 0;
    return dims[dims.size() - (isTransposed && dims.size() > 1 ? 2 : 1)];
  }
  if (!isConvolution(op) || dims.size() != 4) return 0;
  const Record& common = *table->child("common");
  const int64_t channels = dims[layoutOf(*operands[0]) == Layout::NHWC ? 3 : 1];
  const std::string_view type = op.member("type");
  const int64_t taps = common.integer("kernelX") * common.integer("kernelY");
  const int64_t skipped = type.starts_with("De") ? common.integer("strideX") * common.integer("strideY") : 1;
  return ceilDiv(taps, skipped) *
         (type.ends_with("Depthwise") ? 1 : channels / std::max<int64_t>(common.integer("group"), 1));
}

Constants Phone::evaluate(const Node& node, const Record& op, Constants operands, Constants stored,
                          std::optional<CodeCall> codes, RunState& state) const {
  const bool isHalf = halfOps.contains(&node);
  const bool multipliesCodes = savesMemory && !codes && op.member("type") == "Convolution" && operands.size() == 1 &&
                               precisionOfStoredData(op).codeBits < Precision::kFloatBits;
  // What only copies is rounded afterwards, which spares the rows of a table that it does not read.
  const bool copies = isMovement(op) || op.member("type").starts_with("Gather");
  bool readsFloat32 = false;
  for (size_t i = 0; isHalf && i < operands.size(); ++i) {
    if (!holdsFloats(operands[i]) || halfOps.contains(node.operand(i)->producer())) continue;
    readsFloat32 = true;
    if (!copies) operands[i] = narrowed(operands[i]);
  }
  for (ConstantPtr& part : stored) {
    if (isHalf && !multipliesCodes && holdsFloats(part) && op.member("type") != "LayerNorm") part = narrowed(part);
  }
  if (multipliesCodes) operands[0] = onPixelCodes(operands[0]);
  Constants results = evaluateOp(op, operands, stored, codes, state);
  const int64_t terms = termsOf(op, operands);
  if (countsProducts && terms > 0)
    countsProducts(node, static_cast<double>(terms) * static_cast<double>(results[0]->count()));
  if (!isHalf) return results;

  HalfCall call{op, operands, stored, state,
                Noise(Hash(op.text("name")).add(noiseSeed).add(static_cast<uint64_t>(state.stepsLeft)))};
  for (ConstantPtr& result : results) {
    if (!holdsFloats(result) || result->count() == 0) continue;
    result = edited(result, [&](std::span<float> values) {
      terms > 1 && !multipliesCodes ? call.addRoundingOfSums(values, terms) : call.addOwnError(values);
      roundToHalves(values, copies ? readsFloat32 : call.saturates());
    });
  }
  return results;
}

}  // namespace tomnn::check
