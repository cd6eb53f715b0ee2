// MediaPipe's custom ops. Their options are the bytes of a C struct of 32-bit integers.
#include <cstring>

#include "import/tflite/table.hpp"
#include "ops/builders/channels_last.hpp"
#include "ops/inference.hpp"

namespace tomnn::tflite {
namespace {

enum Field : uint8_t { kPadding, kStrideW, kStrideH, kFilterW, kFilterH, kActivation };
constexpr int64_t kSame = 1;
constexpr int64_t kValid = 2;

Ints fieldsOf(const LiteNode& node, Field last) {
  const std::string bytes = node.customOptions();
  std::vector<int32_t> fields(last + 1);
  require(bytes.size() >= fields.size() * sizeof(int32_t), "the op's options are too short");
  std::memcpy(fields.data(), bytes.data(), fields.size() * sizeof(int32_t));
  require(fields[kPadding] == kSame || fields[kPadding] == kValid, "the padding ", fields[kPadding], " is not known");
  require(fields[kStrideW] > 0 && fields[kStrideH] > 0, "the strides must be positive");
  return {fields.begin(), fields.end()};
}

Value* importTransposeConvBias(LiteNode& node, Builder& build) {
  const Ints fields = fieldsOf(node, kStrideH);
  Value* x = node.input(0);
  Value* weight = build.transpose(node.input(1), {3, 0, 1, 2});
  Window window = Window::plain(2);
  window.strides = {fields[kStrideH], fields[kStrideW]};
  window.same = fields[kPadding] == kSame;
  Operands shape{build.dim(x, 0)};
  for (int64_t axis = 0; axis < 2; ++axis) {
    Value* size = build.mul(build.dim(x, axis + 1), window.strides[axis]);
    Value* overhang = build.sub(build.dim(weight, axis + 2), window.strides[axis]);
    if (window.same && !(overhang->constant() && toInts(*overhang->constant())[0] >= 0))
      fail(Code::UnsupportedAttribute, "with SAME padding, the kernel must be at least as large as the stride");
    shape.emplace_back(window.same ? size : build.add(size, overhang));
  }
  shape.emplace_back(build.dim(weight, 1));
  return compose::convTransposeLast(build, x, weight, node.input(2), window, build.list(shape));
}

// The height and width of windows that tile the image.
Ints tileOf(const LiteNode& node) {
  const Ints fields = fieldsOf(node, kActivation);
  if (fields[kFilterW] != fields[kStrideW] || fields[kFilterH] != fields[kStrideH] || fields[kActivation] != 0)
    fail(Code::UnsupportedAttribute, "the window must be as large as the stride, and have no activation");
  require(node.input(0)->type.rank() == 4, "the input must have 4 axes");
  return {fields[kFilterH], fields[kFilterW]};
}

// An index is a float: the maximum's place in its window, plus a tenth so that it truncates safely.
Values importMaxPoolWithArgmax(LiteNode& node, Builder& build) {
  const Ints tile = tileOf(node);
  Value* x = node.input(0);
  const Ints sizes = x->type.staticDims();
  if (sizes[1] % tile[0] != 0 || sizes[2] % tile[1] != 0)
    fail(Code::UnsupportedAttribute, cat("windows of ", tile, " must tile an image of ", sizes));
  const int64_t rows = sizes[1] / tile[0];
  const int64_t columns = sizes[2] / tile[1];
  Value* windows =
      build.transpose(build.reshape(x, {-1, rows, tile[0], columns, tile[1], sizes[3]}), {0, 1, 3, 2, 4, 5});
  windows = build.reshape(windows, {-1, rows, columns, tile[0] * tile[1], sizes[3]});
  Value* places = build.cast(build.apply(op::ArgMax, {windows}, {{attr::axis, 3}}), Element::F32);
  return {build.reduce(op::ReduceMax, windows, {3}, false), build.add(places, 0.1F)};
}

Value* importMaxUnpool(LiteNode& node, Builder& build) {
  const Ints tile = tileOf(node);
  Value* x = node.input(0);
  Value* places = build.reshape(build.iota(tile[0] * tile[1]), {tile[0], 1, tile[1], 1});
  Value* isMaximum = build.equal(build.unsqueeze(build.cast(node.input(1), Element::I64), {2, 4}), places);
  Value* windows = build.select(isMaximum, build.unsqueeze(x, {2, 4}), 0);
  return build.reshape(windows, {build.dim(x, 0), build.mul(build.dim(x, 1), tile[0]),
                                 build.mul(build.dim(x, 2), tile[1]), build.dim(x, 3)});
}

}  // namespace

OpRows mediaPipeOps() {
  constexpr std::string_view kTiles = "With windows that tile the image.";
  return {
      {"Convolution2DTransposeBias", importTransposeConvBias, OpKind::Custom},
      {"MaxPoolingWithArgmax2D", importMaxPoolWithArgmax, OpKind::Custom, kTiles},
      {"MaxUnpooling2D", importMaxUnpool, OpKind::Custom, kTiles},
  };
}

}  // namespace tomnn::tflite
