// Convolution and its transpose. Both evaluate as matrix products over a table of the elements that each tap meets.
#include <algorithm>

#include "kernels/matrix.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/evaluation.hpp"
#include "ops/inference.hpp"
#include "ops/ops.hpp"
#include "ops/window.hpp"
#include "support/checked.hpp"

namespace tomnn::op {
namespace {

// The operands' dims; a rank that is not known is the other's.
std::pair<Dims, Dims> checkedOperands(const Call& call) {
  for (size_t i = 0; i < call.arity(); ++i) requireFloat(call, i);
  const int64_t rank = call.type(call.type(1).hasRank() ? 1 : 0).rank();
  Dims x = call.type(0).shape.value_or(unknownDims(rank));
  Dims w = call.type(1).shape.value_or(unknownDims(rank));
  require(rank >= 3 && x.size() == w.size(), "weights of ", describe(call.type(1)), " do not fit ",
          describe(call.type(0)));
  require(call.get(attr::group) >= 1 && (!w[0].isStatic() || w[0].value() % call.get(attr::group) == 0),
          "the channels do not divide into ", call.get(attr::group), " groups");
  require(std::ranges::count(w, Dim(0)) == 0, "the weights are empty");
  return {x, w};
}

void checkChannels(const Call& call, const Dim& given, const Dim& expected, const Dim& outputs) {
  require(!conflict(given, expected), "the input has ", given.value(), " channels, and the weights are for ",
          expected.value());
  if (call.arity() > 2 && call.type(2).hasRank()) {
    require(call.type(2).rank() == 1 && !conflict(call.type(2).dim(0), outputs),
            "the bias does not fit the output channels");
  }
}

Types inferConv(const Call& call) {
  const auto [x, w] = checkedOperands(call);
  checkChannels(call, x[1], w[1] * call.get(attr::group), w[0]);
  const Window window = Window::of(call.attributes, std::ssize(x) - 2);
  Dims dims{x[0], w[0]};
  for (size_t axis = 0; axis < window.axes(); ++axis) {
    const Dim& kernel = w[axis + 2];
    dims.push_back(kernel.isStatic() ? window.resultSize(axis, x[axis + 2], kernel.value()) : Dim::unknown());
  }
  return {Type{Element::F32, dims}};
}

Types inferConvTranspose(const Call& call) {
  const auto [x, w] = checkedOperands(call);
  Dims dims{x[0], w[1] * call.get(attr::group)};
  checkChannels(call, x[1], w[0], dims[1]);
  const Window window = Window::of(call.attributes, std::ssize(x) - 2);
  const Ints extra = call.attributes.has(attr::outputPads) ? call.get(attr::outputPads) : Ints(window.axes(), 0);
  require(!window.same && extra.size() == window.axes() && std::ranges::min(extra) >= 0 &&
              std::ranges::max(extra) <= INT32_MAX,
          "the output padding does not fit");
  for (size_t axis = 0; axis < window.axes(); ++axis) {
    const int64_t shift = extra[axis] - window.strides[axis] - window.pads[axis] - window.pads[window.axes() + axis];
    const Dim span = (w[axis + 2] - 1) * window.dilations[axis] + 1;
    dims.push_back(asSize(x[axis + 2] * window.strides[axis] + (span + shift)));
  }
  return {Type{Element::F32, dims}};
}

Ints spatial(const Ints& dims) { return {dims.begin() + 2, dims.end()}; }

// For each tap, then each position of the window: its offset in an image of `sizes`, or -1 in the padding.
Ints tapOffsets(const Window& window, const Ints& kernel, const Ints& positions, const Ints& sizes) {
  Ints offsets(static_cast<size_t>(Tensor(Element::I64, {product(kernel), product(positions)}).count()));
  Ints tap(kernel.size(), 0);
  Ints position(kernel.size(), 0);
  for (int64_t& offset : offsets) {
    for (size_t axis = 0; axis < kernel.size() && offset >= 0; ++axis) {
      const int64_t at = position[axis] * window.strides[axis] + tap[axis] * window.dilations[axis] - window.pads[axis];
      offset = at < 0 || at >= sizes[axis] ? -1 : offset * sizes[axis] + at;
    }
    if (!advance(position, positions)) advance(tap, kernel);
  }
  return offsets;
}

Constants withBias(const Call& call, const ConstantPtr& result) {
  if (call.arity() < 3) return {result};
  Ints alongChannels(result->dims().size() - 1, 1);
  alongChannels[0] = result->dims()[1];
  return {recipe::binary(kernels::Binary::Add, result, recipe::reshaped(call.constant(2), alongChannels))};
}

// Lays out what each tap of a window meets, for some lines of the result. A line runs along the last axis.
class Patches {
 public:
  Patches(Window window, Ints kernel, Ints positions, Ints sizes)
      : width(positions.back()),
        area_(product(sizes)),
        taps_(kernel.back()),
        size_(sizes.back()),
        stride_(window.strides.back()),
        dilation_(window.dilations.back()),
        before_(window.pads[window.axes() - 1]) {
    for (Ints* list : {&kernel, &positions, &sizes}) list->pop_back();
    lines = product(positions);
    lineOffsets_ = tapOffsets(window, kernel, positions, sizes);
  }

