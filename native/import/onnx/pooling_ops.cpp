#include "import/onnx/table.hpp"
#include "ops/builders/pooling.hpp"
#include "ops/expansions/ops.hpp"

namespace tomnn::onnx {
namespace {

struct PoolAttributes {
  Pooling pooling;
  bool oddFirst;
};

PoolAttributes readPool(OnnxNode& node) {
  const Ints kernel = node.ints("kernel_shape");
  Pooling pooling{kernel, readExplicitWindow(node, std::ssize(kernel)), node.flag("ceil_mode")};
  const std::string padding = node.text("auto_pad", "NOTSET");
  if (padding != "NOTSET" && !padding.empty()) {
    if (padding != "VALID" && padding != "SAME_UPPER" && padding != "SAME_LOWER") node.refuse("auto_pad");
    pooling.window.pads.assign(2 * kernel.size(), 0);
    pooling.window.same = padding != "VALID";
  }
  return {pooling, padding == "SAME_LOWER"};
}

Values importMaxPool(OnnxNode& node, Builder& build) {
  const auto [pooling, oddFirst] = readPool(node);
  const bool columnMajor = node.flag("storage_order");
  Values results{pool(build, op::MaxPool, node.input(0), pooling, oddFirst)};
  if (node.wantsOutput(1)) results.push_back(maxPoolIndexes(build, node.input(0), pooling, oddFirst, columnMajor));
  return results;
}

Value* importAveragePool(OnnxNode& node, Builder& build) { return averagePoolOf(node, build, node.input(0)); }

Value* importLpPool(OnnxNode& node, Builder& build) {
  const auto [pooling, oddFirst] = readPool(node);
  return normPool(build, node.input(0), pooling, static_cast<float>(node.integer("p", 2)), oddFirst);
}

Value* importMaxUnpool(OnnxNode& node, Builder& build) {
  Value* x = node.input(0);
  Value* indexes = node.input(1);
  Value* least = unpooledShape(build, x, readPool(node).pooling);
  if (!node.hasInput(2)) return maxUnpool(build, x, indexes, least);
  // A MaxPool numbers the elements of its whole input, whose shape this is.
  Value* shape = node.input(2);
  if (indexes->producer() && !node.isConstant(1)) return maxUnpool(build, x, indexes, shape);
  if (!shape->type.contents || shape->type.contents != least->type.contents) {
    build.remark(Severity::Warning, Code::RuntimeLimit,
                 "the indices are taken to number the smallest output, which is then padded to output_shape, as in "
                 "ONNX's reference; ONNX Runtime takes them to number output_shape");
  }
  Operands pads(x->type.rank(), 0);
  pads.emplace_back(build.sub(shape, least));
  return build.pad(maxUnpool(build, x, indexes, least), pads);
}

}  // namespace

Value* averagePoolOf(OnnxNode& node, Builder& build, Value* x) {
  auto [pooling, oddFirst] = readPool(node);
  pooling.countPads = node.flag("count_include_pad");
  return pool(build, op::AveragePool, x, pooling, oddFirst);
}

Window readExplicitWindow(OnnxNode& node, int64_t axes) {
  const Window plain = Window::plain(axes);
  const Window given{node.ints("strides", plain.strides), node.ints("dilations", plain.dilations),
                     node.ints("pads", plain.pads)};
  return Window::of(given.attributes(), axes);
}

OpRows poolingOps() {
  return {
      {"AveragePool", importAveragePool},
      {"LpPool", importLpPool, Since{2}},
      {"MaxPool", importMaxPool, "The runtime's kernel gives no less than -16777216."},
      {"MaxUnpool", importMaxUnpool, Since{9}},
  };
}

}  // namespace tomnn::onnx
