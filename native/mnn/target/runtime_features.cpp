#include "mnn/target/runtime_features.hpp"

#include <algorithm>

#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

struct Feature {
  Version first;
  FactPattern pattern;
  // Follows the op's type in a message.
  std::string_view detail = {};
  // How to do without it.
  std::string_view remedy = {};
};

// An old runtime skips a field that it does not know, and so computes something else without a word.
// clang-format off
constexpr Feature kFeatures[] = {  // NOLINT(*-avoid-c-arrays): its length follows from its rows.
  // From the history of the schema.
  {{2, 0, 1}, {"GatherElements ScatterElements"}},
  {{2, 0, 3}, {"Svd"}},
  {{2, 0, 4}, {"Histogram"}},
  {{2, 1, 2}, {"ConvTranspose3D Interp3D"}},
  {kFirstWithFusedRelu, {"", "BinaryOp.activationType="}, "with a fused ReLU"},
  {{2, 2, 0}, {"", "Convolution2DCommon.outPads= Convolution3DCommon.outPads= Convolution3DCommon.hasOutputShape="}, "with output padding"},
  {kFirstWithIdentity, {"Identity"}},
  {{2, 3, 0}, {"", "Blob.external= Convolution2D.external= Convolution3D.external= LayerNorm.external= Scale.external="},
   "with external weights", "Convert without saveExternalData."},
  {{2, 3, 0}, {"", "LoopParam.initCommand= LoopParam.extraTensorInfos="}, "as a fused loop"},
  {{2, 5, 0}, {"", "StridedSliceParam.fromType="}, "with ONNX's operands"},
  {{2, 5, 1}, {"", "IDSTQuan.shapeInt32="}, "with 32-bit quantised shapes", "Use larger blocks, or fp16."},
  {{2, 5, 1}, {"", "IDSTQuan.index="}, "with sparse indexes"},
  {{2, 7, 1}, {"", "compressed=external"}, "with compressed external weights", "Convert without saveExternalData."},
  {{2, 7, 2}, {"", "UnaryOp.tableInt8="}, "with a table of codes"},
  {{2, 8, 0}, {"RasterAndInterpolate RasterDiff Texture"}},
  {{2, 8, 0}, {"", "GridSample.backward= GridSample.paddingMode=CUBE"}, "for rendering"},
  {{2, 8, 1}, {"", "QuantizedFloatParam.outputDataType="}, "with a float result"},
  {{2, 8, 2}, {"FmhaV2 Fmhca GroupNorm SeqLen2Spatial SplitGeLU"}},
  {{2, 8, 4}, {"DynamicQuant"}},
  {{2, 8, 4}, {"", "Op.externalPath="}, "with a weight file of its own"},
  {kFirstWithRmsNorm, {"", "LayerNorm.useRMSNorm="}, "as RMSNorm"},
  {{2, 9, 0}, {"Attention"}},
  {{3, 0, 0}, {"CastLike"}},
  {{3, 0, 0}, {"", "QuantizedFloatParam.floatzeros="}, "with real zero points"},
  {kFirstWithSilu, {"", "UnaryOp.opType=SILU"}},
  {{3, 0, 2}, {"Stft"}},
  {{3, 2, 0}, {"MoE"}},
  {{3, 4, 1}, {"LinearAttention"}},
  {{3, 5, 0}, {"", "ShapeParam.hasStart= ShapeParam.hasEnd="}, "of some axes"},
  {{3, 6, 0}, {"", "IDSTQuan.scaleStorage=FP16"}, "with fp16 scales", "Set weightQuantScaleBit to 32."},
  {{3, 6, 0}, {"", "AttentionParam.kv_shared_layer_index="}, "with a shared cache"},
  {{3, 6, 1}, {"RoPE"}},
  {{3, 6, 1}, {"", "AttentionParam.mhq_quant= AttentionParam.output_c4= AttentionParam.attnScale="}, "in its packed or scaled form"},
  {{3, 6, 1}, {"", "BinaryOp.opType=MUL_SILU"}},

  // What an older runtime loads and gets wrong. The first two are the releases whose source mends it, and the others
  // the oldest on which it was seen to be right.
  {{2, 8, 1}, {"Cast", "CastParam.dstT=DT_INT8"}, "to int8"},
  {{2, 8, 4}, {"", "IDSTQuan.aMaxOrBits=8"}, "with 8-bit weights", "Use 7 bits or fp16, or raise targetVersion."},
  {{3, 0, 0}, {"DeconvolutionDepthwise", "Convolution2D.external="}, "with external weights", "Convert without saveExternalData."},
  {{3, 0, 0}, {"ConvolutionDepthwise Deconvolution", "compressed=external"}, "with compressed external weights", "Convert without saveExternalData."},
  {{3, 0, 0}, {"MatMul", "operand=vector"}, "of a vector"},
  {{3, 0, 0}, {"NonMaxSuppressionV2 Where", "place=body"}, "inside a branch or a loop"},
  {{3, 6, 1}, {"Pooling", "padding=uneven"}, "with uneven padding"},
  {{3, 6, 1}, {"Net", "TensorDescribe.quantInfo="}, "with layers on int8 codes",
   "Convert the source with --skipPasses SelectInt8Kernels, or raise targetVersion."},
};
// clang-format on

}  // namespace

Version oldestRuntimeFor(const NetSurvey& survey, Version target) {
  Version oldest = std::min(target, kOldestTestedRuntime);
  for (const auto& [fact, firstOp] : survey.facts) {
    for (const Feature& feature : kFeatures) {
      if (feature.first > oldest && feature.pattern.matches(fact)) oldest = feature.first;
    }
  }
  return oldest;
}

void requireRunsOn(Version target, const NetSurvey& survey) {
  std::vector<Diagnostic> blockers;
  for (const auto& [fact, firstOp] : survey.facts) {
    for (const Feature& feature : kFeatures) {
      if (feature.first <= target || !feature.pattern.matches(fact)) continue;
      std::string message = cat(feature.pattern.describe(fact, feature.detail), " needs MNN ", feature.first.text(),
                                ", and targetVersion is ", target.text());
      if (std::ranges::find(blockers, message, &Diagnostic::message) != blockers.end()) continue;
      blockers.push_back({Code::NeedsNewerRuntime, std::move(message),
                          feature.remedy.empty() ? "Raise targetVersion." : std::string(feature.remedy), firstOp,
                          std::string(fact.first)});
    }
  }
  if (!blockers.empty()) throw Failure(std::move(blockers));
}

std::vector<Diagnostic> remarksOnTarget(Version target, bool hasWeightFile) {
  constexpr Version kFirstToFindWeightFile{2, 8, 4};
  std::vector<Diagnostic> remarks;
  const auto warn = [&](std::string message) {
    remarks.push_back({.code = Code::RuntimeLimit, .message = std::move(message), .severity = Severity::Warning});
  };
  if (target < kOldestTestedRuntime) {
    warn(cat("The file uses no op or field that MNN ", target.text(), " lacks, but tomnn's files were run only on ",
             kOldestTestedRuntime.text(), " and later. Test it on that runtime."));
  }
  if (hasWeightFile && target < kFirstToFindWeightFile)
    warn("Before MNN 2.8.4 the runtime does not look for the .weight file, so the app must call setExternalFile.");
  return remarks;
}

}  // namespace tomnn
