// What PyTorch's exporter and OpenMMLab's write where ONNX had no op.
#include <array>

#include "import/onnx/table.hpp"
#include "ops/builders/indexing.hpp"
#include "ops/builders/normalization.hpp"
#include "ops/builders/patches.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::onnx {
namespace {

// An exporter writes a number as an attribute or as a constant input.
int64_t numberOf(OnnxNode& node, std::string_view name, size_t index) {
  return node.hasInput(index) ? node.intInput(index) : node.integer(name, 0);
}

Value* importGridSampler(OnnxNode& node, Builder& build) {
  constexpr std::array kModes{"linear", "nearest", "cubic"};
  constexpr std::array kPaddings{"zeros", "border", "reflection"};
  const auto mode = static_cast<uint64_t>(numberOf(node, "interpolation_mode", 2));
  const auto padding = static_cast<uint64_t>(numberOf(node, "padding_mode", 3));
  require(mode < kModes.size() && padding < kPaddings.size(), "the mode is not known");
  return build.apply(op::GridSample, {node.input(0), node.input(1)},
                     {{attr::mode, kModes[static_cast<size_t>(mode)]},
                      {attr::padding, kPaddings[static_cast<size_t>(padding)]},
                      {attr::alignCorners, numberOf(node, "align_corners", 4) != 0}});
}

Value* importAten(OnnxNode& node, Builder& build) {
  const std::string name = node.text("operator");
  for (const char* hint : {"overload_name", "cudnn_enabled", "cudnn_enable"}) node.ignore(hint);
  Value* x = node.input(0);
  if (name == "group_norm" && node.has("num_groups")) {
    Value* y = compose::groupNorm(build, x, node.integer("num_groups"), node.real("eps", 1e-5F));
    if (node.hasInput(1)) y = build.mul(y, compose::alongChannels(build, node.input(1), x->type.rank()));
    return node.hasInput(2) ? build.add(y, compose::alongChannels(build, node.input(2), x->type.rank())) : y;
  }
  if (name == "layer_norm" && node.has("normalized_shape")) {
    return compose::layerNorm(build, x, std::ssize(node.ints("normalized_shape")), node.real("eps", 1e-5F),
                              node.optionalInput(1), node.optionalInput(2));
  }
  if (name == "triu" || name == "tril")
    return compose::triangle(build, x, numberOf(node, "diagonal", 1), name == "triu");
  if (name == "cumsum" && x->type.element != Element::Bool && !node.hasInput(2))
    return build.apply(op::CumSum, {x}, {{attr::axis, numberOf(node, "dim", 1)}});
  if (name == "grid_sampler") return importGridSampler(node, build);
  fail(Code::UnsupportedOp, cat("PyTorch's op '", name, "' is not supported inside ONNX"),
       "Convert the model as torch.export.save or torch.jit.save writes it.");
}

// (x, offsets[, mask], weight[, bias])
Value* importMmcvDeformConv(OnnxNode& node, Builder& build) {
  const bool hasMask = node.opType() == "MMCVModulatedDeformConv2d";
  node.ignore("im2col_step");
  if (node.flag("bias") && !hasMask) node.refuse("bias");
  Ints pads = node.ints("padding");
  for (size_t axis = 0; axis < 2 && pads.size() > axis; ++axis) pads.push_back(int64_t{pads[axis]});
  const Window window = Window::of(Window{node.ints("stride"), node.ints("dilation"), pads}.attributes(), 2);
  const int64_t groups =
      node.has("deformable_groups") ? node.integer("deformable_groups") : node.integer("deform_groups", 1);
  const size_t weight = hasMask ? 3 : 2;
  return deformableConv(build, assumeRank(build, node.input(0), 4), node.input(weight), node.optionalInput(weight + 1),
                        {node.input(1), hasMask ? node.input(2) : nullptr, groups}, window, node.integer("groups", 1));
}

Value* importMmcvRoiAlign(OnnxNode& node, Builder& build) {
  if (node.text("mode", "avg") != "avg") node.refuse("mode");
  Value* regions = assumeRank(build, node.input(1), 2);
  Value* images = build.cast(entryAt(build, regions, 1, 0), Element::I64);
  return build.apply(op::RoiAlign, {assumeRank(build, node.input(0), 4), build.slice(regions, 1, 1, kEnd), images},
                     {{attr::size, Ints{node.integer("output_height"), node.integer("output_width")}},
                      {attr::scale, node.real("spatial_scale", 1)},
                      {attr::samples, std::max<int64_t>(node.integer("sampling_ratio", 0), 0)},
                      {attr::aligned, node.flag("aligned", true)},
                      {attr::takesMax, false}});
}

}  // namespace

OpRows exporterOps() {
  return {
      {"ATen org.pytorch.aten.ATen", importAten,
       "For `group_norm`, `layer_norm`, `triu`, `tril`, `cumsum` and `grid_sampler`."},
      {"mmdeploy.grid_sampler mmcv.grid_sampler", importGridSampler},
      {"mmdeploy.MMCVModulatedDeformConv2d mmcv.MMCVModulatedDeformConv2d mmdeploy.MMCVDeformConv2d "
       "mmcv.MMCVDeformConv2d",
       importMmcvDeformConv},
      {"mmdeploy.MMCVRoiAlign mmcv.MMCVRoiAlign", importMmcvRoiAlign, "In the mode `avg`."},
  };
}

}  // namespace tomnn::onnx
