// The families that windowOps() joins, and what ONNX Runtime's quantised ops share with them.
#pragma once

#include "import/onnx/table.hpp"

namespace tomnn::onnx {

OpRows poolingOps();
OpRows resizeOps();
OpRows samplingOps();
OpRows recurrentOps();
OpRows detectionOps();

// AveragePool's attributes over this x.
Value* averagePoolOf(OnnxNode& node, Builder& build, Value* x);
// LSTM's attributes and other inputs, with these weights.
Values lstmWith(OnnxNode& node, Builder& build, Value* w, Value* r);

// Reads `strides`, `dilations` and `pads`.
Window readExplicitWindow(OnnxNode& node, int64_t axes);

}  // namespace tomnn::onnx
