// The basic ops, one family a file.
#pragma once

#include "import/onnx/table.hpp"

namespace tomnn::onnx {

OpRows arithmeticOps();
OpRows activationOps();
OpRows castOps();
OpRows generatorOps();
OpRows reshapeOps();
OpRows movementOps();
OpRows indexingOps();
OpRows reductionOps();
OpRows linearOps();
OpRows normalizationOps();
OpRows controlFlowOps();
OpRows sequenceOps();

template <const OpDef& op>
Value* importUnary(OnnxNode& node, Builder& build) {
  return build.unary(op, node.input(0));
}

// A list that earlier opsets had as an attribute and later ones take as an input. Null when there is neither.
inline Value* attributeOrInput(OnnxNode& node, Builder& build, std::string_view name, size_t index) {
  return node.has(name) ? build.ints(node.ints(name)) : node.optionalInput(index);
}

}  // namespace tomnn::onnx
