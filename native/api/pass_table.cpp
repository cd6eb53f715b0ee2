// Names that MNNConvert has are spelt as it spells them.
#include "api/pass_table.hpp"

#include <algorithm>

#include "ir/verifier.hpp"
#include "mnn/ops/shapes.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

constexpr int kRequired = 0;
constexpr int kOptional = 1;

constexpr Pass elsewhere(std::string_view stage, std::string_view name, std::string_view summary,
                         std::string_view doneBy) {
  return {stage, name, kRequired, {}, summary, doneBy};
}

// Runs the pass of an earlier row once more.
constexpr Pass again(std::string_view name) { return {.name = name}; }

}  // namespace

// These declare a pass's function where its row names it. The function is in the file of its name, in passes/simplify,
// mnn/lower or mnn/precision, which opens with what it does and why that is valid.
// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#define REWRITE(function) [] { bool function(Node&, Rewriter&); return PassFunction(function); }()
#define SWEEP(function) [] { int64_t function(Rewriter&); return PassFunction(function); }()
// NOLINTEND(bugprone-macro-parentheses)

const std::vector<PassGroup>& passGroups() {
  static const std::vector<PassGroup> kGroups{
    {.phase = Phase::Simplify, .passes = {
      {"Clean", "RemoveDeadNodes", kRequired, SWEEP(removeDeadNodes), "Erases what no output depends on."},
      {"Clean", "RemoveDropout", kRequired, REWRITE(removeDropout), "Removes Dropout, except with --forTraining."},
      {"Clean", "RemoveCopy", kOptional, REWRITE(removeCopy), "Removes Identity."},
    }},
    {.phase = Phase::Simplify, .rounds = 4, .passes = {
      {"Clean", "FoldConstants", kOptional, REWRITE(foldConstants), "Infers shapes and computes constant results, within a growth budget."},
      {"Clean", "SimplifyControlFlow", kOptional, REWRITE(simplifyControlFlow), "Takes the branch of a constant condition, and drops unread results and unchanged carried values."},
      {"Clean", "RemoveInvalidCast", kOptional, REWRITE(removeInvalidCast), "Removes casts that change nothing."},
      {"Clean", "RemoveUnusefulOp", kOptional, REWRITE(removeUnusefulOp), "Removes ops that hand their operand on, such as x * 1."},
      {"Clean", "SimplifyArithmetic", kOptional, REWRITE(simplifyArithmetic), "Replaces powers, roots and clips by their fastest spelling."},
    }},
    {.phase = Phase::Simplify, .passes = {
      {"Clean", "FoldShapeArithmetic", kOptional, SWEEP(foldShapeArithmetic), "Folds computations on shapes, also under open dimensions."},
      again("RemoveDeadNodes"),
      {"Clean", "FuseDupOp", kOptional, SWEEP(fuseDupOp), "Computes equal ops once, and stores equal weights once."},
      again("FoldConstants"),
      again("RemoveUnusefulOp"),
      {"Clean", "CancelQuantization", kOptional, REWRITE(cancelQuantization), "Removes a dequantisation that is quantised again alike."},
      {"Transform", "RecognizeNorms", kOptional, REWRITE(recognizeNorms), "Finds LayerNorm and RMSNorm among simpler ops."},
      {"Transform", "RecognizeActivations", kOptional, REWRITE(recognizeActivations), "Finds GELU, SiLU and HardSwish among simpler ops."},
      {"Transform", "HoistPicks", kOptional, REWRITE(hoistPicks), "Runs the last layers on the one token that is read of them."},
      {"Transform", "FuseAttention", kRequired, SWEEP(fuseAttention), "With --transformerFuse, makes masked self-attention one op."},
    }},
    {.phase = Phase::Merge, .passes = {
      {"Lower", "LowerWideIntegers", kRequired, SWEEP(lowerWideIntegers), "Computes remainders of 64-bit products in 32 bits, and refuses other arithmetic that passes them."},
      {"Precision", "ShrinkIntegerSums", kRequired, REWRITE(shrinkIntegerSums), "Scales the sums of a dynamically quantised layer into the range of fp16."},
      {"Transform", "AbsorbPads", kOptional, REWRITE(absorbPads), "Moves a Pad into the convolution or pool that follows."},
      {"Merge", "MergeBNToConvolution", kOptional, REWRITE(mergeBNToConvolution), "Folds BatchNorm into the convolution before it."},
      {"Transform", "TransformBatchNormal", kRequired, REWRITE(transformBatchNormal), "Turns BatchNorm into a scale and a shift, except with --forTraining."},
      {"Lower", "LowerRecurrent", kRequired, REWRITE(lowerRecurrent), "Lowers RNN, GRU and LSTM."},
      {"Lower", "LowerDetection", kRequired, REWRITE(lowerDetection), "Lowers non-maximum suppression."},
      {"Lower", "LowerSampling", kRequired, REWRITE(lowerSampling), "Lowers GridSample and the region-of-interest ops."},
      {"Lower", "LowerResize", kRequired, REWRITE(lowerResize), "Lowers Resize."},
      {"Transform", "TransformInnerProduct", kOptional, REWRITE(transformInnerProduct), "Turns a MatMul with constant weights into a 1x1 convolution with its bias."},
      {"Layout", "TransformGroupConvolution3D", kRequired, REWRITE(transformGroupConvolution3D), "Turns 1-D and 3-D convolutions, grouped or not, into 2-D ones."},
      {"Layout", "TagChannelsLast", kRequired, SWEEP(tagChannelsLast), "Gives a channels-last model's inputs and outputs the NHWC tag."},
    }},
    {.phase = Phase::Merge, .rounds = 8, .passes = {
      {"Transform", "SinkTransposes", kOptional, REWRITE(sinkTransposes), "Moves transposes down until they cancel."},
      {"Transform", "MoveUnaryOpBeforeReshape", kOptional, REWRITE(moveUnaryOpBeforeReshape), "Moves elementwise ops in front of reshapes."},
      {"Transform", "CancelReshapes", kOptional, REWRITE(cancelReshapes), "Merges reshapes in a row."},
      {"Merge", "MergeScaleToConvolution", kOptional, REWRITE(mergeScaleToConvolution), "Folds a per-channel scale or shift into the convolution before it."},
      again("AbsorbPads"),
    }},
    {.phase = Phase::Merge, .passes = {
      {"Merge", "HoistScales", kOptional, REWRITE(hoistScales), "Folds attention's scale into the weights that make the queries."},
    }},
    {.phase = Phase::Lower, .passes = {
      {"Lower", "LowerLanguageOps", kRequired, SWEEP(lowerLanguageOps), "Gives a language model the runtime's attention, experts and packed norms."},
      {"Lower", "SelectInt8Kernels", kOptional, REWRITE(selectInt8Kernels), "Runs the convolutions and sums of a fully quantised model on 8-bit codes."},
      {"Lower", "GuardExtremeValues", kRequired, SWEEP(guardExtremeValues), "Makes ops right for huge, infinite and NaN operands, where the graph shows that those can arise."},
      {"Lower", "LowerPooling", kRequired, REWRITE(lowerPooling), "Lowers the pools."},
      {"Lower", "LowerQuantization", kRequired, REWRITE(lowerQuantization), "Spells Quantize and Dequantize with float arithmetic."},
      again("MoveUnaryOpBeforeReshape"),
      again("CancelReshapes"),
      again("RemoveUnusefulOp"),
      {"Lower", "ComposeGelu", kOptional, REWRITE(composeGelu), "Spells the GELU after a wide layer with SIMD ops, for a CPU in float32."},
      {"Layout", "TransformGroupConvolution", kRequired, REWRITE(transformGroupConvolution), "Splits a grouped convolution that is not depthwise."},
      {"Lower", "LowerConvolution", kRequired, REWRITE(lowerConvolution), "Chooses the runtime's convolution and padding."},
      {"Lower", "LowerIndexing", kRequired, REWRITE(lowerIndexing), "Wraps negative indexes, and lowers the scatters."},
      {"Lower", "LowerTopK", kRequired, REWRITE(lowerTopK), "Lowers TopK, with equal elements in order."},
      again("LowerIndexing"),
      {"Lower", "LengthenCumSums", kRequired, SWEEP(lengthenCumSums), "Keeps a cumulative sum from having two elements, which Vulkan gets wrong."},
      {"Lower", "GuardEmptyAxes", kRequired, SWEEP(guardEmptyAxes), "Makes reductions right over an open axis whose size is 0."},
      {"Lower", "LowerReductions", kRequired, REWRITE(lowerReductions), "Lowers global averages, LayerNorm and integer reductions."},
      {"Precision", "SplitWidePools", kRequired, REWRITE(splitWidePools), "Averages a wide window by rows and then by columns, so that no sum is too long for fp16."},
      {"Lower", "LowerPad", kRequired, REWRITE(lowerPad), "Lowers Pad."},
      {"Lower", "LowerEncodedConstants", kRequired, SWEEP(lowerEncodedConstants), "Keeps a quantised table as bytes, which the runtime decodes."},
      {"Lower", "LowerSlice", kRequired, REWRITE(lowerSlice), "Lowers Slice."},
      {"Lower", "LowerRequire", kRequired, REWRITE(lowerRequire), "Makes the runtime fail on inputs that take a branch which was left out."},
      {"Lower", "GuardEmptyLoops", kRequired, SWEEP(guardEmptyLoops), "Skips a loop with stacked results when it would not run."},
      again("CancelReshapes"),
      again("RemoveDeadNodes"),
      {"Lower", "CheckRuntimeLimits", kRequired, REWRITE(checkRuntimeLimits), "Refuses ranks, sizes and integers that the runtime cannot hold."},
      {"Lower", "LowerArithmetic", kRequired, REWRITE(lowerArithmetic), "Spells elementwise ops that the runtime lacks with others."},
      {"Lower", "GuardGpuArithmetic", kRequired, SWEEP(guardGpuArithmetic), "Respells the elementwise ops that a GPU backend gets wrong."},
      again("RemoveDeadNodes"),
    }},
    {.phase = Phase::LayOut, .passes = {
      {"Lower", "SelectOps", kRequired, SWEEP(selectOps), "Replaces the remaining ops by the runtime's, with 32-bit values."},
      {"Lower", "GuardGpuRanks", kRequired, SWEEP(guardGpuRanks), "Gives arithmetic, reductions and products the ranks that a GPU backend reads rightly."},
      {"Lower", "SplitBlockQuantConvolution", kRequired, REWRITE(splitBlockQuantConvolution), "Splits a convolution into one for each block of scales, with --splitBlockQuant."},
      {"Lower", "ComposeNewerOps", kRequired, REWRITE(composeNewerOps), "Spells the ops that the runtime of --targetVersion lacks with older ones."},
      again("RemoveDeadNodes"),
      again("FuseDupOp"),
      {"Merge", "MergeReluToConvolution", kOptional, REWRITE(mergeReluToConvolution), "Fuses ReLU into the convolution before it."},
      {"Merge", "MergeRelu6ToConvolution", kOptional, REWRITE(mergeRelu6ToConvolution), "Fuses ReLU6 into the convolution before it."},
      {"Merge", "MergeReluToBinaryOp", kOptional, REWRITE(mergeReluToBinaryOp), "Fuses ReLU into the sum or product before it."},
      {"Finish", "LowerBranches", kRequired, REWRITE(lowerBranches), "Writes each branch as a loop that runs once or not at all, since the runtime's If keeps earlier inputs."},
      {"Finish", "StackOnCpu", kRequired, SWEEP(stackOnCpu), "Copies what a loop stacks to the CPU, since the runtime misreads it on a GPU."},
      {"Finish", "CloseRegions", kRequired, SWEEP(closeRegions), "Passes outer values into bodies, and copies constants in."},
      {"Layout", "AddTensorFormatConverter", kRequired, SWEEP(addTensorFormatConverter), "Chooses packed or plain for the whole graph, with the fewest conversions."},
      {"Merge", "SelectScale", kOptional, REWRITE(selectScale), "Turns per-channel arithmetic on a packed tensor into one Scale."},
      {"Layout", "RemoveOutputTensorConvert", kOptional, REWRITE(removeOutputTensorConvert), "Leaves outputs packed, with --keepInputFormat=0."},
      again("RemoveDeadNodes"),
      {"Finish", "SeparateMoves", kRequired, SWEEP(separateMoves), "Keeps apart the data movements that the runtime would merge wrongly."},
      {"Finish", "RefreshLoopValues", kRequired, SWEEP(refreshLoopValues), "Makes a loop carry the values that another backend would keep from an earlier iteration."},
      {"Finish", "CopyFragileConstants", kRequired, SWEEP(copyFragileConstants), "Hands an empty constant or a table of bytes on through a copy, since a GPU backend cannot load one."},
      {"Finish", "NameOutputs", kRequired, SWEEP(nameOutputs), "Gives each input and output a tensor of its name."},
      {"Precision", "KeepFloat32", kRequired, SWEEP(keepFloat32), "Keeps the ops that the graph shows to be unsafe in fp16 in float32, on an ARM CPU."},
    }},
    {.phase = Phase::TidyLowered, .passes = {
      again("RemoveDeadNodes"),
      again("FuseDupOp"),
      again("MergeReluToConvolution"),
      again("MergeRelu6ToConvolution"),
    }},
    {.phase = Phase::AdaptLowered, .passes = {
      again("SplitBlockQuantConvolution"),
      again("ComposeNewerOps"),
    }},
    // MNNConvert's passes whose job is done elsewhere.
    {.phase = Phase::Never, .passes = {
      elsewhere("Import", "OnnxExtra", "Turns ONNX's ops into simpler ones.", "the ONNX importer"),
      elsewhere("Import", "TFExtra", "Turns TensorFlow's ops into simpler ones.", "the TensorFlow importer"),
      elsewhere("Import", "TFliteExtra", "Turns TFLite's ops into simpler ones.", "the TFLite importer"),
      elsewhere("Import", "CaffeExtra", "Turns Caffe's layers into simpler ops.", "the Caffe importer"),
      elsewhere("Import", "TorchExtra", "Turns TorchScript's ops into simpler ones.", "the importer of that format"),
      elsewhere("Clean", "RemoveInplace", "Gives an op that overwrites its input a result of its own.", "the importers: in the graph every value is made once"),
      elsewhere("Transform", "TransformIm2Seq", "Spells Caffe's Im2Seq with reshapes.", "the Caffe importer"),
      elsewhere("Transform", "TransformShuffleChannel", "Spells Caffe's ShuffleChannel with reshapes.", "the Caffe importer"),
      elsewhere("Transform", "ResolveTfShapeN", "Splits TensorFlow's ShapeN into Shape ops.", "the TensorFlow importer"),
      elsewhere("Merge", "Merge", "MNNConvert's pattern fusions.", "RecognizeNorms, RecognizeActivations, TransformInnerProduct and the Clean stage, which can each be skipped"),
      elsewhere("Finish", "ReIndexTensor", "Numbers the tensors.", "the writer"),
      elsewhere("Finish", "ReIndexOnnxIfAlias", "Names the inputs and outputs of branches.", "the writer"),
    }},
  };
  return kGroups;
}
// clang-format on

