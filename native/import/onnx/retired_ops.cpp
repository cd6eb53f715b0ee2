// The experimental ops of the first opsets, which converters for Caffe, Core ML and CNTK wrote.
#include "import/onnx/table.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/inference.hpp"
#include "support/checked.hpp"

namespace tomnn::onnx {
namespace {

Value* importImageScaler(OnnxNode& node, Builder& build) {
  const Floats bias = node.floats("bias", {0});
  return build.add(build.mul(node.input(0), node.real("scale", 1)), build.floats({std::ssize(bias), 1, 1}, bias));
}

Value* importAffine(OnnxNode& node, Builder& build) {
  return build.add(build.mul(node.input(0), node.real("alpha", 1)), node.real("beta", 0));
}

Value* importScale(OnnxNode& node, Builder& build) { return build.mul(node.input(0), node.real("scale", 1)); }

template <const OpDef& op>
Value* importStretched(OnnxNode& node, Builder& build) {
  return build.mul(build.unary(op, build.mul(node.input(0), node.real("beta"))), node.real("alpha"));
}

// The border is left, top, right and bottom. A `scale` is the height and the width of what stays.
Value* importCrop(OnnxNode& node, Builder& build) {
  const Ints border = node.ints("border");
  const Ints sizes = node.ints("scale", {});
  if (border.size() != 4) node.refuse("border");
  if (!sizes.empty() && sizes.size() != 2) node.refuse("scale");
  Value* x = node.input(0);
  for (const int64_t axis : {2, 3}) {
    const int64_t start = border[3 - axis];
    x = build.slice(
        x, axis, start,
        sizes.empty() ? build.sub(build.dim(x, axis), border[5 - axis]) : build.add(start, sizes[axis - 2]));
  }
  return x;
}

Value* importDynamicSlice(OnnxNode& node, Builder& build) {
  const int64_t count = product(node.input(1)->type.staticDims());
  require(count <= node.input(0)->type.rank(), "there are more bounds than axes");
  const Ints axes = node.hasInput(3) ? node.intsInput(3) : compose::axisRange(0, count);
  return build.apply(op::Slice, {node.input(0), build.list({node.input(1)}), build.list({node.input(2)})},
                     {{attr::axes, axes}, {attr::steps, Ints(axes.size(), 1)}});
}

Value* importConstantFill(OnnxNode& node, Builder& build) {
  const bool isShape = node.flag("input_as_shape");
  Value* shape = !node.hasInput(0) ? build.ints(node.ints("shape"))
                 : isShape         ? node.input(0)
                                   : build.shapeOf(node.input(0));
  const DataType type = node.dataType("dtype", DataType::Float);
  node.setOutputType(0, type);
  return build.fill({shape, build.ints(node.ints("extra_shape", {}))}, elementOf(type), node.real("value", 0));
}

}  // namespace

OpRows retiredOps() {
  return {
      {"ImageScaler", importImageScaler},
      {"Affine", importAffine},
      {"Scale", importScale},
      {"ScaledTanh", importStretched<op::Tanh>},
      {"ParametricSoftplus", importStretched<op::Softplus>},
      {"Crop", importCrop},
      {"DynamicSlice", importDynamicSlice},
      {"ConstantFill", importConstantFill},
  };
}

}  // namespace tomnn::onnx
