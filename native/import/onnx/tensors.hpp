// ONNX's tensors and declared types, as the graph's.
#pragma once

#include "import/common/model_files.hpp"
#include "import/onnx/data_type.hpp"
#include "import/onnx/model.hpp"
#include "ir/constant.hpp"

namespace tomnn::onnx {

// Reads no large payload, unless the tensor is sparse or stored as varints.
ConstantPtr decodeTensor(const TensorProto& tensor, ModelFiles& files);

// Of the tensor, or of a sequence's tensors. Every open dimension is a new unknown.
Type declaredType(const TypeProto& type);

}  // namespace tomnn::onnx
