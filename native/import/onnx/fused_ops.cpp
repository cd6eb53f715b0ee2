#include "import/onnx/fused_ops.hpp"

namespace tomnn::onnx {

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

}  // namespace tomnn::onnx
