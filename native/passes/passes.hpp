// Every pass. Each is in the file of its name, which opens with what it does and why that is valid.
#pragma once

#include <cstdint>

#include "passes/rewriter.hpp"

namespace tomnn {

// simplify/: from neutral ops to fewer or faster ones.
bool foldConstants(Node& node, Rewriter& rewriter);
int64_t removeDeadNodes(Rewriter& rewriter);
bool simplifyControlFlow(Node& node, Rewriter& rewriter);
bool removeDropout(Node& node, Rewriter& rewriter);
bool removeCopy(Node& node, Rewriter& rewriter);
bool removeInvalidCast(Node& node, Rewriter& rewriter);
bool removeUselessOp(Node& node, Rewriter& rewriter);
bool simplifyArithmetic(Node& node, Rewriter& rewriter);
int64_t fuseDuplicates(Rewriter& rewriter);
int64_t foldShapeArithmetic(Rewriter& rewriter);
bool cancelQuantization(Node& node, Rewriter& rewriter);
bool recognizeNorms(Node& node, Rewriter& rewriter);
bool recognizeActivations(Node& node, Rewriter& rewriter);
bool absorbPads(Node& node, Rewriter& rewriter);
bool mergeBatchNormIntoConvolution(Node& node, Rewriter& rewriter);
bool mergeScaleIntoConvolution(Node& node, Rewriter& rewriter);
bool matMulToConvolution(Node& node, Rewriter& rewriter);
bool moveUnaryBeforeReshape(Node& node, Rewriter& rewriter);
bool cancelReshapes(Node& node, Rewriter& rewriter);
bool sinkTransposes(Node& node, Rewriter& rewriter);

// lower/: to what the runtime computes exactly, and then to its ops.
int64_t tagChannelsLast(Rewriter& rewriter);
int64_t lowerWideIntegers(Rewriter& rewriter);
int64_t guardExtremeValues(Rewriter& rewriter);
int64_t guardEmptyAxes(Rewriter& rewriter);
bool lowerBatchNorm(Node& node, Rewriter& rewriter);
bool selectInt8Kernels(Node& node, Rewriter& rewriter);
bool lowerQuantization(Node& node, Rewriter& rewriter);
bool lowerConvolutionRank(Node& node, Rewriter& rewriter);
bool splitGroupedConvolution(Node& node, Rewriter& rewriter);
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

// mnn/: over the runtime's ops.
bool mergeReluIntoConvolution(Node& node, Rewriter& rewriter);
bool mergeRelu6IntoConvolution(Node& node, Rewriter& rewriter);
bool mergeReluIntoBinaryOp(Node& node, Rewriter& rewriter);
int64_t assignLayouts(Rewriter& rewriter);
bool selectScale(Node& node, Rewriter& rewriter);
bool removeOutputConversion(Node& node, Rewriter& rewriter);
int64_t separateMoves(Rewriter& rewriter);
int64_t nameOutputs(Rewriter& rewriter);

}  // namespace tomnn
