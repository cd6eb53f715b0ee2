// The runtime's ops, a row each: the type, its parameter table, the fewest and the most operands, and then the fields
// of RuntimeOp that do not have their default. An op means exactly what MNN does with it, and its attributes are the
// fields of its table, by their names in the schema; "common.kernelX" reaches into a nested table.
#pragma once

#include "mnn/ops/row.hpp"

// clang-format off
#define TOMNN_MNN_OPS(X) \
  X(ArgMax, "ArgMax", 1, 2, .available = notOn(kOpenCl)) \
  X(ArgMin, "ArgMax", 1, 2, .available = notOn(kOpenCl)) \
  X(BatchNorm, "BatchNorm", 1, 5, .shape = same, .mayLackTable = true, .layouts = Either) \
  X(BinaryOp, "BinaryOp", 2, 2, .shape = broadcasted, .layouts = Either) \
  X(BroadcastTo, "", 2, 2, .work = Moves) \
  X(Cast, "CastParam", 1, 1, .shape = same, .available = notOn(kVulkan)) \
  X(Concat, "Axis", 1, kMany, .shape = joined, .layouts = Either, .work = Moves) \
  X(ConvertTensor, "TensorConvertInfo", 1, 1, .shape = converted, .layouts = Either, .work = Reshapes) \
  X(Convolution, "Convolution2D", 1, 3, .shape = convolved, .layouts = Packed) \
  X(ConvolutionDepthwise, "Convolution2D", 1, 3, .shape = convolved, .layouts = Packed) \
  X(CumSum, "CumSum", 2, 2, .shape = same, .mayLackTable = true, .available = notOn(kVulkan | kMetal)) \
  X(Deconvolution, "Convolution2D", 1, 4, .layouts = Packed) \
  X(DeconvolutionDepthwise, "Convolution2D", 1, 4, .layouts = Packed, .available = notOn(kOpenCl)) \
  X(Det, "", 1, 1, .available = notOn(kGpus)) \
  X(Dropout, "", 1, 3, .shape = same, .layouts = Either) \
  X(GatherElements, "", 2, 3, .available = {{2, 0, 1}, kVulkan}) \
  X(GatherND, "", 2, 3, .available = notOn(kVulkan)) \
  X(GatherV2, "", 2, 3, .shape = gathered, .work = Moves, .available = notOn(kVulkan)) \
  X(GridSample, "GridSample", 2, 3, .layouts = Packed) \
  X(Identity, "", 1, kMany, .shape = same, .layouts = Either, .work = Reshapes, .available = since(2, 2, 2)) \
  X(If, "IfParam", 1, kMany, .gives = "unknown") \
  X(Interp, "Interp", 1, 2, .layouts = Packed) \
  X(LayerNorm, "LayerNorm", 1, 3, .shape = same, .available = notOn(kVulkan)) \
  X(LSTM, "LSTM", 1, kMany, .available = notOn(kVulkan | kMetal)) \
  X(MatMul, "MatMul", 2, 3, .shape = multiplied) \
  X(MatrixBandPart, "", 3, 3, .shape = same, .available = notOn(kGpus)) \
  X(NonMaxSuppressionV2, "NonMaxSuppressionV2", 2, 5, .mayLackTable = true, .gives = "int32", .available = notOn(kGpus)) \
  X(Padding, "PadParam", 2, 3, .mayLackTable = true, .layouts = Either, .work = Moves) \
  X(Permute, "Permute", 1, 2, .shape = permuted, .work = Moves) \
  X(Pooling, "Pool", 1, 1, .shape = pooled, .layouts = Packed, .alsoGivesIndexes = true) \
  X(PReLU, "PRelu", 1, 1, .shape = same, .layouts = Packed) \
  X(Range, "Range", 3, 3, .mayLackTable = true) \
  X(Rank, "", 1, kMany, .measures = true) \
  X(Reduction, "ReductionParam", 1, 2, .shape = reduced) \
  X(ReLU, "Relu", 1, 1, .shape = same, .mayLackTable = true, .layouts = Either) \
  X(ReLU6, "Relu6", 1, 1, .shape = same, .mayLackTable = true, .layouts = Either) \
  X(Reshape, "Reshape", 1, 2, .shape = reshaped, .mayLackTable = true, .work = Reshapes) \
  X(RNN, "LSTM", 1, kMany, .available = notOn(kVulkan | kMetal)) \
  X(RNNSequenceGRU, "RNNParam", 6, 12, .available = notOn(kGpus)) \
  X(ROIAlign, "RoiParameters", 2, 4, .layouts = Packed, .available = notOn(kOpenCl | kVulkan)) \
  X(ROIPooling, "RoiParameters", 2, 3, .layouts = Packed, .available = notOn(kOpenCl)) \
  X(Scale, "Scale", 1, 1, .shape = same, .layouts = Packed) \
  X(ScatterElements, "BinaryOp", 3, 4, .shape = same, .mayLackTable = true, .available = {{2, 0, 1}, kVulkan}) \
  X(ScatterNd, "BinaryOp", 3, 4, .mayLackTable = true, .likeOperand = 1, .available = notOn(kVulkan)) \
  X(Select, "", 3, 3, .shape = broadcasted, .likeOperand = 1, .available = notOn(kVulkan)) \
  X(Shape, "", 1, 1, .measures = true) \
  X(Size, "", 1, kMany, .measures = true) \
  X(Softmax, "Axis", 1, 1, .shape = same) \
  X(Squeeze, "SqueezeParam", 1, 2, .shape = squeezed, .mayLackTable = true, .work = Reshapes) \
  X(StridedSlice, "StridedSliceParam", 3, 5, .layouts = Either, .work = Moves) \
  X(Tile, "", 2, 2, .work = Moves) \
  X(TopKV2, "TopKV2", 2, 3, .mayLackTable = true, .alsoGivesIndexes = true) \
  X(UnaryOp, "UnaryOp", 1, 1, .shape = same, .layouts = Either) \
  X(Unique, "", 1, 1, .alsoGivesIndexes = true, .available = notOn(kGpus)) \
  X(Unsqueeze, "SqueezeParam", 1, 2, .shape = squeezed, .mayLackTable = true, .work = Reshapes) \
  X(Where, "Extra", 1, 1, .mayLackTable = true, .gives = "int32", .available = notOn(kGpus)) \
  X(While, "WhileParam", 0, kMany, .mayLackTable = true, .gives = "unknown")

