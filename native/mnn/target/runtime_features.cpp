#include "mnn/target/runtime_features.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "mnn/ops/ops.hpp"
#include "ops/builder.hpp"
#include "ops/match.hpp"

namespace tomnn {
namespace {

// A form of an op that some runtimes lack. Which of them have the op at all is in its row.
struct Feature {
  Availability available;
  std::array<const OpDef*, 3> ops;  // None stands for all.
  // Any of these facts of the survey shows it. One that ends in = matches whatever its value.
  std::string_view facts;
  // Follows the op's type in a message.
  std::string_view detail = {};
  // How to do without it.
  std::string_view remedy = {};
};

// An old runtime skips a field that it does not know, and so computes something else without a word.
// clang-format off
constexpr Feature kFeatures[] = {  // NOLINT(*-avoid-c-arrays): its length follows from its rows.
  // From the history of the schema.
  {feature::kFusedRelu, {}, "BinaryOp.activationType=", "with a fused ReLU"},
  {since(2, 2, 0), {}, "Convolution2DCommon.outPads= Convolution3DCommon.outPads= Convolution3DCommon.hasOutputShape=", "with output padding"},
  {since(2, 3, 0), {}, "Blob.external= Convolution2D.external= Convolution3D.external= LayerNorm.external= Scale.external=",
   "with external weights", "Convert without saveExternalData."},
  {since(2, 3, 0), {}, "LoopParam.initCommand= LoopParam.extraTensorInfos=", "as a fused loop"},
  {since(2, 5, 0), {}, "StridedSliceParam.fromType=", "with ONNX's operands"},
  {since(2, 5, 1), {}, "IDSTQuan.shapeInt32=", "with 32-bit quantised shapes", "Use larger blocks, or fp16."},
  {since(2, 5, 1), {}, "IDSTQuan.index=", "with sparse indexes"},
  {since(2, 7, 1), {}, "compressed=external", "with compressed external weights", "Convert without saveExternalData."},
  {since(2, 7, 2), {}, "UnaryOp.tableInt8=", "with a table of codes"},
  {since(2, 8, 0), {}, "GridSample.backward= GridSample.paddingMode=CUBE", "for rendering"},
  {since(2, 8, 1), {}, "QuantizedFloatParam.outputDataType=", "with a float result"},
  {since(2, 8, 4), {}, "Op.externalPath=", "with a weight file of its own"},
  {feature::kRmsNorm, {}, "LayerNorm.useRMSNorm=", "as RMSNorm"},
  {since(3, 0, 0), {}, "QuantizedFloatParam.floatzeros=", "with real zero points"},
  {feature::kSilu, {}, "UnaryOp.opType=SILU"},
  {feature::kFloat32Tensors, {}, "tensor=float32", "with ops that stay in float32"},
  {since(3, 5, 0), {}, "ShapeParam.hasStart= ShapeParam.hasEnd=", "of some axes"},
  {since(3, 6, 0), {}, "IDSTQuan.scaleStorage=FP16", "with fp16 scales", "Set weightQuantScaleBit to 32."},
  {since(3, 6, 0), {}, "AttentionParam.kv_shared_layer_index=", "with a shared cache"},
  {since(3, 6, 1), {}, "AttentionParam.mhq_quant= AttentionParam.output_c4= AttentionParam.attnScale=", "in its packed or scaled form"},
  {since(3, 6, 1), {}, "BinaryOp.opType=MUL_SILU"},

  // What an older runtime loads and gets wrong. The first two are the releases whose source mends it, and the others
  // the oldest on which it was seen to be right.
  {since(2, 8, 1), {&mnn_op::Cast}, "CastParam.dstT=DT_INT8", "to int8"},
  {since(2, 8, 4), {}, "IDSTQuan.aMaxOrBits=8", "with 8-bit weights", "Use 7 bits or fp16, or raise targetVersion."},
  {since(3, 0, 0), {&mnn_op::DeconvolutionDepthwise}, "Convolution2D.external=", "with external weights", "Convert without saveExternalData."},
  {since(3, 0, 0), {&mnn_op::ConvolutionDepthwise, &mnn_op::Deconvolution}, "compressed=external", "with compressed external weights", "Convert without saveExternalData."},
  {since(3, 0, 0), {&mnn_op::MatMul}, "operand=vector", "of a vector"},
  {since(3, 0, 0), {&mnn_op::NonMaxSuppressionV2, &mnn_op::Where}, "place=body", "inside a branch or a loop"},
  {since(3, 6, 1), {&mnn_op::Pooling}, "padding=uneven", "with uneven padding"},
  {since(3, 6, 1), {}, "TensorDescribe.quantInfo=", "with layers on int8 codes",
   "Convert the source with --skipPasses SelectInt8Kernels, or raise targetVersion."},

  // From the conditions under which the GPU backends decline an op.
  {notOn(kGpus), {&mnn_op::Convolution}, "Convolution2DCommon.group=", "in groups"},
  {notOn(kGpus), {&mnn_op::Deconvolution, &mnn_op::DeconvolutionDepthwise}, "inputs=2 inputs=3", "with computed weights"},
  {notOn(kOpenCl | kMetal), {&mnn_op::ConvolutionDepthwise}, "inputs=2 inputs=3", "with computed weights"},
  {notOn(kMetal | kVulkan), {&mnn_op::Convolution}, "inputs=2 inputs=3", "with computed weights"},
  {notOn(kOpenCl), {&mnn_op::Interp}, "Interp.resizeType=3", "cubic"},
  {notOn(kMetal), {&mnn_op::Interp}, "Interp.resizeType=4", "to the nearest, rounding"},
  {notOn(kOpenCl), {&mnn_op::UnaryOp}, "UnaryOp.opType=ACOS UnaryOp.opType=ASIN"},
  {notOn(kMetal | kVulkan), {&mnn_op::UnaryOp}, "UnaryOp.opType=BNLL UnaryOp.opType=ERF UnaryOp.opType=ERFC UnaryOp.opType=ERFINV"},
  {notOn(kGpus), {&mnn_op::BinaryOp}, "BinaryOp.opType=LEFTSHIFT BinaryOp.opType=RIGHTSHIFT BinaryOp.opType=LOGICALXOR"},
  {notOn(kOpenCl | kVulkan), {&mnn_op::BinaryOp}, "BinaryOp.opType=BITWISE_AND BinaryOp.opType=BITWISE_OR BinaryOp.opType=BITWISE_XOR BinaryOp.opType=LOGICALOR"},
  {notOn(kVulkan), {&mnn_op::BinaryOp}, "BinaryOp.opType=MOD BinaryOp.opType=FLOORMOD BinaryOp.opType=FLOORDIV BinaryOp.opType=ATAN2"},
  {notOn(kVulkan), {&mnn_op::BinaryOp}, "BinaryOp.opType=GREATER BinaryOp.opType=GREATER_EQUAL BinaryOp.opType=LESS BinaryOp.opType=LESS_EQUAL "
   "BinaryOp.opType=EQUAL BinaryOp.opType=NOTEQUAL", "as a comparison"},
  {notOn(kVulkan), {&mnn_op::BinaryOp, &mnn_op::UnaryOp, &mnn_op::Reduction}, "operand=integers", "of integers"},
  {notOn(kVulkan), {&mnn_op::Range}, "operand=integers", "of integers"},
  {notOn(kOpenCl | kVulkan), {}, "operand=bytes", "of bytes"},
  {notOn(kVulkan), {&mnn_op::MatMul}, "operand=batch", "of a batch"},
  {notOn(kVulkan), {&mnn_op::Softmax}, "operand=volume", "of more than four axes"},
  {notOn(kGpus), {&mnn_op::TopKV2}, "operand=packed", "of one row"},
  {notOn(kMetal), {&mnn_op::TopKV2}, "k=many", "of more than 16"},
  {notOn(kOpenCl | kMetal), {&mnn_op::ScatterNd, &mnn_op::ScatterElements}, "updates=accumulated", "that accumulates"},
};
// clang-format on

bool listsFact(std::string_view words, std::string_view fact) {
  for (size_t start = 0; start < words.size();) {
    const std::string_view word = words.substr(start, words.find(' ', start) - start);
    if (word.ends_with('=') ? fact.starts_with(word) : fact == word) return true;
    start += word.size() + 1;
  }
  return false;
}

struct Lack {
  std::string what;  // For people: "Where", "UnaryOp SILU" or "Interp cubic".
  Version first;
  std::string_view type, firstOp;
  std::string_view remedy = {};
};

// The ops and features of the file that the target does not have.
std::vector<Lack> lacksOf(const Target& target, const NetSurvey& survey) {
  std::vector<Lack> lacks;
  const auto add = [&](Lack lack) {
    const auto isSame = [&](const Lack& other) { return other.what == lack.what && other.first == lack.first; };
    if (std::ranges::none_of(lacks, isSame)) lacks.push_back(std::move(lack));
  };
  for (const auto& [key, firstOp] : survey.facts) {
    const auto& [type, fact] = key;
    const RuntimeOp& row = rowOf(type);
    // Every op has this one fact.
    if (fact.starts_with("inputs=") && !target.supports(*row.def))
      add({std::string(type), row.available.first, type, firstOp});
    for (const Feature& feature : kFeatures) {
      if (target.has(feature.available) || !listsFact(feature.facts, fact)) continue;
      if (feature.ops.front() != nullptr && std::ranges::count(feature.ops, row.def) == 0) continue;
      const std::string_view value = std::string_view(fact).substr(fact.find('=') + 1);
      add({cat(type, " ", feature.detail.empty() ? value : feature.detail), feature.available.first, type, firstOp,
           feature.remedy});
    }
  }
  return lacks;
}

}  // namespace

void noteOperands(const Graph& graph, NetSurvey& survey) {
  constexpr float kMostSortedOnMetal = 16;
  for (const Node* node : allNodes(graph.main())) {
    if (!node->op->isMnn() || node->operands().empty() || node->results().empty()) continue;
    const auto noteIf = [&](bool holds, const char* fact) {
      if (holds) survey.facts.try_emplace({opTypeOf(*node->op), fact}, node->result()->name);
    };
    const auto hasRank = [&](int64_t lowest, int64_t highest) {
      return std::ranges::any_of(node->operands() | std::views::take(2), [&](const Value* operand) {
        return operand->type.hasRank() && operand->type.rank() >= lowest && operand->type.rank() <= highest;
      });
    };
    const Value* x = node->operand(0);
    noteIf(x->type.element == Element::I32, "operand=integers");
    noteIf(x->type.element == Element::I8 || x->type.element == Element::U8, "operand=bytes");
    if (node->is(mnn_op::MatMul)) {
      noteIf(hasRank(1, 1), "operand=vector");
      noteIf(hasRank(3, kEnd), "operand=batch");
    } else if (node->is(mnn_op::Softmax)) {
      noteIf(hasRank(5, kEnd), "operand=volume");
    } else if (node->is(mnn_op::TopKV2)) {
      noteIf(x->layout == Layout::NC4HW4, "operand=packed");
      noteIf(x->layout != Layout::NC4HW4 && numberOf(node->operand(1)) > kMostSortedOnMetal, "k=many");
    } else if (isOneOf(*node, {&mnn_op::ScatterNd, &mnn_op::ScatterElements})) {
      noteIf(std::get_if<std::string>(node->attributes.find("opType")) != nullptr, "updates=accumulated");
    }
  }
}

Version oldestRuntimeFor(const NetSurvey& survey, Version target) {
  Version oldest = std::min(target, kOldestTestedRuntime);
  for (const Lack& lack : lacksOf({oldest}, survey)) oldest = std::max(oldest, lack.first);
  return oldest;
}

void requireRunsOn(Version target, const NetSurvey& survey) {
  std::vector<Diagnostic> blockers;
  for (const Lack& lack : lacksOf({target}, survey)) {
    blockers.push_back({Code::NeedsNewerRuntime,
                        cat(lack.what, " needs MNN ", lack.first.text(), ", and targetVersion is ", target.text()),
                        lack.remedy.empty() ? "Raise targetVersion." : std::string(lack.remedy),
                        std::string(lack.firstOp), std::string(lack.type)});
  }
  if (!blockers.empty()) throw Failure(std::move(blockers));
}

CpuFallbacks cpuFallbacksOf(const NetSurvey& survey) {
  const auto fallbacksOn = [&](Backends backend) {
    std::vector<std::string> ops;
    for (Lack& lack : lacksOf({.backends = backend}, survey)) ops.push_back(std::move(lack.what));
    return ops;
  };
  return {.opencl = fallbacksOn(kOpenCl), .metal = fallbacksOn(kMetal), .vulkan = fallbacksOn(kVulkan)};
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
