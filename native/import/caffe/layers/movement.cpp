// Layers that move elements, or that make constants.
#include <algorithm>

#include "import/caffe/table.hpp"
#include "ops/builders/shapes.hpp"

namespace tomnn::caffe {
namespace {

// `oldName` is what the old format calls the axis.
int64_t axisOf(const Params& params, std::string_view oldName, const Value* x) {
  return checkedAxis(params.integer(params.has(oldName) ? oldName : "axis", 1), x->type.rank());
}

Values importSplit(Layer& layer, Builder& /*build*/) {
  Values tops(layer.topCount(), layer.bottom());
  return tops;
}

Values importSilence(Layer& layer, Builder& /*build*/) {
  layer.bottoms();
  return {};
}

Values importConcat(Layer& layer, Builder& build) {
  return {build.concat(layer.bottoms(), axisOf(layer.params("concat_param"), "concat_dim", layer.bottom()))};
}

Values importSlice(Layer& layer, Builder& build) {
  const Params params = layer.params("slice_param");
  Value* x = layer.bottom();
  const int64_t axis = axisOf(params, "slice_dim", x);
  const Dim& size = x->type.dim(axis);
  const auto count = static_cast<int64_t>(layer.topCount());
  const Ints points = params.integers("slice_point");
  Operands bounds{0};
  if (points.empty()) {
    require(!size.isStatic() || size.value() % count == 0, describe(x->type), " does not make ", count,
            " equal slices");
    for (int64_t i = 1; i < count; ++i) bounds.emplace_back(build.mul(build.div(build.dim(x, axis), count), i));
  }
  for (const int64_t point : points) {
    require(
        std::ssize(points) == count - 1 && point > bounds.back().integer && (!size.isStatic() || point < size.value()),
        "the points ", points, " do not cut ", describe(x->type), " into ", count, " slices");
    bounds.emplace_back(point);
  }
  bounds.emplace_back(kEnd);
  Values tops;
  for (int64_t i = 0; i < count; ++i) tops.push_back(build.slice(x, axis, bounds[i], bounds[i + 1]));
  return tops;
}

Values importCrop(Layer& layer, Builder& build) {
  const Params params = layer.params("crop_param");
  Value* x = layer.bottom();
  Value* model = layer.bottom(1);
  const int64_t rank = x->type.rank();
  const int64_t first = checkedAxis(params.integer("axis", 2), rank);
  Ints offsets = params.integers("offset");
  if (offsets.size() <= 1) offsets.resize(rank - first, offsets.empty() ? 0 : int64_t{offsets[0]});
  bool fits = model->type.rank() == rank && std::ssize(offsets) == rank - first;
  for (int64_t axis = first; fits && axis < rank; ++axis) {
    const Dim spare = x->type.dim(axis) - model->type.dim(axis);
    fits = offsets[axis - first] >= 0 && (!spare.isStatic() || spare.value() >= offsets[axis - first]);
  }
  require(fits, describe(model->type), " at the offsets ", offsets, " does not lie inside ", describe(x->type));
  Value* starts = build.ints(offsets);
  return {build.apply(op::Slice, {x, starts, build.add(starts, build.shapeOf(model, first, rank))},
                      {{attr::axes, compose::axisRange(first, rank)}, {attr::steps, Ints(offsets.size(), 1)}})};
}

// Replaces the axes [from, to) with `sizes`, where a 0 copies the size that is there.
Value* replaceAxes(Builder& build, Value* x, int64_t from, int64_t to, const Ints& sizes) {
  const int64_t rank = x->type.rank();
  require(from >= 0 && from <= to && to <= rank, describe(x->type), " has no axes from ", from, " to ", to);
  Operands shape(from, 0);
  shape.insert(shape.end(), sizes.begin(), sizes.end());
  if (to < rank) shape.emplace_back(build.shapeOf(x, to, rank));
  return build.apply(op::Reshape, {x, build.list(shape)});
}

Values importFlatten(Layer& layer, Builder& build) {
  const Params params = layer.params("flatten_param");
  Value* x = layer.bottom();
  const int64_t last = checkedAxis(params.integer("end_axis", -1), x->type.rank());
  return {replaceAxes(build, x, checkedAxis(params.integer("axis", 1), x->type.rank()), last + 1, {-1})};
}

Values importReshape(Layer& layer, Builder& build) {
  const Params params = layer.params("reshape_param");
  Value* x = layer.bottom();
  const int64_t axis = params.integer("axis", 0);
  const int64_t axes = params.integer("num_axes", -1);
  const int64_t from = axis < 0 ? x->type.rank() + axis + 1 : axis;
  return {
      replaceAxes(build, x, from, axes == -1 ? x->type.rank() : from + axes, params.child("shape").integers("dim"))};
}

Values importPermute(Layer& layer, Builder& build) {
  Ints order = layer.params("permute_param").integers("order");
  for (int64_t axis = 0; axis < layer.bottom()->type.rank(); ++axis) {
    if (std::ranges::find(order, axis) == order.end()) order.push_back(axis);
  }
  return {build.transpose(layer.bottom(), order)};
}

Values importTile(Layer& layer, Builder& build) {
  const Params params = layer.params("tile_param");
  Value* x = layer.bottom();
  Ints repeats(x->type.rank(), 1);
  repeats[checkedAxis(params.integer("axis", 1), x->type.rank())] = params.positive("tiles");
  return {build.apply(op::Tile, {x, build.ints(repeats)})};
}

Values importShuffleChannel(Layer& layer, Builder& build) {
  Value* x = layer.image();
  const int64_t group = layer.params("shuffle_channel_param").positive("group", 1);
  Value* groups = build.reshape(build.iota(build.dim(x, 1)), {group, -1});
  return {build.gather(x, build.reshape(build.transpose(groups, {1, 0}), {-1}), 1)};
}

Values importIm2seq(Layer& layer, Builder& build) {
  return {build.transpose(build.reshapeKeeping(layer.image(), {0, -1, 1, 0}), {0, 3, 2, 1})};
}

Values importBatchReindex(Layer& layer, Builder& build) {
  require(layer.bottom(1)->type.rank() == 1, "the indexes must have one axis");
  return {build.gather(layer.bottom(), build.cast(layer.bottom(1), Element::I64), 0)};
}

Values importParameter(Layer& layer, Builder& /*build*/) {
  return {layer.weight(toDims(layer.params("parameter_param").child("shape").integers("dim")))};
}

Values importDummyData(Layer& layer, Builder& build) {
  const Params params = layer.params("dummy_data_param");
  const std::vector<Params> fillers = params.children("data_filler");
  require(fillers.size() == 1 || fillers.size() == layer.topCount(), "each top needs a filler");
  Values tops;
  for (size_t i = 0; i < layer.topCount(); ++i) {
    const std::optional<Ints> shape = dummyShape(params, i);
    require(shape.has_value(), "the layer has no shape");
    tops.push_back(build.fill({build.ints(*shape)}, Element::F32, fillers[i % fillers.size()].real("value", 0)));
  }
  return tops;
}

}  // namespace

std::optional<Ints> dummyShape(const Params& params, size_t top) {
  const auto entryOf = [&](size_t count) {
    require(count == 1 || top < count, "the dummy data has no shape for its top ", top);
    return count == 1 ? 0 : top;
  };
  const std::vector<Params> shapes = params.children("shape");
  if (!shapes.empty()) return shapes[entryOf(shapes.size())].integers("dim");
  if (!params.has("num")) return std::nullopt;
  Ints shape;
  for (const std::string_view axis : {"num", "channels", "height", "width"}) {
    const Ints sizes = params.integers(axis);
    shape.push_back(sizes[entryOf(sizes.size())]);
  }
  return shape;
}

OpRows movementLayers() {
  return {
      {"BatchReindex", importBatchReindex},
      {"Concat", importConcat},
      {"Crop", importCrop},
      {"DummyData", importDummyData, "A constant if its `data_filler` is one, and otherwise an input."},
      {"Flatten", importFlatten},
      {"Im2Seq", importIm2seq, "As Im2seq."},
      {"Im2seq", importIm2seq, "From Alibaba's OCR fork: [N, C, H, W] to [N, W, 1, C * H]."},
      {"Parameter", importParameter},
      {"Permute", importPermute, "From SSD."},
      {"Reshape", importReshape},
      {"ShuffleChannel", importShuffleChannel, "From ShuffleNet."},
      {"Silence", importSilence},
      {"Slice", importSlice},
      {"Split", importSplit},
      {"Tile", importTile},
  };
}

}  // namespace tomnn::caffe
