// Every pass, under the name that users know it by. Names that MNNConvert has are spelt as it spells them.
#include "passes/lower/composites.hpp"
#include "passes/lower/fuse_attention.hpp"
#include "passes/lower/lower_require.hpp"
#include "passes/lower/on_request.hpp"
#include "passes/passes.hpp"
#include "passes/pipeline.hpp"

namespace tomnn {
namespace {

constexpr int kRequired = 0;
constexpr int kOptional = 1;

constexpr Pass pass(std::string_view stage, std::string_view name, int level, Rewrite rewrite,
                    std::string_view summary) {
  return {name, stage, level, rewrite, nullptr, summary};
}

constexpr Pass pass(std::string_view stage, std::string_view name, int level, Sweep sweep, std::string_view summary) {
  return {name, stage, level, nullptr, sweep, summary};
}

constexpr Pass elsewhere(std::string_view stage, std::string_view name, std::string_view summary,
                         std::string_view doneBy) {
  return {name, stage, kRequired, nullptr, nullptr, summary, doneBy};
}

// clang-format off
constexpr Pass kPasses[] = {  // NOLINT(*-avoid-c-arrays): its length follows from its rows.
  elsewhere("Import", "OnnxExtra", "Turns ONNX's ops into simpler ones.", "the ONNX importer"),
  elsewhere("Import", "TFExtra", "Turns TensorFlow's ops into simpler ones.", "the TensorFlow importer"),
  elsewhere("Import", "TFliteExtra", "Turns TFLite's ops into simpler ones.", "the TFLite importer"),
  elsewhere("Import", "CaffeExtra", "Turns Caffe's layers into simpler ops.", "the Caffe importer"),
  elsewhere("Import", "TorchExtra", "Turns TorchScript's ops into simpler ones.", "the importer of that format"),

  elsewhere("Clean", "RemoveInplace", "Gives an op that overwrites its input a result of its own.", "the importers: in the graph every value is made once"),
  pass("Clean", "RemoveDeadNodes", kRequired, removeDeadNodes, "Erases what no output depends on."),
  pass("Clean", "RemoveDropout", kRequired, removeDropout, "Removes Dropout, except with --forTraining."),
  pass("Clean", "RemoveCopy", kOptional, removeCopy, "Removes Identity."),
  pass("Clean", "FoldConstants", kOptional, foldConstants, "Infers shapes and computes constant results, within a growth budget."),
  pass("Clean", "SimplifyControlFlow", kOptional, simplifyControlFlow, "Takes the branch of a constant condition, and drops unread results and unchanged carried values."),
  pass("Clean", "RemoveInvalidCast", kOptional, removeInvalidCast, "Removes casts that change nothing."),
  pass("Clean", "RemoveUnusefulOp", kOptional, removeUselessOp, "Removes ops that hand their operand on, such as x * 1."),
  pass("Clean", "SimplifyArithmetic", kOptional, simplifyArithmetic, "Replaces powers, roots and clips by their fastest spelling."),
  pass("Clean", "FoldShapeArithmetic", kOptional, foldShapeArithmetic, "Folds computations on shapes, also under open dimensions."),
  pass("Clean", "FuseDupOp", kOptional, fuseDuplicates, "Computes equal ops once, and stores equal weights once."),
  pass("Clean", "CancelQuantization", kOptional, cancelQuantization, "Removes a dequantisation that is quantised again alike."),

  pass("Transform", "RecognizeNorms", kOptional, recognizeNorms, "Finds LayerNorm and RMSNorm among simpler ops."),
  pass("Transform", "RecognizeActivations", kOptional, recognizeActivations, "Finds GELU, SiLU and HardSwish among simpler ops."),
  pass("Transform", "FuseAttention", kRequired, fuseAttention, "With --transformerFuse, makes masked self-attention one op."),
  pass("Transform", "TransformInnerProduct", kOptional, matMulToConvolution, "Turns a MatMul with constant weights into a 1x1 convolution with its bias."),
  pass("Transform", "AbsorbPads", kOptional, absorbPads, "Moves a Pad into the convolution or pool that follows."),
  pass("Transform", "SinkTransposes", kOptional, sinkTransposes, "Moves transposes down until they cancel."),
  pass("Transform", "MoveUnaryOpBeforeReshape", kOptional, moveUnaryBeforeReshape, "Moves elementwise ops in front of reshapes."),
  pass("Transform", "CancelReshapes", kOptional, cancelReshapes, "Merges reshapes in a row."),
  pass("Transform", "TransformBatchNormal", kRequired, lowerBatchNorm, "Turns BatchNorm into a scale and a shift, except with --forTraining."),
  elsewhere("Transform", "TransformIm2Seq", "Spells Caffe's Im2Seq with reshapes.", "the Caffe importer"),
  elsewhere("Transform", "TransformShuffleChannel", "Spells Caffe's ShuffleChannel with reshapes.", "the Caffe importer"),
  elsewhere("Transform", "ResolveTfShapeN", "Splits TensorFlow's ShapeN into Shape ops.", "the TensorFlow importer"),

  elsewhere("Merge", "Merge", "MNNConvert's pattern fusions.", "RecognizeNorms, RecognizeActivations, TransformInnerProduct and the Clean stage, which can each be skipped"),
  pass("Merge", "MergeBNToConvolution", kOptional, mergeBatchNormIntoConvolution, "Folds BatchNorm into the convolution before it."),
  pass("Merge", "MergeScaleToConvolution", kOptional, mergeScaleIntoConvolution, "Folds a per-channel scale or shift into the convolution before it."),
  pass("Merge", "MergeReluToConvolution", kOptional, mergeReluIntoConvolution, "Fuses ReLU into the convolution before it."),
  pass("Merge", "MergeRelu6ToConvolution", kOptional, mergeRelu6IntoConvolution, "Fuses ReLU6 into the convolution before it."),
  pass("Merge", "MergeReluToBinaryOp", kOptional, mergeReluIntoBinaryOp, "Fuses ReLU into the sum or product before it."),
  pass("Merge", "SelectScale", kOptional, selectScale, "Turns per-channel arithmetic on a packed tensor into one Scale."),

  pass("Lower", "LowerWideIntegers", kRequired, lowerWideIntegers, "Computes remainders of 64-bit products in 32 bits, and refuses other arithmetic that passes them."),
  pass("Lower", "GuardExtremeValues", kRequired, guardExtremeValues, "Makes ops right for huge, infinite and NaN operands, where the graph shows that those can arise."),
  pass("Lower", "GuardEmptyAxes", kRequired, guardEmptyAxes, "Makes reductions right over an open axis whose size is 0."),
  pass("Lower", "LowerRecurrent", kRequired, lowerRecurrent, "Lowers RNN, GRU and LSTM."),
  pass("Lower", "LowerDetection", kRequired, lowerDetection, "Lowers non-maximum suppression."),
  pass("Lower", "LowerSampling", kRequired, lowerSampling, "Lowers GridSample and the region-of-interest ops."),
  pass("Lower", "LowerResize", kRequired, lowerResize, "Lowers Resize."),
  pass("Lower", "LowerPooling", kRequired, lowerPooling, "Lowers the pools."),
  pass("Lower", "SelectInt8Kernels", kOptional, selectInt8Kernels, "Runs the convolutions and sums of a fully quantised model on 8-bit codes."),
  pass("Lower", "LowerQuantization", kRequired, lowerQuantization, "Spells Quantize and Dequantize with float arithmetic."),
  pass("Lower", "SplitBlockQuantConvolution", kRequired, splitBlockQuant, "Splits a convolution into one for each block of scales, with --splitBlockQuant."),
  pass("Lower", "ComposeNewerOps", kRequired, composeNewerOps, "Spells the ops that the runtime of --targetVersion lacks with older ones."),
  pass("Lower", "LowerConvolution", kRequired, lowerConvolution, "Chooses the runtime's convolution and padding."),
  pass("Lower", "LowerTopK", kRequired, lowerTopK, "Lowers TopK, with equal elements in order."),
  pass("Lower", "LowerReductions", kRequired, lowerReductions, "Lowers global averages, LayerNorm and integer reductions."),
  pass("Lower", "LowerPad", kRequired, lowerPad, "Lowers Pad."),
  pass("Lower", "LowerIndexing", kRequired, lowerIndexing, "Wraps negative indexes, and lowers the scatters."),
  pass("Lower", "LowerEncodedConstants", kRequired, lowerEncodedConstants, "Keeps a quantised table as bytes, which the runtime decodes."),
  pass("Lower", "LowerSlice", kRequired, lowerSlice, "Lowers Slice."),
  pass("Lower", "LowerArithmetic", kRequired, lowerArithmetic, "Spells elementwise ops that the runtime lacks with others."),
  pass("Lower", "LowerRequire", kRequired, lowerRequire, "Makes the runtime fail on inputs that take a branch which was left out."),
  pass("Lower", "GuardEmptyLoops", kRequired, guardEmptyLoops, "Skips a loop with stacked results when it would not run."),
  pass("Lower", "CheckRuntimeLimits", kRequired, checkRuntimeLimits, "Refuses ranks, sizes and integers that the runtime cannot hold."),
  pass("Lower", "SelectOps", kRequired, selectOps, "Replaces the remaining ops by the runtime's, with 32-bit values."),

  pass("Layout", "TagChannelsLast", kRequired, tagChannelsLast, "Gives a channels-last model's inputs and outputs the NHWC tag."),
  pass("Layout", "TransformGroupConvolution3D", kRequired, lowerConvolutionRank, "Turns 1-D and 3-D convolutions, grouped or not, into 2-D ones."),
  pass("Layout", "TransformGroupConvolution", kRequired, splitGroupedConvolution, "Splits a grouped convolution that is not depthwise."),
  pass("Layout", "AddTensorFormatConverter", kRequired, assignLayouts, "Chooses packed or plain for the whole graph, with the fewest conversions."),
  pass("Layout", "RemoveOutputTensorConvert", kOptional, removeOutputConversion, "Leaves outputs packed, with --keepInputFormat=0."),

  pass("Finish", "CloseRegions", kRequired, closeRegions, "Passes outer values into bodies, and copies constants in."),
  pass("Finish", "SeparateMoves", kRequired, separateMoves, "Keeps apart the data movements that the runtime would merge wrongly."),
  pass("Finish", "NameOutputs", kRequired, nameOutputs, "Gives each input and output a tensor of its name."),
  elsewhere("Finish", "ReIndexTensor", "Numbers the tensors.", "the writer"),
  elsewhere("Finish", "ReIndexOnnxIfAlias", "Names the inputs and outputs of branches.", "the writer"),
};
// clang-format on

}  // namespace

std::span<const Pass> passTable() { return kPasses; }

}  // namespace tomnn
