// Convolutions, and the other layers that multiply by a matrix.

#include "import/caffe/table.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/expansions/pooling.hpp"

namespace tomnn::caffe {
namespace {

// A setting with one value for all spatial axes, one for each, or one each for the height and the width.
Ints perAxis(const Params& params, std::string_view name, std::string_view stem, size_t axes, int64_t fallback) {
  const std::string height = cat(stem, "_h");
  const std::string width = cat(stem, "_w");
  Ints values = params.integers(name);
  if (params.has(height) || params.has(width)) {
    require(values.empty() && axes == 2, "'", height, "' and '", width, "' are for two axes, in place of '", name, "'");
    return {params.integer(height, 0), params.integer(width, 0)};
  }
  if (values.size() <= 1) values.resize(axes, values.empty() ? fallback : int64_t{values[0]});
  require(values.size() == axes, "'", name, "' has ", values.size(), " values for ", axes, " axes");
  return values;
}

// The kernel and the window of a convolution.
Pooling geometryOf(const Params& params, const Value* x) {
  params.ignore({"force_nd_im2col"});
  require(x->type.rank() > 2, describe(x->type), " has no spatial axis");
  if (checkedAxis(params.integer("axis", 1), x->type.rank()) != 1) refuseSetting("a channel axis other than 1");
  const auto axes = static_cast<size_t>(x->type.rank() - 2);
  Pooling geometry{perAxis(params, "kernel_size", "kernel", axes, 0),
                   {perAxis(params, "stride", "stride", axes, 1), perAxis(params, "dilation", "dilation", axes, 1),
                    perAxis(params, "pad", "pad", axes, 0)}};
  for (size_t axis = 0; axis < axes; ++axis) geometry.window.pads.push_back(int64_t{geometry.window.pads[axis]});
  return Pooling::of(geometry.attributes());
}

Dim shareOf(const Dim& channels, int64_t group) {
  if (!channels.isStatic()) return Dim::unknown();
  require(channels.value() % group == 0, channels.value(), " channels do not make ", group, " groups");
  return channels.value() / group;
}

enum class Kind : uint8_t { Plain, Depthwise, Transposed };

// Each bottom gives a top, by the same weights.
Values convolve(Layer& layer, Builder& build, Kind kind) {
  const Params params = layer.params("convolution_param");
  const Pooling geometry = geometryOf(params, layer.bottom());
  const Dim channels = layer.bottom()->type.dim(1);
  const int64_t outputs = params.positive("num_output");
  const int64_t depth = channels.isStatic() ? channels.value() : outputs;
  const int64_t group = params.positive("group", kind == Kind::Depthwise ? depth : 1);
  const Dim inputShare = shareOf(channels, group);
  const Dim outputShare = shareOf(outputs, group);
  Dims shape = kind == Kind::Transposed ? Dims{channels, outputShare} : Dims{outputs, inputShare};
  shape.insert(shape.end(), geometry.kernel.begin(), geometry.kernel.end());
  Values operands{nullptr, layer.weight(shape, params.child("weight_filler"))};
  if (Value* bias = layer.bias(params, {outputs})) operands.push_back(bias);

  Attributes attributes = geometry.window.attributes();
  if (group != 1) attributes.set({attr::group, group});
  if (kind == Kind::Transposed) attributes.set({attr::outputPads, Ints(geometry.axes(), 0)});
  Values tops;
  for (Value* x : layer.bottoms()) {
    operands[0] = x;
    tops.push_back(build.apply(kind == Kind::Transposed ? op::ConvTranspose : op::Conv, operands, attributes));
  }
  return tops;
}

Values importConvolution(Layer& layer, Builder& build) { return convolve(layer, build, Kind::Plain); }
Values importDepthwise(Layer& layer, Builder& build) { return convolve(layer, build, Kind::Depthwise); }
Values importDeconvolution(Layer& layer, Builder& build) { return convolve(layer, build, Kind::Transposed); }

Values importIm2col(Layer& layer, Builder& build) {
  Value* x = layer.image();
  const Pooling geometry = geometryOf(layer.params("convolution_param"), x);
  const WindowPlacement rows = placeWindows(build, x, geometry, 0);
  const WindowPlacement columns = placeWindows(build, x, geometry, 1);
  Value* windows = takeWindows(build, takeWindows(build, x, geometry, 1, columns, 0), geometry, 0, rows, 0);
  return {
      build.reshape(build.transpose(windows, {0, 1, 2, 4, 3, 5}), {build.dim(x, 0), -1, rows.count, columns.count})};
}

Values importInnerProduct(Layer& layer, Builder& build) {
  const Params params = layer.params("inner_product_param");
  const int64_t outputs = params.positive("num_output");
  Value* x = layer.bottom();
  x = compose::mergeAxesFrom(build, x, checkedAxis(params.integer("axis", 1), x->type.rank()));
  const Dim inputs = x->type.dim(-1);
  const Params filler = params.child("weight_filler");
  Value* weight = params.flag("transpose", false) ? layer.weight({inputs, outputs}, filler)
                                                  : build.transpose(layer.weight({outputs, inputs}, filler), {1, 0});
  Value* y = build.matMul(x, weight);
  Value* bias = layer.bias(params, {outputs});
  return {bias != nullptr ? build.add(y, bias) : y};
}

Values importEmbed(Layer& layer, Builder& build) {
  const Params params = layer.params("embed_param");
  const int64_t outputs = params.positive("num_output");
  Value* table = layer.weight({params.positive("input_dim"), outputs});
  Value* y = build.gather(table, build.cast(layer.bottom(), Element::I64), 0);
  Value* bias = layer.bias(params, {outputs});
  return {bias != nullptr ? build.add(y, bias) : y};
}

}  // namespace

OpRows linearLayers() {
  return {
      {"Convolution", importConvolution, "The channels must be on axis 1."},
      {"ConvolutionDepthwise", importDepthwise, "From the MobileNet forks."},
      {"Deconvolution", importDeconvolution, "The channels must be on axis 1."},
      {"DepthwiseConvolution", importDepthwise, "From the MobileNet forks."},
      {"Embed", importEmbed},
      {"Im2col", importIm2col, "Two spatial axes."},
      {"InnerProduct", importInnerProduct},
  };
}

}  // namespace tomnn::caffe
