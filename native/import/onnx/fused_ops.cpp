#include "import/onnx/fused_ops.hpp"

#include "ops/builders/einsum.hpp"

namespace tomnn::onnx {
namespace {

Value* importEinsum(OnnxNode& node, Builder& build) {
  return compose::einsum(build, node.text("equation"), node.inputs());
}

}  // namespace

void refuseInputs(const OnnxNode& node, size_t first, size_t last, std::string_view what) {
  for (size_t index = first; index <= last && index < node.inputCount(); ++index) {
    if (node.hasInput(index)) fail(Code::UnsupportedOp, cat("input ", index, " (", what, ") is not supported"));
  }
}

void refuseUnlessZero(OnnxNode& node, std::string_view name) {
  if (node.flag(name)) node.refuse(name);
}

std::optional<float> readScale(OnnxNode& node) {
  const float scale = node.real("scale", 0);
  return scale != 0 ? std::optional(scale) : std::nullopt;
}

OpRows fusedOps() {
  return joinRows({{{kOnnx, "Einsum", 12, importEinsum}},
                   attentionOps(),
                   linearAttentionOps(),
                   signalOps(),
                   lossOps(),
                   quantizedOps(),
                   ortAttentionOps(),
                   ortLayerOps(),
                   ortQuantizedOps(),
                   ortBlockOps()});
}

}  // namespace tomnn::onnx
