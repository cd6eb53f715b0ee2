// The order of the passes.
#include "passes/pipeline.hpp"

#include <algorithm>
#include <string>

#include "ir/verifier.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

struct Step {
  std::vector<std::string_view> passes;
  // The passes run again while one of them changes the graph, up to this many times in all.
  int rounds = 1;
};

constexpr size_t kSimplifyingSteps = 3;
constexpr size_t kMergingSteps = 5;

const std::vector<Step>& schedule() {
  static const std::vector<Step> kSchedule{
      {{"RemoveDeadNodes", "RemoveDropout", "RemoveCopy"}},
      {{"FoldConstants", "SimplifyControlFlow", "RemoveInvalidCast", "RemoveUnusefulOp", "SimplifyArithmetic"}, 4},
      {{"FoldShapeArithmetic", "RemoveDeadNodes", "FuseDupOp", "FoldConstants", "RemoveUnusefulOp",
        "CancelQuantization", "RecognizeNorms", "RecognizeActivations", "FuseAttention"}},
      {{"LowerWideIntegers", "AbsorbPads", "MergeBNToConvolution", "TransformBatchNormal", "LowerRecurrent",
        "LowerDetection", "LowerSampling", "LowerResize", "TransformInnerProduct", "TransformGroupConvolution3D",
        "TagChannelsLast"}},
      {{"SinkTransposes", "MoveUnaryOpBeforeReshape", "CancelReshapes", "MergeScaleToConvolution", "AbsorbPads"}, 8},
      {{"SelectInt8Kernels"}},
      {{"GuardExtremeValues",
        "LowerPooling",
        "LowerQuantization",
        "MoveUnaryOpBeforeReshape",
        "CancelReshapes",
        "RemoveUnusefulOp",
        "TransformGroupConvolution",
        "SplitBlockQuantConvolution",
        "ComposeNewerOps",
        "LowerConvolution",
        "LowerIndexing",
        "LowerTopK",
        "GuardEmptyAxes",
        "LowerReductions",
        "LowerPad",
        "LowerEncodedConstants",
        "LowerSlice",
        "LowerRequire",
        "GuardEmptyLoops",
        "CancelReshapes",
        "RemoveDeadNodes",
        "CheckRuntimeLimits",
        "LowerArithmetic",
        "RemoveDeadNodes"}},
      {{"SelectOps", "RemoveDeadNodes", "FuseDupOp", "MergeReluToConvolution", "MergeRelu6ToConvolution",
        "MergeReluToBinaryOp", "CloseRegions", "AddTensorFormatConverter", "SelectScale", "RemoveOutputTensorConvert",
        "RemoveDeadNodes", "SeparateMoves", "NameOutputs"}},
  };
  return kSchedule;
}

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

class Pipeline {
 public:
  Pipeline(Graph& graph, const Options& options, const PipelineHooks& hooks)
      : rewriter_(graph, options, Builder::Folding::All), hooks_(hooks), nodes_(countNodes(rewriter_)) {}

  void run(const Step& step) {
    // A pass that has seen the graph as it is has nothing left to do.
    size_t idle = 0;
    for (size_t turn = 0; turn < step.passes.size() * static_cast<size_t>(step.rounds) && idle < step.passes.size();
         ++turn) {
      idle = run(passNamed(step.passes[turn % step.passes.size()])) ? 1 : idle + 1;
    }
  }

  Rewriter& rewriter() { return rewriter_; }

  std::vector<PassReport> reports;

 private:
  bool run(const Pass& pass) {
    const int64_t rewrites = isEnabled(pass, rewriter_.options()) ? runPass(pass, rewriter_) : 0;
    if (rewrites == 0) return false;
    const int64_t before = std::exchange(nodes_, countNodes(rewriter_));
    const auto earlier = std::ranges::find(reports, pass.name, &PassReport::name);
    PassReport& report = earlier != reports.end()
                             ? *earlier
                             : reports.emplace_back(PassReport{std::string(pass.name), 0, before, before});
    report.rewrites += rewrites;
    report.nodesAfter += nodes_ - before;
    if (hooks_.changed) hooks_.changed(pass.name);
    return true;
  }

  Rewriter rewriter_;
  const PipelineHooks& hooks_;
  int64_t nodes_;
};

}  // namespace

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
    rewrites = pass.rewrite != nullptr ? rewriter.run(pass.rewrite) : pass.sweep(rewriter);
  } catch (Failure& failure) {
    graph.locate(failure.diagnostics, rewriter.origins);
    for (Diagnostic& diagnostic : failure.diagnostics) {
      if (diagnostic.code == Code::Internal) diagnostic.message = cat("in ", pass.name, ": ", diagnostic.message);
    }
    throw;
  }
  if (rewriter.options().verifyEachPass) verify(graph, pass.name);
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

std::vector<PassReport> runPipeline(Graph& graph, const Options& options, const PipelineHooks& hooks) {
  Pipeline pipeline(graph, options, hooks);
  for (size_t i = 0; i < schedule().size(); ++i) {
    if (i == kSimplifyingSteps && hooks.simplified) hooks.simplified();
    if (i == kMergingSteps && hooks.merged) hooks.merged(pipeline.rewriter());
    pipeline.run(schedule()[i]);
    if (hooks.progress) hooks.progress(static_cast<int64_t>(i) + 1, std::ssize(schedule()));
  }
  return std::move(pipeline.reports);
}

std::vector<PassReport> runPipelineOnLowered(Graph& graph, const Options& options, const PipelineHooks& hooks) {
  Pipeline pipeline(graph, options, hooks);
  pipeline.run({{"RemoveDeadNodes", "FuseDupOp", "MergeReluToConvolution", "MergeRelu6ToConvolution"}});
  if (hooks.progress) hooks.progress(1, 1);
  return std::move(pipeline.reports);
}

}  // namespace tomnn
