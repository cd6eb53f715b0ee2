// The passes from neutral ops to fewer or faster ones. Each is in the file of its name, which opens with what it does
// and why that is valid.
#pragma once

#include <cstdint>

#include "passes/rewriter.hpp"

namespace tomnn {

bool foldConstants(Node& node, Rewriter& rewriter);
int64_t removeDeadNodes(Rewriter& rewriter);
bool simplifyControlFlow(Node& node, Rewriter& rewriter);
bool removeDropout(Node& node, Rewriter& rewriter);
bool removeCopy(Node& node, Rewriter& rewriter);
bool removeInvalidCast(Node& node, Rewriter& rewriter);
bool removeUnusefulOp(Node& node, Rewriter& rewriter);
bool simplifyArithmetic(Node& node, Rewriter& rewriter);
int64_t fuseDupOp(Rewriter& rewriter);
int64_t foldShapeArithmetic(Rewriter& rewriter);
bool cancelQuantization(Node& node, Rewriter& rewriter);
bool recognizeNorms(Node& node, Rewriter& rewriter);
bool recognizeActivations(Node& node, Rewriter& rewriter);
bool absorbPads(Node& node, Rewriter& rewriter);
bool mergeBNToConvolution(Node& node, Rewriter& rewriter);
bool mergeScaleToConvolution(Node& node, Rewriter& rewriter);
bool transformInnerProduct(Node& node, Rewriter& rewriter);
bool moveUnaryOpBeforeReshape(Node& node, Rewriter& rewriter);
bool cancelReshapes(Node& node, Rewriter& rewriter);
bool sinkTransposes(Node& node, Rewriter& rewriter);

}  // namespace tomnn