#undef REWRITE
#undef SWEEP

std::span<const Pass> passTable() {
  static const std::vector<Pass> kPasses = [] {
    std::vector<Pass> passes;
    for (const PassGroup& group : passGroups())
      std::ranges::copy_if(group.passes, std::back_inserter(passes),
                           [](const Pass& row) { return !row.stage.empty(); });
    return passes;
  }();
  return kPasses;
}

const Pass& passNamed(std::string_view name) {
  const auto found = std::ranges::find(passTable(), name, &Pass::name);
  if (found != passTable().end()) return *found;
  std::vector<std::string> names;
  for (const Pass& pass : passTable()) names.emplace_back(pass.name);
  fail(Code::InvalidOption, cat("there is no pass '", name, "'"),
       cat(suggestNearest(name, names), " --listPasses shows them all."));
}

int64_t runPass(const Pass& pass, Rewriter& rewriter) {
  const Graph& graph = rewriter.graph();
  rewriter.at(graph.main().terminator());
  int64_t rewrites = 0;
  try {
    rewrites = pass.function.rewrite != nullptr ? rewriter.run(pass.function.rewrite) : pass.function.sweep(rewriter);
  } catch (Failure& failure) {
    graph.locate(failure.diagnostics, rewriter.origins);
    for (Diagnostic& diagnostic : failure.diagnostics) {
      if (diagnostic.code == Code::Internal) diagnostic.message = cat("in ", pass.name, ": ", diagnostic.message);
    }
    throw;
  }
  // A rewrite that does not match changes nothing.
  const bool mayHaveChanged = rewrites > 0 || pass.function.sweep != nullptr;
  if (mayHaveChanged && rewriter.options().verifyEachPass) verify(graph, pass.name, checkShapeRule);
  return rewrites;
}

void checkPassOptions(const Options& options) {
  for (const std::string& name : options.passes) passNamed(name);
  for (const std::string& name : options.skipPasses) {
    const Pass& pass = passNamed(name);
    if (pass.level > 0) continue;
    fail(Code::InvalidOption, cat(name, " cannot be skipped: ",
                                  pass.doneBy.empty() ? "the runtime needs it" : cat("it is done by ", pass.doneBy)));
  }
}

}  // namespace tomnn
