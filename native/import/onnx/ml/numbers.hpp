// How the ops of ai.onnx.ml are given their numbers.
#pragma once

#include "import/onnx/graph_importer.hpp"
#include "import/onnx/node_state.hpp"
#include "import/onnx/table.hpp"
#include "import/onnx/tensors.hpp"
#include "ops/builders/shapes.hpp"

namespace tomnn::onnx {

inline ConstantPtr tensorOf(OnnxNode& node, std::string_view name) {
  NodeState& state = node.state();
  return decodeTensor(*state.attribute(name, AttributeProto::Kind::Tensor).value->tensor, state.importer.files);
}

// A list of floats, or its twin that holds doubles.
inline Floats realsOf(OnnxNode& node, std::string_view name, const Floats& fallback = {}) {
  const std::string twin = cat(name, "_as_tensor");
  return node.has(twin) ? toFloats(*tensorOf(node, twin)) : node.floats(name, fallback);
}

inline Value* vectorOf(Builder& build, const Floats& numbers) { return build.floats({std::ssize(numbers)}, numbers); }

// [samples, features] of floats. A vector is one sample.
inline Value* rowsOf(Builder& build, Value* x) {
  x = build.cast(x, Element::F32);
  return x->type.rank() == 1 ? build.unsqueeze(x, {0}) : compose::mergeAxesFrom(build, x, 1);
}

inline void refuseTexts(OnnxNode& node, std::string_view name) {
  if (node.has(name))
    fail(Code::UnsupportedType, "MNN has no string tensors", "Number the categories before training.");
}

}  // namespace tomnn::onnx
