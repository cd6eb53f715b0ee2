// From the backends' lists of kernels, and the conditions under which they decline an op. The ops that are not here
// have a kernel, or the runtime rewrites them to some that have. OpenCL keeps tensors in buffers or in images,
// depending on the device, and an op counts when either mode lacks it.
#include "mnn/target/gpu_fallbacks.hpp"

#include <algorithm>

namespace tomnn {
namespace {

enum Backends : uint8_t { kOpenCl = 1, kMetal = 2, kBoth = 3 };

struct Gap {
  Backends backends;
  FactPattern pattern;
  // Follows the op's type in the report.
  std::string_view detail = {};
};

// clang-format off
constexpr Gap kGaps[] = {  // NOLINT(*-avoid-c-arrays): its length follows from its rows.
  {kBoth, {"ConvInt8 CropAndResize DepthwiseConvInt8 Dequantize Det DetectionOutput DetectionPostProcess DynamicQuant "
           "FloatToInt8 Histogram ImageProcess Int8ToFloat LinSpace MatrixBandPart NonMaxSuppressionV2 OneHot Proposal "
           "RandomNormal RandomUniform RNNSequenceGRU Segment SetDiff1D Stft Svd Unique UnravelIndex Where"}},
  {kOpenCl, {"ArgMax ArgMin DeconvolutionDepthwise ROIAlign ROIPooling"}},
  {kMetal, {"Interp3D"}},
  {kBoth, {"Convolution", "Convolution2DCommon.group="}, "in groups"},
  {kBoth, {"ConvolutionDepthwise Deconvolution DeconvolutionDepthwise", "inputs=2 inputs=3"}, "with computed weights"},
  {kMetal, {"Convolution", "inputs=2 inputs=3"}, "with computed weights"},
  {kOpenCl, {"Interp", "Interp.resizeType=3"}, "cubic"},
  {kMetal, {"Interp", "Interp.resizeType=4"}, "to the nearest, rounding"},
  {kOpenCl, {"UnaryOp", "UnaryOp.opType=ACOS UnaryOp.opType=ASIN"}},
  {kMetal, {"UnaryOp", "UnaryOp.opType=BNLL UnaryOp.opType=ERF UnaryOp.opType=ERFC UnaryOp.opType=ERFINV"}},
  {kBoth, {"BinaryOp", "BinaryOp.opType=LEFTSHIFT BinaryOp.opType=RIGHTSHIFT BinaryOp.opType=LOGICALXOR"}},
  {kOpenCl, {"BinaryOp", "BinaryOp.opType=BITWISE_AND BinaryOp.opType=BITWISE_OR BinaryOp.opType=BITWISE_XOR "
                         "BinaryOp.opType=LOGICALOR"}},
};
// clang-format on

std::vector<std::string> fallbacksOn(Backends backend, const NetSurvey& survey) {
  std::vector<std::string> ops;
  for (const auto& [fact, firstOp] : survey.facts) {
    for (const Gap& gap : kGaps) {
      if ((gap.backends & backend) == 0 || !gap.pattern.matches(fact)) continue;
      std::string name = gap.pattern.describe(fact, gap.detail);
      if (std::ranges::find(ops, name) == ops.end()) ops.push_back(std::move(name));
    }
  }
  return ops;
}

}  // namespace

CpuFallbacks cpuFallbacksOf(const NetSurvey& survey) {
  return {fallbacksOn(kOpenCl, survey), fallbacksOn(kMetal, survey)};
}

}  // namespace tomnn
