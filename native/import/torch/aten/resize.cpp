// Interpolation and sampling.
#include "ops/expansions/resize.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "import/torch/aten/table.hpp"
#include "ops/builders/patches.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/expansions/pooling.hpp"

namespace tomnn::torch {
namespace {

// Such a factor gives the same size and step in floats as in doubles, and leaves a size as it is only if it is 1.
bool isPlainFactor(double factor) { return std::fmod(factor, factor < 1 ? 1.0 / 64 : 0.5) == 0; }

Value* scaledSize(compose::Doubles& doubles, Value* size, double factor) {
  return doubles.rounded(op::Floor, doubles.binary(op::Mul, size, doubles.constant(factor)));
}

// PyTorch steps by 1 / factor. Its kernel for small images takes a size that stays or doubles at its word instead.
Value* nearestByFactors(AtenCall& call, Builder& build, std::span<const double> factors, bool isExact) {
  constexpr int64_t kSmallImage = 128;
  Value* x = call.tensor(0);
  Values from;
  Values to;
  for (const double factor : factors) {
    from.push_back(realDim(build, x, std::ssize(from) + 2));
    to.push_back(scaledSize(call.tensors.doubles, from.back(), factor));
  }
  for (size_t axis = factors.size(); axis-- > 0;) {
    if (factors[axis] == 1) continue;
    Value* step = build.scalar(Element::F32, 1 / factors[axis]);
    for (const int64_t multiple : factors.size() == 2 && !isExact ? Ints{1, 2} : Ints{}) {
      Value* isSmall = build.lessOrEqual(build.add(to[0], to[1]), kSmallImage);
      Value* isMultiple = build.equal(to[axis], build.mul(from[axis], multiple));
      step = build.select(build.binary(op::And, isSmall, isMultiple), 1 / static_cast<float>(multiple), step);
    }
    Value* places = realIota(build, build.cast(to[axis], Element::I64));
    Value* positions = build.mul(isExact ? build.add(places, 0.5F) : places, step);
    x = build.gather(x, build.cast(build.min(positions, build.sub(from[axis], 1)), Element::I64),
                     static_cast<int64_t>(axis) + 2);
  }
  return x;
}

// A float next to the factor, whose product with the size in floats has the whole part that PyTorch's has in doubles.
// Linear interpolation ignores the factor where the size stays.
Value* floatFactor(AtenCall& call, Builder& build, int64_t axis, double factor, bool isLinear) {
  constexpr float kNudge = 0x1p-22F;
  if (isPlainFactor(factor)) return build.floats({1}, {static_cast<float>(factor)});
  Value* from = realDim(build, call.tensor(0), axis);
  Value* to = scaledSize(call.tensors.doubles, from, factor);
  Value* shortfall = build.sub(to, build.unary(op::Floor, build.mul(from, factor)));
  Value* nudged = build.add(build.mul(shortfall, factor * kNudge), factor);
  return build.unsqueeze(isLinear ? build.select(build.notEqual(to, from), nudged, 1) : nudged, {0});
}

Value* resampleByFactors(AtenCall& call, Builder& build, const Object& list, const Resampling& resampling) {
  std::vector<double> factors;
  for (const Object& factor : itemsOf(list)) {
    if (!factor.isKnownNumber()) failKind(factor, "a number");
    require(factor.real > 0 && std::isfinite(factor.real), "the scale ", factor.real, " must be positive");
    factors.push_back(factor.real);
  }
  require(factors.size() == resampling.axes.size(), "each spatial axis needs one scale");
  if (resampling.mode == "nearest" && !std::ranges::all_of(factors, isPlainFactor))
    return nearestByFactors(call, build, factors, resampling.coordinates == "pixelCentre");
  Values scales;
  for (size_t i = 0; i < factors.size(); ++i)
    scales.push_back(
        floatFactor(call, build, resampling.axes[i], factors[i], resampling.mode == "linear" || resampling.antialias));
  return build.apply(op::Resize, {call.tensor(0), build.concat(scales, 0)}, resampling.attributes());
}

// (x, sizes[, alignCorners], scales), where the scales are a list, or one argument for each axis.
Value* resample(AtenCall& call, Builder& build, int64_t axes, Resampling resampling) {
  Value* x = call.tensor(0);
  require(x->type.rank() == axes + 2, "a batch with ", axes, " spatial axes is needed, not ", describe(x->type));
  resampling.axes = compose::axisRange(2, axes + 2);
  size_t next = 2;
  if (resampling.mode != "nearest") resampling.coordinates = call.flag(next++) ? "alignCorners" : "halfPixel";
  if (resampling.antialias && resampling.coordinates == "alignCorners")
    AtenCall::refuse("antialias with align_corners");
  if (!call.has(1)) return resampleByFactors(call, build, call.at(next), resampling);
  Objects scales = call.leading(next + static_cast<size_t>(axes));
  scales.erase(scales.begin(), scales.end() - axes);
  // A whole scale beside a size says nothing more. Any other sets the step.
  if (std::ranges::any_of(scales, [](const Object& scale) {
        return !scale.is(Kind::None) && (!scale.is(Kind::Float) || std::floor(scale.real) != scale.real);
      })) {
    Value* y = resampleByFactors(call, build, call.heap.make(Kind::List, scales), resampling);
    return build.reshape(y, {build.shapeOf(x, 0, 2), build.list(call.sizes(1))});
  }
  return build.apply(op::Resize, {x, build.list(call.sizes(1))}, resampling.attributes());
}

template <int64_t axes, bool isExact>
Value* importNearest(AtenCall& call, Builder& build) {
  return resample(call, build, axes, {.coordinates = isExact ? "pixelCentre" : "asymmetric", .bySteps = true});
}

template <int64_t axes>
Value* importLinearResize(AtenCall& call, Builder& build) {
  return resample(call, build, axes, {.mode = "linear"});
}

Value* importCubic(AtenCall& call, Builder& build) { return resample(call, build, 2, {.mode = "cubic"}); }

Value* importGridSample(AtenCall& call, Builder& build) {
  constexpr std::array kModes{"linear", "nearest", "cubic"};
  constexpr std::array kPaddings{"zeros", "border", "reflection"};
  const int64_t mode = call.integer(2);
  const int64_t padding = call.integer(3);
  require(std::min(mode, padding) >= 0 && std::max(mode, padding) < 3, "the mode is not known");
  return build.apply(
      op::GridSample, {call.tensor(0), call.tensor(1)},
      {{attr::mode, kModes.at(mode)}, {attr::padding, kPaddings.at(padding)}, {attr::alignCorners, call.flag(4)}});
}

Value* importAffineGrid(AtenCall& call, Builder& build) {
  const Operands shape = call.sizes(1);
  require(shape.size() == 4 || shape.size() == 5, "the size must be that of a batch of images or volumes");
  Values sizes;
  for (const Operand& size : std::span(shape).subspan(2)) sizes.push_back(build.scalar(Element::I64, size));
  return affineGrid(build, call.tensor(0), sizes, call.flag(2));
}

// Dilations, padding and strides, from that argument on.
Window patchWindow(AtenCall& call, size_t first) {
  const Ints pads = call.perAxis(first + 1, 2, {0});
  return {call.perAxis(first + 2, 2, {1}), call.perAxis(first, 2, {1}), {pads[0], pads[1], pads[0], pads[1]}};
}

// (x, kernel, dilations, padding, strides) -> [batch, channels * kernel, windows]
Value* importPatches(AtenCall& call, Builder& build) {
  const Pooling pooling = Pooling::of(Pooling{call.perAxis(1, 2, {}), patchWindow(call, 2)}.attributes());
  Value* x = call.batch(2);
  Value* windows = x;
  for (const size_t axis : {1, 0})
    windows = takeWindows(build, windows, pooling, axis, placeWindows(build, x, pooling, axis), 0);
  windows = build.transpose(windows, {0, 1, 2, 4, 3, 5});
  return build.reshape(windows, {build.dim(x, 0), compose::countOf(build, windows, 1, 4), -1});
}

// (patches, sizes, kernel, dilations, padding, strides)
Value* importFold(AtenCall& call, Builder& build) {
  Values sizes;
  Values kernel;
  for (const Operand& size : call.sizes(1)) sizes.push_back(build.scalar(Element::I64, size));
  for (const int64_t size : call.perAxis(2, 2, {})) kernel.push_back(build.scalar(Element::I64, size));
  require(sizes.size() == 2, "two sizes are needed");
  return foldPatches(build, call.batch(1), sizes, kernel, patchWindow(call, 3));
}

// (x, regions[R, 5], scale, height, width, samples, aligned)
Value* importRoiAlign(AtenCall& call, Builder& build) {
  Value* regions = call.tensor(1);
  Value* images = build.cast(build.gather(regions, 0, 1), Element::I64);
  return build.apply(op::RoiAlign, {call.tensor(0), build.slice(regions, 1, 1, kEnd), images},
                     {{attr::size, Ints{call.integer(3), call.integer(4)}},
                      {attr::scale, call.real(2)},
                      {attr::samples, std::max<int64_t>(call.integer(5), 0)},
                      {attr::aligned, call.flag(6)},
                      {attr::takesMax, false}});
}

// (x, weight, offsets, mask, bias, two strides, two pads, two dilations, groups, offset groups, uses the mask)
Value* importDeformableConv(AtenCall& call, Builder& build) {
  const auto pair = [&](size_t first) { return Ints{call.integer(first), call.integer(first + 1)}; };
  const Ints pads = pair(7);
  call.ignore(3);
  const Deformation deformation{call.tensor(2), call.flag(13) ? call.tensor(3) : nullptr, call.integer(12)};
  require(call.tensor(0)->type.rank() == 4, "a batch of images is needed, not ", describe(call.tensor(0)->type));
  return deformableConv(build, call.tensor(0), call.tensor(1), call.tensor(4), deformation,
                        {pair(5), pair(9), {pads[0], pads[1], pads[0], pads[1]}}, call.integer(11));
}

Value* importAntialiased(AtenCall& call, Builder& build) {
  const char* mode = call.name == "_upsample_bicubic2d_aa" ? "cubic" : "linear";
  return resample(call, build, 2, {.mode = mode, .cubicA = -0.5F, .excludeOutside = true, .antialias = true});
}

// (x, regions[R, 5], scale, height, width)
Object importRoiPool(AtenCall& call, Builder& build) {
  Value* regions = call.tensor(1);
  Value* images = build.cast(build.gather(regions, 0, 1), Element::I64);
  return call.firstOf(
      call.result(build.apply(op::RoiMaxPool, {call.tensor(0), build.slice(regions, 1, 1, kEnd), images},
                              {{attr::size, Ints{call.integer(3), call.integer(4)}}, {attr::scale, call.real(2)}})),
      2);
}

}  // namespace

OpRows resizeOps() {
  return {
      {"upsample_nearest1d", importNearest<1, false>},
      {"upsample_nearest2d", importNearest<2, false>},
      {"upsample_nearest3d", importNearest<3, false>},
      {"_upsample_nearest_exact2d", importNearest<2, true>},
      {"upsample_linear1d", importLinearResize<1>},
      {"upsample_bilinear2d", importLinearResize<2>},
      {"upsample_trilinear3d", importLinearResize<3>},
      {"upsample_bicubic2d", importCubic},
      {"grid_sampler grid_sampler_2d grid_sampler_3d", importGridSample},
      {"affine_grid_generator", importAffineGrid},
      {"im2col", importPatches},
      {"col2im", importFold},
      {"torchvision::roi_align", importRoiAlign},
      {"torchvision::deform_conv2d", importDeformableConv},
      {"_upsample_nearest_exact1d", importNearest<1, true>},
      {"_upsample_nearest_exact3d", importNearest<3, true>},
      {"_upsample_bilinear2d_aa _upsample_bicubic2d_aa", importAntialiased, "Without `align_corners`."},
      {"torchvision::roi_pool", importRoiPool},
  };
}

}  // namespace tomnn::torch
