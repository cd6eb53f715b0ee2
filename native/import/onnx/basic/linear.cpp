// Matrix products and convolutions.
#include <algorithm>
#include <cmath>

#include "import/onnx/table.hpp"
#include "ops/builders/einsum.hpp"
#include "ops/builders/normalization.hpp"
#include "ops/builders/shapes.hpp"
#include "support/checked.hpp"

namespace tomnn::onnx {
namespace {

enum class AutoPad : uint8_t { None, Valid, SameUpper, SameLower };

AutoPad readAutoPad(OnnxNode& node) {
  const std::string name = node.text("auto_pad", "NOTSET");
  if (name == "VALID") return AutoPad::Valid;
  if (name == "SAME_UPPER") return AutoPad::SameUpper;
  if (name == "SAME_LOWER") return AutoPad::SameLower;
  if (name != "NOTSET" && !name.empty()) node.refuse("auto_pad");
  return AutoPad::None;
}

// An empty list counts as absent.
Ints readList(OnnxNode& node, std::string_view name, size_t size, int64_t lowest) {
  Ints list = node.ints(name, {});
  if (list.empty()) return Ints(size, lowest);
  require(list.size() == size && std::ranges::min(list) >= lowest && std::ranges::max(list) <= kEnd, name,
          " cannot be ", list, " here");
  return list;
}

// With no padding where `auto_pad` decides it.
Window readExplicitWindow(OnnxNode& node, const Ints& kernel) {
  const size_t axes = kernel.size();
  require(axes > 0 && std::ranges::min(kernel) > 0 && std::ranges::max(kernel) <= kEnd, "a window cannot be ", kernel);
  Window window{readList(node, "strides", axes, 1), readList(node, "dilations", axes, 1),
                readList(node, "pads", 2 * axes, 0)};
  if (readAutoPad(node) != AutoPad::None) window.pads.assign(2 * axes, 0);
  return window;
}

Ints readKernel(OnnxNode& node, const Value* weight) {
  const Dims& dims = weight->type.dims();
  require(dims.size() >= 3, "the weights ", describe(weight->type), " have no spatial axis");
  const Type spatial{Element::F32, Dims(dims.begin() + 2, dims.end())};
  Ints stated = node.ints("kernel_shape", {});
  if (stated.empty()) return spatial.staticDims();
  require(compatible(spatial, {Element::F32, toDims(stated)}), "kernel_shape ", stated, " does not fit the weights ",
          describe(weight->type));
  return stated;
}

// What SAME pads an axis by in all. With a stride of 1, the size is of no account.
Value* samePadding(Builder& build, Value* x, const Window& window, size_t axis, int64_t kernel) {
  const int64_t stride = window.strides[axis];
  const int64_t span = window.span(axis, kernel);
  if (stride == 1) return build.scalar(Element::I64, span - 1);
  Value* lastPhase = build.binary(op::FloorMod, build.sub(build.dim(x, static_cast<int64_t>(axis) + 2), 1), stride);
  return build.max(build.sub(span - 1, lastPhase), 0);
}

// All the beginnings, then all the ends, of every axis of a tensor that has these totals on its spatial axes.
Operands dividePadding(Builder& build, const Values& totals, bool oddAtEnd) {
  const size_t rank = totals.size() + 2;
  Operands pads(2 * rank, 0);
  for (size_t axis = 2; axis < rank; ++axis) {
    Value* total = totals[axis - 2];
    Value* before = build.div(build.add(build.max(total, 0), oddAtEnd ? 0 : 1), 2);
    pads[axis] = before;
    pads[rank + axis] = build.sub(total, before);
  }
  return pads;
}

Value* importConv(OnnxNode& node, Builder& build) {
  return convolve(node, build, node.input(0), node.input(1), node.optionalInput(2));
}

// How much of the full result `output_shape` or SAME leaves out, by axis. Empty when `pads` decides.
Values transposedCropping(OnnxNode& node, Builder& build, const Window& window, const Ints& kernel,
                          const Ints& outputPads) {
  Ints sizes = node.ints("output_shape", {});
  if (sizes.size() == kernel.size() + 2) sizes.erase(sizes.begin(), sizes.begin() + 2);
  require(sizes.empty() || sizes.size() == kernel.size(), "output_shape ", sizes, " does not fit the spatial axes");
  if (sizes.empty() && (readAutoPad(node) == AutoPad::None || readAutoPad(node) == AutoPad::Valid)) return {};
  Values totals;
  for (size_t axis = 0; axis < kernel.size(); ++axis) {
    const int64_t stride = window.strides[axis];
    Value* total = build.scalar(Element::I64, window.span(axis, kernel[axis]) + outputPads[axis] - stride);
    if (!sizes.empty()) {
      Value* size = build.dim(node.input(0), static_cast<int64_t>(axis) + 2);
      total = build.add(total, build.sub(build.mul(size, stride), sizes[axis]));
    }
    totals.push_back(total);
  }
  return totals;
}

Value* importConvTranspose(OnnxNode& node, Builder& build) {
  const Ints kernel = readKernel(node, node.input(1));
  const size_t axes = kernel.size();
  Window window = readExplicitWindow(node, kernel);
  Ints outputPads = readList(node, "output_padding", axes, 0);
  const auto apply = [&](Value* bias) {
    Attributes attributes = window.attributes();
    attributes.set({attr::outputPads, outputPads});
    attributes.set({attr::group, node.integer("group", 1)});
    Values operands{node.input(0), node.input(1)};
    if (bias != nullptr) operands.push_back(bias);
    return build.apply(op::ConvTranspose, operands, std::move(attributes));
  };
  const Values totals = transposedCropping(node, build, window, kernel, outputPads);
  if (totals.empty()) return apply(node.optionalInput(2));

  window.pads.assign(2 * axes, 0);
  Value* crops = build.list(dividePadding(build, totals, readAutoPad(node) == AutoPad::SameUpper));
  const std::optional<Ints> known = compose::knownInts(crops);
  if (!known) {
    Value* y = build.pad(apply(nullptr), {build.unary(op::Neg, crops)});
    return node.hasInput(2) ? build.add(y, compose::alongChannels(build, node.input(2), y->type.rank())) : y;
  }
  for (size_t axis = 0; axis < axes; ++axis) {
    const int64_t after = (*known)[axes + 4 + axis];
    window.pads[axis] = (*known)[2 + axis];
    window.pads[axes + axis] = std::max<int64_t>(after, 0);
    outputPads[axis] = checkedAdd(outputPads[axis], std::max<int64_t>(-after, 0));
  }
  return apply(node.optionalInput(2));
}

Value* importGemm(OnnxNode& node, Builder& build) {
  node.ignore("broadcast");
  return gemm(node, build, node.input(0), node.input(1), node.optionalInput(2));
}

Value* importMatMul(OnnxNode& node, Builder& build) { return build.matMul(node.input(0), node.input(1)); }

bool sameLowerNeedsSize(const Value* x, const Window& window) {
  for (size_t axis = 0; axis < window.axes(); ++axis) {
    if (window.strides[axis] > 1 && !x->type.dim(static_cast<int64_t>(axis) + 2).isStatic()) return true;
  }
  return false;
}

Value* importEinsum(OnnxNode& node, Builder& build) {
  return compose::einsum(build, node.text("equation"), node.inputs());
}

// Each row by the matrices that it has chosen.
Value* importGroupedMatMul(OnnxNode& node, Builder& build) {
  Value* weights = node.flag("transB") ? build.transpose(node.input(1), {0, 2, 1}) : node.input(1);
  Value* rows = build.unsqueeze(node.input(0), {1, 2});
  Value* y = build.squeeze(build.matMul(rows, build.gather(weights, node.input(2), 0)), {2});
  return node.hasInput(3) ? build.add(y, build.gather(node.input(3), node.input(2), 0)) : y;
}

}  // namespace

Window readWindow(OnnxNode& node, Value* x, const Ints& kernel) {
  Window window = readExplicitWindow(node, kernel);
  window.same = readAutoPad(node) == AutoPad::SameUpper;
  if (readAutoPad(node) != AutoPad::SameLower) return window;
  if (sameLowerNeedsSize(x, window)) {
    fail(Code::NeedsShape, "SAME_LOWER padding with a stride needs the input's size", "Give it with --inputShape.");
  }
  Ints sizes;
  for (size_t axis = 0; axis < kernel.size(); ++axis) {
    sizes.push_back(window.strides[axis] > 1 ? x->type.dim(static_cast<int64_t>(axis) + 2).value() : 1);
  }
  window.same = true;
  window = window.explicitFor(sizes, kernel);
  std::ranges::rotate(window.pads, window.pads.begin() + std::ssize(kernel));
  return window;
}

Value* convolve(OnnxNode& node, Builder& build, Value* x, Value* weight, Value* bias) {
  const Ints kernel = readKernel(node, weight);
  const int64_t group = node.integer("group", 1);
  const Window unpadded = readExplicitWindow(node, kernel);
  if (readAutoPad(node) != AutoPad::SameLower || !sameLowerNeedsSize(x, unpadded)) {
    return build.conv(x, weight, bias, readWindow(node, x, kernel), group);
  }
  Values totals;
  for (size_t axis = 0; axis < kernel.size(); ++axis)
    totals.push_back(samePadding(build, x, unpadded, axis, kernel[axis]));
  return build.conv(build.pad(x, dividePadding(build, totals, false)), weight, bias, unpadded, group);
}

Value* gemm(OnnxNode& node, Builder& build, Value* a, Value* b, Value* c) {
  const auto matrix = [&](Value* x, std::string_view transposed) {
    if (node.opset() >= 29 && transposed == "transA" && x->type.hasRank())
      return node.flag(transposed) && x->type.rank() > 1 ? build.moveAxis(x, -1, -2) : x;
    require(!x->type.hasRank() || x->type.rank() == 2, "a matrix is needed, not ", describe(x->type));
    return build.transpose(x, node.flag(transposed) ? Ints{1, 0} : Ints{0, 1});
  };
  const auto scaled = [&](Value* x, std::string_view name) {
    const float factor = node.real(name, 1);
    if (!isFloat(x->type.element) && factor != std::trunc(factor)) node.refuse(name, "the matrices hold integers");
    return factor == 1 ? x : build.mul(x, factor);
  };
  a = matrix(a, "transA");
  Value* y = scaled(build.matMul(a, matrix(b, "transB")), "alpha");
  return node.real("beta", 1) == 0 || c == nullptr ? y : build.add(y, scaled(c, "beta"));
}

OpRows linearOps() {
  return {
      {"Einsum", importEinsum, Since{12}},
      {"MatMul", importMatMul},
      {"Gemm", importGemm},
      {"Conv", importConv},
      {"ConvTranspose", importConvTranspose},
      {"GroupedMatMul", importGroupedMatMul, Since{29}},
  };
}

}  // namespace tomnn::onnx