// The opaque ones, which have no twins. Most are written only by other converters.
#define TOMNN_OPAQUE_MNN_OPS(X) \
  X(Attention, "AttentionParam", 3, kMany, .mayLackTable = true, .available = {{2, 9, 0}, kVulkan}) \
  X(BatchMatMul, "BatchMatMulParam", 2, kMany) \
  X(CastLike, "", 0, kMany, .gives = "unknown", .available = since(3, 0, 0)) \
  X(Const, "Blob", 0, 0) \
  X(ConvInt8, "Convolution2D", 1, kMany, .available = notOn(kGpus)) \
  X(Convolution3D, "Convolution3D", 1, kMany) \
  X(ConvTranspose3D, "Convolution3D", 1, kMany, .available = since(2, 1, 2)) \
  X(Crop, "Crop", 2, kMany) \
  X(CropAndResize, "", 0, kMany, .available = notOn(kGpus)) \
  X(DepthToSpace, "DepthSpaceParam", 1, kMany) \
  X(DepthwiseConvInt8, "Convolution2D", 1, kMany, .available = notOn(kGpus)) \
  X(Dequantize, "", 0, kMany, .gives = "float32", .available = notOn(kGpus)) \
  X(DetectionOutput, "DetectionOutput", 3, kMany, .available = notOn(kGpus)) \
  X(DetectionPostProcess, "DetectionPostProcessParam", 3, kMany, .available = notOn(kGpus)) \
  X(DynamicQuant, "", 0, kMany, .available = {{2, 8, 4}, kGpus}) \
  X(Eltwise, "Eltwise", 2, kMany, .shape = same) \
  X(ELU, "ELU", 1, kMany, .shape = same) \
  X(ExpandDims, "", 1, kMany) \
  X(Fill, "", 2, kMany, .likeOperand = 1) \
  X(Flatten, "", 1, kMany) \
  X(FloatToInt8, "QuantizedFloatParam", 1, kMany, .shape = same, .gives = "int8", .available = notOn(kGpus)) \
  X(FmhaV2, "", 0, kMany, .available = since(2, 8, 2)) \
  X(Fmhca, "", 0, kMany, .available = since(2, 8, 2)) \
  X(Gather, "", 2, kMany, .available = notOn(kVulkan)) \
  X(GroupNorm, "", 0, kMany, .available = since(2, 8, 2)) \
  X(Histogram, "", 0, kMany, .available = {{2, 0, 4}, kGpus}) \
  X(ImageProcess, "", 0, kMany, .available = notOn(kGpus)) \
  X(InnerProduct, "InnerProduct", 1, kMany) \
  X(Input, "Input", 0, 0) \
  X(Int8ToFloat, "QuantizedFloatParam", 1, kMany, .shape = same, .gives = "float32", .available = notOn(kGpus)) \
  X(Interp3D, "Interp", 1, kMany, .available = {{2, 1, 2}, kMetal | kVulkan}) \
  X(LinearAttention, "LinearAttentionParam", 0, kMany, .mayLackTable = true, .available = {{3, 4, 1}, kVulkan}) \
  X(LinSpace, "", 0, kMany, .available = notOn(kGpus)) \
  X(LRN, "LRN", 1, kMany, .shape = same) \
  X(MoE, "Extra", 0, kMany, .mayLackTable = true, .available = since(3, 2, 0)) \
  X(Normalize, "Normalize", 1, kMany, .shape = same) \
  X(OneHot, "", 0, kMany, .likeOperand = 2, .available = notOn(kGpus)) \
  X(Pack, "PackParam", 1, kMany) \
  X(Plugin, "", 0, kMany, .gives = "unknown") \
  X(Pooling3D, "Pool3D", 1, kMany) \
  X(PriorBox, "PriorBox", 1, kMany) \
  X(Proposal, "", 0, kMany, .available = notOn(kGpus)) \
  X(RandomNormal, "RandomUniform", 1, 1, .mayLackTable = true, .gives = "float32", .available = notOn(kGpus)) \
  X(RandomUniform, "RandomUniform", 1, 1, .mayLackTable = true, .gives = "float32", .available = notOn(kGpus)) \
  X(RasterAndInterpolate, "", 0, kMany, .available = since(2, 8, 0)) \
  X(RasterDiff, "", 0, kMany, .available = since(2, 8, 0)) \
  X(RoPE, "RoPEParam", 0, kMany, .mayLackTable = true, .available = {{3, 6, 1}, kVulkan}) \
  X(Segment, "", 0, kMany, .available = notOn(kGpus)) \
  X(SeqLen2Spatial, "", 0, kMany, .available = since(2, 8, 2)) \
  X(SetDiff1D, "", 0, kMany, .available = notOn(kGpus)) \
  X(Sigmoid, "", 1, kMany, .shape = same) \
  X(Slice, "Slice", 1, kMany) \
  X(SliceTf, "", 3, kMany) \
  X(SpaceToDepth, "DepthSpaceParam", 1, kMany) \
  X(SplitGeLU, "", 0, kMany, .available = since(2, 8, 2)) \
  X(Stft, "", 0, kMany, .available = {{3, 0, 2}, kGpus}) \
  X(Svd, "", 0, kMany, .available = {{2, 0, 3}, kGpus}) \
  X(TanH, "", 1, kMany, .shape = same) \
  X(Texture, "", 0, kMany, .available = since(2, 8, 0)) \
  X(TrainableParam, "Blob", 0, 0) \
  X(Transpose, "", 2, kMany) \
  X(Unpack, "Axis", 1, kMany) \
  X(UnravelIndex, "", 0, kMany, .available = notOn(kGpus)) \
  X(ZerosLike, "", 1, kMany, .shape = same)
