// Convolution and its transpose. Both evaluate as matrix products over a table of the elements that each tap meets.
#include <algorithm>

#include "kernels/matrix.hpp"
#include "ops/evaluation.hpp"
#include "ops/inference.hpp"
#include "ops/ops.hpp"
#include "ops/recipes/recipes.hpp"
#include "ops/window.hpp"
#include "support/checked.hpp"

namespace tomnn::op {
namespace {

int64_t groupOf(const Call& call) { return call.attributes.has("group") ? call.attributes.integer("group") : 1; }

// The operands' dims; a rank that is not known is the other's.
std::pair<Dims, Dims> checkedOperands(const Call& call) {
  for (size_t i = 0; i < call.arity(); ++i) requireFloat(call, i);
  const int64_t rank = call.type(call.type(1).hasRank() ? 1 : 0).rank();
  Dims x = call.type(0).shape.value_or(unknownDims(rank));
  Dims w = call.type(1).shape.value_or(unknownDims(rank));
  require(rank >= 3 && x.size() == w.size(), "weights of ", describe(call.type(1)), " do not fit ",
          describe(call.type(0)));
  require(groupOf(call) >= 1 && (!w[0].isStatic() || w[0].value() % groupOf(call) == 0),
          "the channels do not divide into ", groupOf(call), " groups");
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
  checkChannels(call, x[1], w[1] * groupOf(call), w[0]);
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
  Dims dims{x[0], w[1] * groupOf(call)};
  checkChannels(call, x[1], w[0], dims[1]);
  const Window window = Window::of(call.attributes, std::ssize(x) - 2);
  const Ints extra = call.attributes.has("outputPads") ? call.attributes.ints("outputPads") : Ints(window.axes(), 0);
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

Constants evaluateConv(const Call& call, const Types& results) {
  const Ints& in = call.constant(0)->dims();
  const Ints& w = call.constant(1)->dims();
  auto result = std::make_shared<Tensor>(Element::F32, results[0].staticDims());
  const Ints positions = spatial(result->dims());
  const Window window = Window::of(call.attributes, std::ssize(positions)).explicitFor(spatial(in), spatial(w));
  const Ints offsets = tapOffsets(window, spatial(w), positions, spatial(in));
  const Floats x = toFloats(*call.constant(0));
  const Floats weights = toFloats(*call.constant(1));
  const int64_t rows = w[0] / groupOf(call);
  const int64_t depth = w[1] * product(spatial(w));
  const int64_t area = product(spatial(in));
  Tensor columns(Element::F32, {depth, product(positions)});
  for (int64_t part = 0; part < in[0] * groupOf(call) && result->count() > 0; ++part) {
    float* column = columns.elements<float>().data();
    for (int64_t channel = part * w[1]; channel < (part + 1) * w[1]; ++channel) {
      for (const int64_t offset : offsets) *column++ = offset < 0 ? 0 : x[channel * area + offset];
    }
    kernels::multiply(&weights[part % groupOf(call) * rows * depth], columns.elements<float>().data(),
                      &result->elements<float>()[part * rows * product(positions)], rows, depth, product(positions));
  }
  return withBias(call, result);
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
  const int64_t depth = w[0] / groupOf(call);
  const int64_t rows = w[1] * product(spatial(w));
  const int64_t area = product(spatial(in));
  const Floats weights =
      toFloats(*recipe::transposed(recipe::reshaped(call.constant(1), {groupOf(call), depth, rows}), {0, 2, 1}));
  Tensor columns(Element::F32, {rows, area});
  for (int64_t part = 0; part < in[0] * groupOf(call) && area > 0; ++part) {
    float* column = columns.elements<float>().data();
    kernels::multiply(&weights[part % groupOf(call) * rows * depth], &x[part * depth * area], column, rows, depth,
                      area);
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

const OpDef Conv{"Conv", 2, 3, inferConv, evaluateConv};
const OpDef ConvTranspose{"ConvTranspose", 2, 3, inferConvTranspose, evaluateConvTranspose};

}  // namespace tomnn::op
