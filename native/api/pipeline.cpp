#include "api/pipeline.hpp"

#include <algorithm>
#include <string>

#include "mnn/lower/passes.hpp"
#include "passes/simplify/passes.hpp"

namespace tomnn {
namespace {

bool lists(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

bool isEnabled(const Pass& pass, const Options& options) {
  if (pass.level == 0) return true;
  if (lists(options.skipPasses, pass.name)) return false;
  return options.passes.empty() ? options.optimizeLevel >= pass.level : lists(options.passes, pass.name);
}

int64_t countNodes(Rewriter& rewriter) {
  return std::ranges::count_if(rewriter.nodes(),
                               [](const Node* node) { return !node->is(op::Constant) && !node->is(op::Return); });
}

const Pass& rowOf(PassFunction function) {
  const auto found = std::ranges::find(passTable(), function, &Pass::function);
  if (found == passTable().end()) fail(Code::Internal, "a pass has no row in the table");
  return *found;
}

}  // namespace

void Pipeline::simplify() {
  run({removeDeadNodes, removeDropout, removeCopy});
  run({foldConstants, simplifyControlFlow, removeInvalidCast, removeUnusefulOp, simplifyArithmetic}, 4);
  run({foldShapeArithmetic, removeDeadNodes, fuseDupOp, foldConstants, removeUnusefulOp, cancelQuantization,
       recognizeNorms, recognizeActivations, fuseAttention});
}

void Pipeline::merge() {
  run({lowerWideIntegers, absorbPads, mergeBNToConvolution, transformBatchNormal, lowerRecurrent, lowerDetection,
       lowerSampling, lowerResize, transformInnerProduct, transformGroupConvolution3D, tagChannelsLast});
  run({sinkTransposes, moveUnaryOpBeforeReshape, cancelReshapes, mergeScaleToConvolution, absorbPads}, 8);
}

void Pipeline::lower() {
  run({selectInt8Kernels,
       guardExtremeValues,
       lowerPooling,
       lowerQuantization,
       moveUnaryOpBeforeReshape,
       cancelReshapes,
       removeUnusefulOp,
       transformGroupConvolution,
       splitBlockQuantConvolution,
       composeNewerOps,
       lowerConvolution,
       lowerIndexing,
       lowerTopK,
       guardEmptyAxes,
       lowerReductions,
       lowerPad,
       lowerEncodedConstants,
       lowerSlice,
       lowerRequire,
       guardEmptyLoops,
       cancelReshapes,
       removeDeadNodes,
       checkRuntimeLimits,
       lowerArithmetic,
       removeDeadNodes});
}

void Pipeline::layOut() {
  run({selectOps, removeDeadNodes, fuseDupOp, mergeReluToConvolution, mergeRelu6ToConvolution, mergeReluToBinaryOp,
       closeRegions, addTensorFormatConverter, selectScale, removeOutputTensorConvert, removeDeadNodes, separateMoves,
       nameOutputs});
}

void Pipeline::tidyLowered() { run({removeDeadNodes, fuseDupOp, mergeReluToConvolution, mergeRelu6ToConvolution}); }

Pipeline::Pipeline(Graph& graph, const Options& options, std::function<void(std::string_view pass)> changed)
    : rewriter_(graph, options, Builder::Folding::All), changed_(std::move(changed)), nodes_(countNodes(rewriter_)) {}

void Pipeline::run(std::initializer_list<PassFunction> passes, size_t rounds) {
  // A pass that has seen the graph as it is has nothing left to do.
  size_t idle = 0;
  for (size_t turn = 0; turn < passes.size() * rounds && idle < passes.size(); ++turn)
    idle = runOne(rowOf(passes.begin()[turn % passes.size()])) ? 1 : idle + 1;
}

bool Pipeline::runOne(const Pass& pass) {
  const int64_t rewrites = isEnabled(pass, rewriter_.options()) ? runPass(pass, rewriter_) : 0;
  if (rewrites == 0) return false;
  const int64_t before = std::exchange(nodes_, countNodes(rewriter_));
  const auto earlier = std::ranges::find(reports_, pass.name, &PassReport::name);
  PassReport& report = earlier != reports_.end()
                           ? *earlier
                           : reports_.emplace_back(PassReport{std::string(pass.name), 0, before, before});
  report.rewrites += rewrites;
  report.nodesAfter += nodes_ - before;
  if (changed_) changed_(pass.name);
  return true;
}

}  // namespace tomnn
