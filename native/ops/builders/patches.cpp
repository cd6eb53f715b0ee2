#include "ops/builders/patches.hpp"

#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/inference.hpp"
#include "support/checked.hpp"

namespace tomnn {
namespace {

// i64[kernel, windows]: the position of each tap in the padded axis.
Value* tapPositions(Builder& build, const Window& window, size_t axis, Operand kernel, Value* windows) {
  Value* taps = build.mul(build.iota(kernel), window.dilations[axis]);
  return build.add(build.unsqueeze(taps, {1}), build.mul(build.iota(windows), window.strides[axis]));
}

}  // namespace

Value* affineGrid(Builder& build, Value* theta, const Values& sizes, bool alignCorners) {
  const int64_t axes = std::ssize(sizes);
  require(compatible(theta->type, {Element::F32, Dims{Dim::unknown(), axes, axes + 1}}), "the matrices ",
          describe(theta->type), " do not map ", axes, " axes");
  const auto column = [&](int64_t index) {
    Ints shape(axes + 2, 1);
    shape.front() = 0;
    shape.back() = axes;
    return build.reshapeKeeping(entryAt(build, theta, 2, index), shape);
  };
  Value* grid = column(axes);
  for (int64_t axis = 0; axis < axes; ++axis) {
    Value* size = build.cast(sizes[axis], Element::F32);
    Value* last = build.sub(size, 1);
    Value* centred = build.sub(build.mul(realIota(build, sizes[axis]), 2), last);
    Value* coordinates = build.div(centred, alignCorners ? build.max(last, 1) : size);
    grid = build.add(grid, build.mul(placeAt(build, coordinates, axis + 1, axes + 2), column(axes - 1 - axis)));
  }
  return grid;
}

Value* foldPatches(Builder& build, Value* x, const Values& sizes, const Values& kernel, const Window& window) {
  require(x->type.rank() == 3, "patches must have 3 axes, unlike ", describe(x->type));
  const size_t axes = sizes.size();
  // Where each tap of each window lies in the flat padded image: [taps, windows].
  Value* places = build.fill({1, 1}, Element::I64, 0);
  Value* area = build.scalar(Element::I64, 1);
  Operands paddedSizes;
  for (size_t axis = 0; axis < axes; ++axis) {
    Value* padded = build.add(sizes[axis], checkedAdd(window.pads[axis], window.pads[axes + axis]));
    Value* slack = build.sub(build.sub(padded, 1), build.mul(build.sub(kernel[axis], 1), window.dilations[axis]));
    Value* windows = build.add(build.div(slack, window.strides[axis]), 1);
    Value* own = build.unsqueeze(tapPositions(build, window, axis, kernel[axis], windows), {0, 2});
    Value* taps = build.mul(build.dim(places, 0), kernel[axis]);
    places = build.reshape(build.add(build.unsqueeze(build.mul(places, padded), {1, 3}), own), {taps, -1});
    area = build.mul(area, padded);
    paddedSizes.emplace_back(padded);
  }
  require(!conflict(places->type.dim(1), x->type.dim(2)), "the image has room for other patches than ",
          describe(x->type));
  Value* batch = build.dim(x, 0);
  Value* channels = build.div(build.dim(x, 1), build.dim(places, 0));
  Value* planes = build.mul(batch, channels);
  Value* updates = build.transpose(build.reshape(x, {planes, -1}), {1, 0});
  Value* zeros = build.fill({area, planes}, x->type.element, 0);
  Value* sums = build.scatterND(zeros, build.reshape(places, {-1, 1}), updates, "add");
  Value* image = build.reshape(build.transpose(sums, {1, 0}), {batch, channels, build.list(paddedSizes)});
  for (size_t axis = 0; axis < axes; ++axis) {
    const int64_t after = window.pads[axes + axis];
    image = build.slice(image, static_cast<int64_t>(axis) + 2, window.pads[axis], after > 0 ? -after : kEnd);
  }
  return image;
}

Value* deformableConv(Builder& build, Value* x, Value* weight, Value* bias, const Deformation& deformation,
                      const Window& window, int64_t group) {
  const int64_t rank = x->type.rank();
  const int64_t axes = rank - 2;
  require(axes > 0 && weight->type.rank() == rank && deformation.offsets->type.rank() == rank,
          "the weights and the offsets must have as many axes as ", describe(x->type));
  require(deformation.groups > 0, "there cannot be ", deformation.groups, " groups of offsets");
  const Ints weightDims = weight->type.staticDims();
  const Ints kernel(weightDims.begin() + 2, weightDims.end());
  const int64_t taps = product(kernel);
  require(taps > 0, "the kernel ", kernel, " is empty");
  require(!conflict(deformation.offsets->type.dim(1), checkedMul(checkedMul(deformation.groups, taps), axes)),
          "the offsets ", describe(deformation.offsets->type), " do not fit the kernel ", kernel);
  Value* batch = build.dim(x, 0);
  Value* images = build.mul(batch, deformation.groups);
  Value* resultSizes = build.shapeOf(deformation.offsets, 2, rank);
  Value* offsets = build.reshape(deformation.offsets, {images, taps, axes, resultSizes});

  Values coordinates(axes);
  int64_t inner = taps;
  for (int64_t axis = 0; axis < axes; ++axis) {
    inner /= kernel[axis];
    Value* own = build.binary(op::FloorMod, build.div(build.iota(taps), inner), kernel[axis]);
    Value* all = tapPositions(build, window, axis, kernel[axis], build.dim(offsets, axis + 3));
    Value* plain = build.cast(build.sub(build.gather(all, own, 0), window.pads[axis]), Element::F32);
    Ints shape(rank, 1);
    shape[1] = taps;
    shape[axis + 2] = -1;
    Value* pixel = build.add(entryAt(build, offsets, 2, axis), build.reshapeKeeping(plain, shape));
    Value* coordinate = build.sub(build.div(build.add(build.mul(pixel, 2), 1), realDim(build, x, axis + 2)), 1);
    coordinates[axes - 1 - axis] = build.unsqueeze(coordinate, {rank});
  }
  // The taps are stacked along the grid's first axis, and then become channels.
  Value* laterSizes = build.shapeOf(deformation.offsets, 3, rank);
  Value* stacked = build.mul(build.dim(offsets, 3), taps);
  Value* grid = build.reshape(build.concat(coordinates, rank), {images, stacked, laterSizes, axes});
  const int64_t channels = checkedMul(weightDims[1], group);
  require(!conflict(x->type.dim(1), channels) && channels % deformation.groups == 0, "the channels of ",
          describe(x->type), " do not fit the weights and the groups");
  Value* grouped = build.reshape(x, {images, channels / deformation.groups, build.shapeOf(x, 2, rank)});
  Value* read = build.apply(op::GridSample, {grouped, grid}, {{attr::mode, "linear"}, {attr::padding, "zeros"}});
  if (deformation.mask) read = build.mul(read, build.reshape(deformation.mask, {images, 1, stacked, laterSizes}));
  Ints pointwise(rank, 1);
  pointwise[0] = weightDims[0];
  pointwise[1] = checkedMul(weightDims[1], taps);
  Value* patches = build.reshape(read, {batch, checkedMul(channels, taps), resultSizes});
  return build.conv(patches, build.reshapeKeeping(weight, pointwise), bias, Window::plain(axes), group);
}

}  // namespace tomnn
