// The runtime's pools, resizing and sampling. The first two have rules of their own, and are computed here, one axis
// after the other.
#include <algorithm>
#include <array>
#include <cmath>

#include "mnn/emulate/element_loops.hpp"
#include "ops/evaluation.hpp"
#include "ops/expansions/ops.hpp"
#include "support/checked.hpp"
#include "support/limits.hpp"

namespace tomnn::check {
namespace {

struct Tap {
  int64_t position;
  float weight;
};
// For each position of a result's axis, those of the operand that it is made of.
using Filter = std::vector<std::vector<Tap>>;

Filter filterOfLength(int64_t count) {
  constexpr int64_t kLongestAxis = 1 << 22;
  require(count > 0, "its result would have a size of ", count);
  if (count > kLongestAxis) fail(Code::LimitExceeded, cat("an axis of ", count, " elements is too long to check"));
  return Filter(static_cast<size_t>(count));
}

// The weighted sum of the taps, or else the largest.
ConstantPtr filtered(const ConstantPtr& x, size_t axis, const Filter& filter, bool takesLargest) {
  constexpr float kLowestMaximum = -0x1p24F;
  const ConstantPtr held = load(x);
  const AroundAxis around(x->dims(), static_cast<int64_t>(axis));
  Ints dims = x->dims();
  dims[axis] = std::ssize(filter);
  auto result = std::make_shared<Tensor>(Element::F32, dims);
  std::ranges::fill(result->elements<float>(), takesLargest ? kLowestMaximum : 0);
  float* out = result->elements<float>().data();
  const auto inner = static_cast<size_t>(around.inner);
  for (int64_t outer = 0; outer < around.outer; ++outer) {
    for (const std::vector<Tap>& taps : filter) {
      for (const auto& [position, weight] : taps) {
        const float* in = floatsOf(*held).data() + (outer * around.extent + position) * around.inner;
        for (size_t i = 0; i < inner; ++i) out[i] = takesLargest ? std::max(in[i], out[i]) : out[i] + in[i] * weight;
      }
      out += inner;
    }
  }
  return result;
}

void requireImage(const OpCall& call) {
  if (call.rank() != 4 || !isFloat(call.tensor(0)->element())) call.refuse("other than four axes of floats");
}

// With `onCodes`, the taps weigh 1.
Filter poolFilter(const Record& table, size_t axis, int64_t size, bool onCodes) {
  const bool isGlobal = table.integer("isGlobal") != 0;
  const int64_t kernel = isGlobal ? size : table.integer(axis == 0 ? "kernelY" : "kernelX");
  const int64_t stride = isGlobal ? 1 : table.integer(axis == 0 ? "strideY" : "strideX");
  require(kernel > 0 && stride > 0, "a kernel and a stride must be positive");
  const std::string_view mode = isGlobal ? "VALID" : table.member("padType");
  const Ints pads = isGlobal ? Ints() : table.ints("pads");
  if (!pads.empty() && pads.size() != 4) fail(Code::UnsupportedOp, "the check cannot evaluate a pool with two pads");
  int64_t before = isGlobal ? 0 : table.integer(axis == 0 ? "padY" : "padX");
  require(mode == "CAFFE" || before == 0, "a pool's explicit padding needs the CAFFE mode");
  const int64_t padded = size + (pads.empty() ? 2 * before : pads[axis] + pads[2 + axis]);
  const int64_t slack = std::max<int64_t>(padded - kernel, 0);
  const bool roundsUp = mode == "CAFFE" && table.integer("ceilModel") != 0;
  const int64_t count =
      mode == "SAME" ? ceilDiv(padded, stride) : (roundsUp ? ceilDiv(slack, stride) : slack / stride) + 1;
  if (mode == "SAME") before = std::max<int64_t>((count - 1) * stride + kernel - size, 0) / 2;
  if (mode == "CAFFE" && !pads.empty()) before = pads[axis];
  const std::string_view counting = table.member("countType");
  const bool countsPads = counting == "INCLUDE_PADDING" || (counting == "DEFAULT" && mode == "CAFFE" && pads.empty());

  Filter filter = filterOfLength(count);
  if (checkedMul(count, std::min(kernel, size)) > limits::kTensorBytes / 64)
    fail(Code::LimitExceeded, "a pool's window is too large to check");
  for (int64_t i = 0; i < count; ++i) {
    const int64_t start = i * stride - before;
    const int64_t first = std::max<int64_t>(start, 0);
    // The int8 kernel cuts a window down to the image before it places it.
    const int64_t end = std::min(start + (onCodes ? std::min(kernel, size) : kernel), size);
    // It takes the leading padding for the trailing one too.
    const int64_t divisor = countsPads ? std::min(start + kernel, size + before) - start : end - first;
    for (int64_t at = first; at < end; ++at) filter[i].push_back({at, onCodes ? 1 : 1 / static_cast<float>(divisor)});
  }
  return filter;
}

Value* pooled(Value* image, OpCall& call) {
  const Record& table = call.parameter("Pool");
  ConstantPtr x = image->constant();
  for (const size_t axis : {0, 1}) {
    const Filter filter = poolFilter(table, axis, x->dims()[2 + axis], call.codes.has_value());
    x = filtered(x, 2 + axis, filter, table.member("type") == "MAXPOOL");
  }
  return call.build.constant(x);
}

// On x86 a code is held as a byte that is 128 more.
Value* pooledCodes(const Grid& grid, OpCall& call) {
  Builder& build = call.build;
  Value* bytes = mapped<float>(build, call.input(), [&](float real) { return grid.codeOf(real) + 128; });
  if (call.parameter("Pool").member("type") == "MAXPOOL") {
    // It compares those bytes as signed ones, so any negative code beats all others.
    Value* ranks = mapped<float>(build, bytes, [](float byte) { return byte < 128 ? byte : byte - 256; });
    return mapped<float>(build, pooled(ranks, call),
                         [&](float rank) { return grid.realOf(rank < 0 ? rank + 128 : rank - 128); });
  }
  // The mean never counts padding, and is rounded down after a product with a reciprocal of 24 bits.
  Value* counts = pooled(build.fill({1, 1, call.dims()[2], call.dims()[3]}, Element::F32, 1), call);
  return zipped<float>(build, pooled(bytes, call), counts, [&](float sum, float count) {
    return grid.realOf(static_cast<float>(std::floor(sum * std::floor(0x1p24 / std::max(count, 1.0F)) * 0x1p-24)) -
                       128);
  });
}

Values pooling(OpCall& call) {
  requireImage(call);
  if (call.op.ints("outputIndexes").size() > 1) call.refuse("indexes");
  return {call.codes ? pooledCodes(call.codes->operand, call) : pooled(call.input(), call)};
}

// Element i of a resized axis lies at i * step + offset.
struct Placement {
  int64_t count = 0;
  float step = 0;
  float offset = 0;
};

std::string_view transformOf(const Record& table) {
  if (table.member("ctm") != "NotSet") return table.member("ctm");
  if (table.integer("halfPixelCenters") != 0 && table.integer("resizeType") != 1) return "HalfPixels";
  return table.integer("alignCorners") != 0 ? "AlignCorners" : "Asymmetric";
}

Placement placementOf(OpCall& call, const Record& table, size_t axis) {
  const auto size = static_cast<float>(call.dims()[2 + axis]);
  Placement place;
  float scale = 0;
  if (call.arity() > 1) {
    const Floats target = toFloats(*call.tensor(1));
    const bool byScales = isFloat(call.tensor(1)->element());
    if (target.size() != 4 && (target.size() != 2 || byScales)) call.refuse("such a target");
    const float entry = target[target.size() == 2 ? axis : axis + (call.layout() == Layout::NHWC ? 1 : 2)];
    if (byScales) scale = entry;
    place.count = truncateToInteger(byScales ? entry * size : entry);
  } else if (table.integer("outputWidth") != 0 && table.integer("outputHeight") != 0) {
    place.count = table.integer(axis == 0 ? "outputHeight" : "outputWidth");
  } else {
    place.count = truncateToInteger(size * table.real(axis == 0 ? "heightScale" : "widthScale"));
  }
  const auto count = static_cast<float>(place.count);
  place.step = scale != 0 ? 1 / scale : size / count;
  const std::string_view transform = transformOf(table);
  if (transform == "AlignCorners") {
    if (scale == 0 || table.member("ctm") != "NotSet") place.step = count > 1 ? (size - 1) / (count - 1) : 0;
  } else if (transform == "HalfPixels" || (transform == "PytorchHalfPixels" && count > 1)) {
    place.offset = 0.5F * place.step - 0.5F;
  } else if (transform == "TensorflowHalfPixels") {
    place.offset = 0.5F * place.step;
  } else if (transform != "Asymmetric" && transform != "PytorchHalfPixels") {
    call.refuse(transform);
  }
  return place;
}

// Keys' filter with a coefficient of -0.75, whatever the table says.
float cubicWeight(float distance) {
  if (distance <= 1) return (1.25F * distance - 2.25F) * distance * distance + 1;
  return ((-0.75F * distance + 3.75F) * distance - 6) * distance + 3;
}

Filter resizeFilter(const Placement& place, int64_t size, int64_t type) {
  enum : uint8_t { kFloor = 1, kLinear, kCubic, kRound };
  require(type >= kFloor && type <= kRound && size > 0, "MNN's Interp cannot resize so");
  Filter filter = filterOfLength(place.count);
  for (int64_t i = 0; i < place.count; ++i) {
    const float at = static_cast<float>(i) * place.step + place.offset;
    const float past = at - std::floor(at);
    const auto add = [&](float position, float weight) {
      filter[i].push_back({std::clamp<int64_t>(truncateToInteger(position), 0, size - 1), weight});
    };
    if (type == kLinear) {
      add(std::floor(at), 1 - past);
      add(std::floor(at) + 1, past);
    } else if (type == kCubic) {
      // Below 0, truncating misplaces the taps.
      for (const float tap : {-1.0F, 0.0F, 1.0F, 2.0F}) add(std::trunc(at) + tap, cubicWeight(std::abs(tap - past)));
    } else {
      add(std::floor(type == kRound ? at + 0.499F : at), 1);
    }
  }
  return filter;
}

Values interp(OpCall& call) {
  requireImage(call);
  const Record& table = call.parameter("Interp");
  ConstantPtr x = call.tensor(0);
  for (const size_t axis : {1, 0}) {
    const Filter filter =
        resizeFilter(placementOf(call, table, axis), x->dims()[2 + axis], table.integer("resizeType"));
    x = filtered(x, 2 + axis, filter, false);
  }
  return {call.build.constant(x)};
}

Values gridSample(OpCall& call) {
  const Record& table = call.parameter("GridSample");
  const std::string_view padding = table.member("paddingMode");
  if (table.member("mode") != "BILINEAR" || (padding != "ZEROS" && padding != "CLAMP") || call.arity() != 2)
    call.refuse("other than linear sampling, with zeros or the border around");
  requireLayout(call, 1, Packing::Plain);
  const Attributes attributes{{attr::mode, "linear"},
                              {attr::padding, padding == "ZEROS" ? "zeros" : "border"},
                              {attr::alignCorners, table.integer("alignCorners") != 0}};
  return call.build.create(op::GridSample, call.inputs(), attributes);
}

// Without a third input, each box starts with its image.
// The first and last pixel of boxes whose samples all fall on pixels. The maximum of other samples is not imitated.
Value* sampledPixels(OpCall& call, Value* boxes) {
  const Record& table = call.parameter("RoiParameters");
  Value* pixels = call.build.add(boxes, call.build.floats({4}, {0.5F, 0.5F, -0.5F, -0.5F}));
  const bool isOneBin = table.integer("pooledHeight") == 1 && table.integer("pooledWidth") == 1 &&
                        table.real("spatialScale") == 1 && table.integer("samplingRatio") <= 0 &&
                        table.integer("aligned") == 0;
  const auto isPixel = [](float at) { return at >= 0 && at == std::floor(at); };
  if (!isOneBin || !std::ranges::all_of(toFloats(*pixels->constant()), isPixel))
    call.refuse("a maximum between pixels");
  return pixels;
}

Values regionsOfInterest(OpCall& call) {
  const Record& table = call.parameter("RoiParameters");
  const bool aligns = call.type == "ROIAlign";
  if (table.integer("outputGrad") != 0) call.refuse("a gradient");
  Builder& build = call.build;
  Value* rows = build.reshape(call.input(1), {build.dim(call.input(1), 0), call.arity() > 2 ? 4 : 5});
  const Values operands{call.input(), build.slice(rows, 1, -4, kEnd),
                        build.cast(call.arity() > 2 ? call.input(2) : build.gather(rows, 0, 1), Element::I64)};
  Attributes attributes{{attr::size, Ints{table.integer("pooledHeight"), table.integer("pooledWidth")}},
                        {attr::scale, table.real("spatialScale")}};
  if (!aligns) return build.create(op::RoiMaxPool, operands, attributes);
  if (table.member("poolType") != "AVEPOOL")
    return build.create(op::RoiMaxPool, {operands[0], sampledPixels(call, operands[1]), operands[2]}, attributes);
  attributes.set({attr::samples, std::max<int64_t>(table.integer("samplingRatio"), 0)});
  attributes.set({attr::aligned, table.integer("aligned") != 0});
  return build.create(op::RoiAlign, operands, attributes);
}

constexpr auto kImageKernels = std::to_array<Kernel>({
    {"Pooling", pooling, Packing::Image},
    {"Interp", interp, Packing::Image},
    {"GridSample", gridSample, Packing::Packed},
    {"ROIAlign", regionsOfInterest, Packing::Packed},
    {"ROIPooling", regionsOfInterest, Packing::Packed},
});

}  // namespace

std::span<const Kernel> imageKernels() { return kImageKernels; }

}  // namespace tomnn::check
