// One ONNX node, as the function that imports it sees it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "import/onnx/data_type.hpp"
#include "ops/builder.hpp"
#include "ops/inference.hpp"

namespace tomnn::onnx {

struct NodeState;

class OnnxNode {
 public:
  explicit OnnxNode(NodeState& state) : state_(state) {}

  std::string_view opType() const;
  // The version of the node's own domain.
  int64_t opset() const;

  // Absent inputs in the middle count.
  size_t inputCount() const;
  bool hasInput(size_t index) const;
  // Fails with Code::InvalidGraph when it is absent or not a tensor.
  Value* input(size_t index) const;
  // Null when it is absent.
  Value* optionalInput(size_t index) const { return hasInput(index) ? input(index) : nullptr; }
  // None may be absent.
  Values inputs() const;

  // True also for integers whose contents are known though no Constant holds them. False when absent.
  bool isConstant(size_t index) const;
  // These fail with Code::NeedsConstant when the input is computed at run time. The last two want one element.
  ConstantPtr constantInput(size_t index) const;
  Ints intsInput(size_t index) const;
  Floats floatsInput(size_t index) const;
  int64_t intInput(size_t index) const;
  float floatInput(size_t index) const;

  // What the model calls the input's elements: Float16 or Int4, where the value is F32 or I8.
  DataType inputType(size_t index) const;
  // Without this, an output has the type of the first input with the same Element, or else that Element's own.
  void setOutputType(size_t index, DataType type);

  // Absent outputs in the middle count.
  size_t outputCount() const;
  // Whether anything reads the output. An importer may return null for the others, or leave them off the end.
  bool wantsOutput(size_t index) const;

  // Asking for an attribute's value marks it as read; one that is left unread blocks the conversion. Without a
  // fallback, an absent attribute fails with Code::InvalidGraph, as does one of another kind.
  bool has(std::string_view name) const;
  int64_t integer(std::string_view name, std::optional<int64_t> fallback = {});
  bool flag(std::string_view name, bool fallback = false) { return integer(name, fallback ? 1 : 0) != 0; }
  float real(std::string_view name, std::optional<float> fallback = {});
  std::string text(std::string_view name, std::optional<std::string_view> fallback = {});
  Ints ints(std::string_view name);
  Ints ints(std::string_view name, const Ints& fallback) { return has(name) ? ints(name) : fallback; }
  Floats floats(std::string_view name);
  Floats floats(std::string_view name, const Floats& fallback) { return has(name) ? floats(name) : fallback; }
  // Empty when absent.
  std::vector<std::string> texts(std::string_view name);
  DataType dataType(std::string_view name, std::optional<DataType> fallback = {});
  // Marks as read an attribute that cannot change the result.
  void ignore(std::string_view name);
  // Fails with Code::UnsupportedAttribute, quoting the attribute's value.
  [[noreturn]] void refuse(std::string_view name, std::string_view reason = {}) const;

  // For tensor attributes, subgraphs and sequences: see node_state.hpp.
  NodeState& state() const { return state_; }

 private:
  NodeState& state_;
};

// A list that earlier opsets had as an attribute and later ones take as an input. Null when there is neither.
inline Value* attributeOrInput(OnnxNode& node, Builder& build, std::string_view name, size_t index) {
  return node.has(name) ? build.ints(node.ints(name)) : node.optionalInput(index);
}

// Reads `strides`, `dilations` and `pads`.
Window readExplicitWindow(OnnxNode& node, int64_t axes);
// Reads `strides`, `dilations`, `pads` and `auto_pad`, for a window of these sizes over x's spatial axes. SAME_UPPER
// sets Window::same. SAME_LOWER becomes explicit pads; where they depend on an open size, it fails with
// Code::NeedsShape.
Window readWindow(OnnxNode& node, Value* x, const Ints& kernel);

// Conv's attributes over these operands, for the ops that wrap one. `bias` may be null.
Value* convolve(OnnxNode& node, Builder& build, Value* x, Value* weight, Value* bias);
// Gemm's `alpha`, `beta`, `transA` and `transB` likewise. `c` may be null.
Value* gemm(OnnxNode& node, Builder& build, Value* a, Value* b, Value* c);
// AveragePool's attributes over this x.
Value* averagePoolOf(OnnxNode& node, Builder& build, Value* x);
// LSTM's attributes and other inputs, with these weights.
Values lstmWith(OnnxNode& node, Builder& build, Value* w, Value* r);
// Floats rounded to the nearest values of a float8 or float4 type, as Cast does it. The result is F32.
Value* roundToMinifloat(Builder& build, Value* x, DataType type, bool saturate);

}  // namespace tomnn::onnx
