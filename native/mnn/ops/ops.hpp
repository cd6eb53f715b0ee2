// The runtime's ops. Each means exactly what MNN does with it, and its attributes are the fields of its parameter
// table, by their names in the schema; "common.kernelX" reaches into a nested table.
#pragma once

#include "ir/op.hpp"

// The op type and its parameter table.
#define TOMNN_MNN_OPS(X)                        \
  X(ArgMax, "ArgMax")                           \
  X(ArgMin, "ArgMax")                           \
  X(BatchNorm, "BatchNorm")                     \
  X(BinaryOp, "BinaryOp")                       \
  X(BroadcastTo, "")                            \
  X(Cast, "CastParam")                          \
  X(Concat, "Axis")                             \
  X(ConvertTensor, "TensorConvertInfo")         \
  X(Convolution, "Convolution2D")               \
  X(ConvolutionDepthwise, "Convolution2D")      \
  X(CumSum, "CumSum")                           \
  X(Deconvolution, "Convolution2D")             \
  X(DeconvolutionDepthwise, "Convolution2D")    \
  X(Det, "")                                    \
  X(Dropout, "")                                \
  X(GatherElements, "")                         \
  X(GatherND, "")                               \
  X(GatherV2, "")                               \
  X(GridSample, "GridSample")                   \
  X(Identity, "")                               \
  X(If, "IfParam")                              \
  X(Interp, "Interp")                           \
  X(LayerNorm, "LayerNorm")                     \
  X(LSTM, "LSTM")                               \
  X(MatMul, "MatMul")                           \
  X(NonMaxSuppressionV2, "NonMaxSuppressionV2") \
  X(Padding, "PadParam")                        \
  X(Permute, "Permute")                         \
  X(Pooling, "Pool")                            \
  X(PReLU, "PRelu")                             \
  X(RandomNormal, "RandomUniform")              \
  X(RandomUniform, "RandomUniform")             \
  X(Range, "Range")                             \
  X(Reduction, "ReductionParam")                \
  X(ReLU, "Relu")                               \
  X(ReLU6, "Relu6")                             \
  X(Reshape, "Reshape")                         \
  X(RNN, "LSTM")                                \
  X(RNNSequenceGRU, "RNNParam")                 \
  X(ROIAlign, "RoiParameters")                  \
  X(ROIPooling, "RoiParameters")                \
  X(Scale, "Scale")                             \
  X(ScatterElements, "BinaryOp")                \
  X(ScatterNd, "BinaryOp")                      \
  X(Select, "")                                 \
  X(Shape, "")                                  \
  X(Softmax, "Axis")                            \
  X(Squeeze, "SqueezeParam")                    \
  X(StridedSlice, "StridedSliceParam")          \
  X(Tile, "")                                   \
  X(TopKV2, "TopKV2")                           \
  X(UnaryOp, "UnaryOp")                         \
  X(Unique, "")                                 \
  X(Unsqueeze, "SqueezeParam")                  \
  X(Where, "Extra")                             \
  X(While, "WhileParam")

// Not `mnn`, which is the schema's namespace.
namespace tomnn::mnn_op {

#define TOMNN_DEFINE(type, parameters) \
  inline const OpDef type{.name = "mnn." #type, .maxOperands = OpDef::kMany, .table = (parameters)};
TOMNN_MNN_OPS(TOMNN_DEFINE)
#undef TOMNN_DEFINE

}  // namespace tomnn::mnn_op
