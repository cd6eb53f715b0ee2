#include "import/onnx/table.hpp"
#include "ops/builders/patches.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"
#include "support/limits.hpp"

namespace tomnn::onnx {
namespace {

// The entries of an integer vector from `first` on, as i64 scalars.
Values entriesFrom(Builder& build, Value* vector, int64_t first) {
  const Ints dims = vector->type.staticDims();
  require(dims.size() == 1 && dims[0] > first && dims[0] <= limits::kRank, describe(vector->type),
          " does not list sizes");
  for (const Dim& size : vector->type.contents.value_or(Dims{})) {
    require(!size.isStatic() || size.value() >= 0, "the size ", size.value(), " is negative");
  }
  Values entries;
  for (int64_t i = first; i < dims[0]; ++i) entries.push_back(build.cast(entryAt(build, vector, 0, i), Element::I64));
  return entries;
}

Value* importGridSample(OnnxNode& node, Builder& build) {
  std::string mode = node.text("mode", "linear");
  if (mode == "bilinear" || mode == "bicubic") mode.erase(0, 2);
  Value* x = node.input(0);
  Value* grid = node.input(1);
  if (grid->type.hasRank()) x = assumeRank(build, x, grid->type.rank());
  grid = assumeRank(build, grid, x->type.rank());
  const Attributes attributes{{attr::mode, mode},
                              {attr::padding, node.text("padding_mode", "zeros")},
                              {attr::alignCorners, node.flag("align_corners")}};
  Value* result = build.apply(op::GridSample, {build.cast(x, Element::F32), grid}, attributes);
  return build.cast(result, x->type.element);
}

Value* importAffineGrid(OnnxNode& node, Builder& build) {
  return affineGrid(build, node.input(0), entriesFrom(build, node.input(1), 2), node.flag("align_corners"));
}

Value* importRoiAlign(OnnxNode& node, Builder& build) {
  const std::string mode = node.text("mode", "avg");
  if (mode != "avg" && mode != "max") node.refuse("mode");
  const std::string coordinates =
      node.text("coordinate_transformation_mode", node.opset() >= 16 ? "half_pixel" : "output_half_pixel");
  if (coordinates != "half_pixel" && coordinates != "output_half_pixel") node.refuse("coordinate_transformation_mode");
  const Values operands{assumeRank(build, node.input(0), 4), assumeRank(build, node.input(1), 2),
                        assumeRank(build, node.input(2), 1)};
  return build.apply(op::RoiAlign, operands,
                     {{attr::size, Ints{node.integer("output_height", 1), node.integer("output_width", 1)}},
                      {attr::scale, node.real("spatial_scale", 1)},
                      {attr::samples, node.integer("sampling_ratio", 0)},
                      {attr::aligned, coordinates == "half_pixel"},
                      {attr::takesMax, mode == "max"}});
}

Value* importMaxRoiPool(OnnxNode& node, Builder& build) {
  Value* regions = assumeRank(build, node.input(1), 2);
  Value* images = build.cast(entryAt(build, regions, 1, 0), Element::I64);
  return build.apply(op::RoiMaxPool, {assumeRank(build, node.input(0), 4), build.slice(regions, 1, 1, kEnd), images},
                     {{attr::size, node.ints("pooled_shape")}, {attr::scale, node.real("spatial_scale", 1)}});
}

Value* importCol2Im(OnnxNode& node, Builder& build) {
  const Values sizes = entriesFrom(build, node.input(1), 0);
  const Values kernel = entriesFrom(build, node.input(2), 0);
  require(sizes.size() == kernel.size(), "image_shape and block_shape must be equally long");
  return foldPatches(build, assumeRank(build, node.input(0), 3), sizes, kernel,
                     readExplicitWindow(node, std::ssize(sizes)));
}

Value* importDeformConv(OnnxNode& node, Builder& build) {
  node.ignore("kernel_shape");
  Value* x = node.input(0);
  require(x->type.rank() > 2, describe(x->type), " has no spatial axis");
  const Deformation deformation{node.input(2), node.optionalInput(4), node.integer("offset_group", 1)};
  const Window window = readExplicitWindow(node, x->type.rank() - 2);
  return deformableConv(build, x, node.input(1), node.optionalInput(3), deformation, window, node.integer("group", 1));
}

}  // namespace

OpRows samplingOps() {
  return {
      {"AffineGrid", importAffineGrid, Since{20}},
      {"Col2Im", importCol2Im, Since{18}},
      {"DeformConv", importDeformConv, Since{19}, "The weights need a static shape."},
      {"GridSample", importGridSample, Since{16}},
      {"MaxRoiPool", importMaxRoiPool},
      {"RoiAlign", importRoiAlign, Since{10}},
      {"com.microsoft.GridSample", importGridSample},
  };
}

}  // namespace tomnn::onnx
