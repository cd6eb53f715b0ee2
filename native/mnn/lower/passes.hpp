// The passes that know the runtime. Each is in the file of its name, which opens with what it does and why.
#pragma once

#include <cstdint>

#include "passes/rewriter.hpp"

namespace tomnn {

// To what the runtime computes exactly, and then to its ops.
int64_t fuseAttention(Rewriter& rewriter);
bool lowerRecurrent(Node& node, Rewriter& rewriter);
bool lowerDetection(Node& node, Rewriter& rewriter);
bool lowerSampling(Node& node, Rewriter& rewriter);
bool lowerResize(Node& node, Rewriter& rewriter);
bool lowerPooling(Node& node, Rewriter& rewriter);
bool splitBlockQuantConvolution(Node& node, Rewriter& rewriter);
bool composeNewerOps(Node& node, Rewriter& rewriter);
bool lowerRequire(Node& node, Rewriter& rewriter);
int64_t tagChannelsLast(Rewriter& rewriter);
int64_t lowerWideIntegers(Rewriter& rewriter);
int64_t guardExtremeValues(Rewriter& rewriter);
int64_t guardEmptyAxes(Rewriter& rewriter);
bool transformBatchNormal(Node& node, Rewriter& rewriter);
bool selectInt8Kernels(Node& node, Rewriter& rewriter);
bool lowerQuantization(Node& node, Rewriter& rewriter);
bool transformGroupConvolution3D(Node& node, Rewriter& rewriter);
bool transformGroupConvolution(Node& node, Rewriter& rewriter);
bool lowerConvolution(Node& node, Rewriter& rewriter);
bool lowerArithmetic(Node& node, Rewriter& rewriter);
bool lowerReductions(Node& node, Rewriter& rewriter);
bool lowerTopK(Node& node, Rewriter& rewriter);
bool lowerPad(Node& node, Rewriter& rewriter);
bool lowerSlice(Node& node, Rewriter& rewriter);
bool lowerIndexing(Node& node, Rewriter& rewriter);
int64_t lowerEncodedConstants(Rewriter& rewriter);
int64_t guardEmptyLoops(Rewriter& rewriter);
bool checkRuntimeLimits(Node& node, Rewriter& rewriter);
int64_t selectOps(Rewriter& rewriter);
int64_t closeRegions(Rewriter& rewriter);

// finish/: over the runtime's ops.
bool mergeReluToConvolution(Node& node, Rewriter& rewriter);
bool mergeRelu6ToConvolution(Node& node, Rewriter& rewriter);
bool mergeReluToBinaryOp(Node& node, Rewriter& rewriter);
int64_t addTensorFormatConverter(Rewriter& rewriter);
bool selectScale(Node& node, Rewriter& rewriter);
bool removeOutputTensorConvert(Node& node, Rewriter& rewriter);
int64_t separateMoves(Rewriter& rewriter);
int64_t nameOutputs(Rewriter& rewriter);

}  // namespace tomnn