  // out[channel][tap][line][width]
  void fill(const float* image, int64_t channels, int64_t firstLine, int64_t lineCount, float* out) const {
    for (int64_t channel = 0; channel < channels; ++channel, image += area_) {
      for (int64_t table = firstLine; table < std::ssize(lineOffsets_); table += lines) {
        for (int64_t tap = 0; tap < taps_; ++tap) {
          const int64_t shift = tap * dilation_ - before_;
          const int64_t first = std::clamp<int64_t>(ceilDiv(-shift, stride_), 0, width);
          const int64_t end = std::clamp(ceilDiv(size_ - shift, stride_), first, width);
          std::fill_n(out, lineCount * width, 0.0F);
          for (int64_t line = 0; line < lineCount; ++line, out += width) {
            const int64_t offset = lineOffsets_[table + line];
            if (offset < 0 || first == end) continue;
            const float* from = image + offset * size_ + first * stride_ + shift;
            if (stride_ == 1) std::copy_n(from, end - first, out + first);
            for (int64_t at = first; stride_ > 1 && at < end; ++at) out[at] = from[(at - first) * stride_];
          }
        }
      }
    }
  }

  int64_t lines = 0;
  int64_t width;

 private:
  int64_t area_;
  int64_t taps_;
  int64_t size_;
  int64_t stride_;
  int64_t dilation_;
  int64_t before_;
  Ints lineOffsets_;
};

const float* floatsIn(const tomnn::Constant& resident) { return reinterpret_cast<const float*>(resident.resident()); }

Constants evaluateConv(const Call& call, const Types& results) {
  // So that the patches of a band stay in the cache, and a large image needs little memory.
  constexpr int64_t kBandWidth = 1024;
  const Ints& in = call.constant(0)->dims();
  const Ints& w = call.constant(1)->dims();
  auto result = std::make_shared<Tensor>(Element::F32, results[0].staticDims());
  if (result->count() == 0) return {result};
  const Ints positions = spatial(result->dims());
  const Window window = Window::of(call.attributes, std::ssize(positions)).explicitFor(spatial(in), spatial(w));
  const Patches patches(window, spatial(w), positions, spatial(in));
  const ConstantPtr x = load(call.constant(0));
  const ConstantPtr weights = load(call.constant(1));
  const Floats bias = call.arity() > 2 ? toFloats(*call.constant(2)) : Floats(static_cast<size_t>(w[0]));
  const int64_t rows = w[0] / call.get(attr::group);
  const int64_t depth = w[1] * product(spatial(w));
  const int64_t band = std::clamp<int64_t>(kBandWidth / patches.width, 1, patches.lines);
  Tensor columns(Element::F32, {depth, band, patches.width});
  Tensor sums(Element::F32, {rows, band, patches.width});
  for (int64_t part = 0; part < in[0] * call.get(attr::group); ++part) {
    const int64_t firstRow = part % call.get(attr::group) * rows;
    for (int64_t line = 0; line < patches.lines; line += band) {
      const int64_t lines = std::min(band, patches.lines - line);
      const int64_t length = lines * patches.width;
      patches.fill(floatsIn(*x) + part * w[1] * product(spatial(in)), w[1], line, lines,
                   columns.elements<float>().data());
      kernels::multiply(floatsIn(*weights) + firstRow * depth, floatsIn(columns), sums.elements<float>().data(), rows,
                        depth, length);
      for (int64_t row = 0; row < rows; ++row) {
        float* out = &result->elements<float>()[((part * rows + row) * patches.lines + line) * patches.width];
        kernels::binary(kernels::Binary::Add, {floatsIn(sums) + row * length, false}, {&bias[firstRow + row], true},
                        out, length);
      }
    }
  }
  return {result};
}

Constants evaluateConvTranspose(const Call& call, const Types& results) {
  const Ints& in = call.constant(0)->dims();
  const Ints& w = call.constant(1)->dims();
  auto result = std::make_shared<Tensor>(Element::F32, results[0].staticDims());
  const std::span<float> out = result->elements<float>();
  std::ranges::fill(out, 0.0F);
  const Ints sizes = spatial(result->dims());
  const Ints offsets = tapOffsets(Window::of(call.attributes, std::ssize(sizes)), spatial(w), spatial(in), sizes);
  const Floats x = toFloats(*call.constant(0));
  const int64_t depth = w[0] / call.get(attr::group);
  const int64_t rows = w[1] * product(spatial(w));
  const int64_t area = product(spatial(in));
  const Floats weights = toFloats(
      *recipe::transposed(recipe::reshaped(call.constant(1), {call.get(attr::group), depth, rows}), {0, 2, 1}));
  Tensor columns(Element::F32, {rows, area});
  for (int64_t part = 0; part < in[0] * call.get(attr::group) && area > 0; ++part) {
    float* column = columns.elements<float>().data();
    kernels::multiply(&weights[part % call.get(attr::group) * rows * depth], &x[part * depth * area], column, rows,
                      depth, area);
    for (int64_t channel = part * w[1]; channel < (part + 1) * w[1]; ++channel) {
      const int64_t base = channel * product(sizes);
      for (const int64_t offset : offsets) {
        if (offset >= 0) out[base + offset] += *column;
        ++column;
      }
    }
  }
  return withBias(call, result);
}

}  // namespace

const OpDef Conv{"Conv", 2, 3, inferConv, evaluateConv, {}, takesWindowAnd<attr::group>};
constexpr auto kConvTransposeKeys = takesWindowAnd<attr::group, attr::outputPads>;
const OpDef ConvTranspose{"ConvTranspose", 2, 3, inferConvTranspose, evaluateConvTranspose, {}, kConvTransposeKeys};

}  // namespace tomnn::op