// clang-format on

// Not `mnn`, which is the schema's namespace.
namespace tomnn::mnn_op {

inline constexpr uint8_t kMany = OpDef::kMany;
#define TOMNN_DEFINE(type, parameters, fewest, most, effects) \
  inline const OpDef type{.name = "mnn." #type,               \
                          .minOperands = (fewest),            \
                          .maxOperands = (most),              \
                          .traits = (effects),                \
                          .table = (parameters)};
#define TOMNN_DEFINE_PURE(type, parameters, fewest, most, ...) TOMNN_DEFINE(type, parameters, fewest, most, 0)
#define TOMNN_DEFINE_OPAQUE(type, parameters, fewest, most, ...) \
  TOMNN_DEFINE(type, parameters, fewest, most, kHasEffects)
TOMNN_MNN_OPS(TOMNN_DEFINE_PURE)
TOMNN_OPAQUE_MNN_OPS(TOMNN_DEFINE_OPAQUE)
#undef TOMNN_DEFINE_OPAQUE
#undef TOMNN_DEFINE_PURE
#undef TOMNN_DEFINE

// These are no ops of the runtime, and only in a graph that was read from its format.
// An op without a row, or whose parameters no attributes can hold. It is written as its record says.
inline const OpDef Opaque{.name = "mnn.Opaque", .maxOperands = kMany, .traits = kHasEffects};
// A tensor that no op has written before it is read, or without a name an operand that is left out.
inline const OpDef Unwritten{.name = "mnn.Unwritten", .traits = kHasEffects};
// Holds a subgraph as its region.
inline const OpDef Subgraph{.name = "mnn.Subgraph"};

}  // namespace tomnn::mnn_op
