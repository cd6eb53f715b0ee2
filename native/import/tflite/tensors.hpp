// TFLite's tensors as the graph's types and constants.
#pragma once

#include "import/tflite/model.hpp"
#include "ops/builder.hpp"

namespace tomnn::tflite {

// Such as "int8".
std::string_view nameOf(TensorType type);
// Of the stored numbers; F32 for the parts of complex ones. Fails with Code::UnsupportedType.
Element storedElement(TensorType type);
// A quantised tensor is of floats.
Type declaredType(const TensorInfo& tensor);

// The stored numbers, made dense. A complex tensor has a last axis for its two parts.
ConstantPtr storedConstant(const TensorInfo& tensor, const Model& model);
// The real numbers that a constant tensor's codes stand for. 8-bit codes are kept, as the result's encoding.
ConstantPtr realConstant(const ConstantPtr& codes, const TensorInfo& tensor, const Subgraph& graph, const Model& model);
// sparse.cpp. `values` is a vector of the stored elements.
ConstantPtr densified(const ConstantPtr& values, const TensorInfo& tensor, const Model& model);

// Between a quantised activation's real values and its codes.
Value* toCodes(Builder& build, Value* real, const TensorInfo& tensor);
Value* fromCodes(Builder& build, Value* codes, const TensorInfo& tensor);
// The nearest values that the tensor can hold; x itself unless the tensor is quantised.
Value* roundedAs(Builder& build, Value* x, const TensorInfo& tensor);

}  // namespace tomnn::tflite
