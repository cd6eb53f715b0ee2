#include "check/judge.hpp"

#include <algorithm>
#include <cmath>

#include "check/findings.hpp"
#include "check/source_layer.hpp"
#include "check/tensors.hpp"
#include "support/text.hpp"

namespace tomnn::check {
namespace {

using Verdict = CheckReport::Verdict;

// The most by which a right layer differs on equal operands.
constexpr double kRoundingError = 2e-4;
constexpr double kGeluError = 3e-3;
// One draw of jitter may happen to change little, so a layer is blamed only after several.
constexpr uint64_t kJitterDraws = 3;
constexpr size_t kReportedLayers = 10;

constexpr const char* kOwnInputsHint = "Check on inputs of your own, with checkInputs.";

bool isIndex(const Value& value) { return !isFloat(value.type.element) && sizeOf(value.type.element) > 1; }

std::string describe(const Difference& difference) {
  return difference.largest == kIncomparable ? "in its shape, its NaNs or its infinities"
                                             : cat("by ", percentOf(difference.error()), " of its largest value");
}

class Judge {
 public:
  Judge(const Pair& pair, const Constants& inputs, const Comparison& free, const Standard& standard)
      : pair_(pair), inputs_(inputs), free_(free), standard_(standard), isShared_(pair.source.graph().valueIdLimit()) {
    for (const SharedTensor& tensor : free.tensors) isShared_[tensor.inSource->id()] = true;
  }

  CheckReport run() {
    if (free_.obstacle && !isFault(free_.obstacle->diagnostic)) {
      Diagnostic reason = free_.obstacle->diagnostic;
      if (const SourceNode node = nodeBehind(free_.obstacle->node); !node.name.empty()) {
        reason.node = node.name;
        reason.op = node.op;
      }
      leaveUnchecked(report_, reason);
      return report_;
    }
    report_.verdict = Verdict::Passed;
    const bool outputsAgree = compareOutputs();
    const auto stray = std::ranges::find_if(free_.tensors, [&](const auto& tensor) { return exceeds(tensor); });
    if (!outputsAgree || stray != free_.tensors.end() || standard_.isCompressed) {
      runByLayer();
      if (outputsAgree) {
        warnOfHiddenFault();
      } else {
        explainMismatch(stray != free_.tensors.end() ? stray->inSource : nullptr);
      }
      if (standard_.isCompressed && report_.verdict != Verdict::Failed) describeCompression();
    }
    if (report_.verdict == Verdict::Passed) reviewOutputs();
    if (!free_.overflowing.empty())
      report_.diagnostics.push_back(overflowWarning(free_, nodeBehind(free_.overflowing.front())));
    return report_;
  }

 private:
  SourceLayer layerOf(const SharedTensor& tensor) const { return {*tensor.inSource, isShared_}; }

  SourceNode nodeBehind(const Node* fileNode) const {
    const Value* value = fileNode != nullptr ? sourceValueAfter(*fileNode, pair_.anchors) : nullptr;
    return value != nullptr ? SourceLayer(*value, isShared_).principal() : SourceNode();
  }

  // An index that is off by one is as wrong as any other.
  static bool exceeds(const Difference& difference, const Value& value, double share) {
    return difference.error() > (isIndex(value) ? 0 : share);
  }
  bool exceeds(const SharedTensor& tensor) const {
    return exceeds(tensor.difference, *tensor.inSource, standard_.threshold);
  }

  bool compareOutputs() {
    const Graph& graph = pair_.source.graph();
    for (size_t i = 0; i < free_.actual.size(); ++i) {
      const Difference difference = differenceOfOutput(free_.actual[i], free_.expected[i]);
      report_.outputs.push_back({graph.outputs[i].name, difference.error(),
                                 !exceeds(difference, *graph.main().results()[i], standard_.threshold)});
    }
    return !free_.obstacle && std::ranges::all_of(report_.outputs, &CheckReport::Output::passed);
  }

  // Whether rounding a layer's weights and codes explains its difference.
  bool isRounding(const SharedTensor& tensor) const {
    constexpr double kStepAndALittle = 1.01;
    if (tensor.difference.largest == kIncomparable) return false;
    const auto count = static_cast<double>(tensor.count);
    const std::vector<double> steps = layerOf(tensor).quantizationSteps();
    const double step = steps.empty() ? 0 : steps.front();
    // The largest of few elements is a poor estimate.
    const double margin = 3 + 24 / count;
    if (tensor.difference.largest <= margin * tensor.noise + kStepAndALittle * step) return true;
    // What an earlier quantiser rounds the other way may grow by any factor, but it is rare.
    return steps.size() > 1 && std::sqrt(tensor.difference.squares / count) <= step / 2;
  }

  // Whether compression can change the layer by any amount, with no fault in it.
  bool isUnbounded(const SharedTensor& tensor) const {
    if (!standard_.isCompressed) return false;
    const SourceLayer layer = layerOf(tensor);
    return layer.hasJumpsInBodies() || layer.hasAnyOf(standard_.scaledSources);
  }

  // The first layer that differs by more than that share, and not by rounding.
  const SharedTensor* firstBeyond(double share, bool amongUnbounded = false) const {
    for (const SharedTensor& tensor : layers_.tensors) {
      if (!exceeds(tensor.difference, *tensor.inSource, share) || isRounding(tensor)) continue;
      if (isUnbounded(tensor) == amongUnbounded) return &tensor;
    }
    return nullptr;
  }

  void runByLayer() {
    layers_ = compareByLayer(pair_, inputs_, standard_.isCompressed ? 1 : 0);
    for (uint64_t draw = 2; standard_.isCompressed && draw <= kJitterDraws; ++draw) {
      if (firstBeyond(standard_.threshold) == nullptr) return;
      const Comparison again = compareByLayer(pair_, inputs_, draw);
      for (size_t i = 0; i < std::min(again.tensors.size(), layers_.tensors.size()); ++i)
        layers_.tensors[i].noise = std::max(layers_.tensors[i].noise, again.tensors[i].noise);
    }
  }

  std::string blame(const SharedTensor& tensor) {
    const SourceLayer layer = layerOf(tensor);
    const SourceNode node = layer.principal();
    report_.divergence = {tensor.inFile->name, node.name, node.op, tensor.difference.error()};
    const std::vector<std::string> others = layer.companions();
    return cat("the tensor '", tensor.inFile->name, "' differs from the source's ", describe(tensor.difference),
               others.empty() ? "" : cat(" (in the file, this node is one with '", join(others, "', '"), "')"));
  }

  void failAtDivergence(std::string message, std::string hint = {}) {
    const CheckReport::Divergence where = report_.divergence.value_or(CheckReport::Divergence());
    failCheck(report_, std::move(message), {where.node, where.op}, std::move(hint));
  }

  void failAt(const Obstacle& obstacle) {
    const Diagnostic& trouble = obstacle.diagnostic;
    if (!isFault(trouble)) return leaveUnchecked(report_, trouble);
    if (obstacle.node == nullptr) return failCheck(report_, trouble.message);
    const SourceNode node = nodeBehind(obstacle.node);
    report_.divergence = {obstacle.node->result()->name, node.name, node.op, kIncomparable};
    failAtDivergence(cat("at the file's op '", trouble.node, "', ", trouble.message));
  }

  void warnOfHiddenFault() {
    const SharedTensor* culprit = firstBeyond(standard_.threshold);
    if (culprit == nullptr) return;
    const SourceNode node = layerOf(*culprit).principal();
    report_.diagnostics.push_back({.code = Code::CheckFailed,
                                   .message = cat("The outputs agree on these inputs, but ", blame(*culprit), "."),
                                   .hint = kOwnInputsHint,
                                   .node = node.name,
                                   .op = node.op,
                                   .severity = Severity::Warning});
  }

  // `stray` is the first value that differs in the free run.
  void explainMismatch(const Value* stray) {
    const SharedTensor* culprit = firstBeyond(standard_.threshold);
    if (culprit != nullptr) return failAtDivergence(blame(*culprit));
    if (const SharedTensor* doubtful = firstBeyond(standard_.threshold, true)) {
      const SourceNode node = layerOf(*doubtful).principal();
      return leaveUnchecked(report_, {.message = cat("this layer differs ", describe(doubtful->difference),
                                                     ", which may be a fault or the cost of compression"),
                                      .hint = "Check a conversion without compression.",
                                      .node = node.name,
                                      .op = node.op});
    }
    if (layers_.obstacle || free_.obstacle) return failAt(layers_.obstacle ? *layers_.obstacle : *free_.obstacle);
    if (stray == nullptr) return failCheck(report_, "an output that no op computes differs from the source's");
    if (!standard_.isCompressed) {
      culprit = firstBeyond(standard_.approximatesGelu ? kGeluError : kRoundingError);
      if (culprit != nullptr) return failAtDivergence(blame(*culprit));
      if (!excuseRounding(*stray)) return;
    }
    for (CheckReport::Output& output : report_.outputs) output.passed = true;
  }

  // Every layer is right, and yet the outputs differ.
  bool excuseRounding(const Value& stray) {
    const SourceNode node = SourceLayer(stray, isShared_).principal();
    const bool hasJumps = SourceLayer(stray, {}).hasJumps();
    Diagnostic remark{.code = Code::NotChecked, .node = node.name, .op = node.op, .severity = Severity::Note};
    if (!hasJumps && !standard_.approximatesGelu) {
      remark.message = "each layer agrees with the source's, but on these inputs the model magnifies rounding errors";
      remark.hint = kOwnInputsHint;
      leaveUnchecked(report_, remark);
      return false;
    }
    remark.code = hasJumps ? Code::RuntimeLimit : Code::GeluApproximated;
    remark.message = cat("Each layer agrees with the source's on equal operands. From here on the two drift apart, ",
                         hasJumps ? "since rounding decides a near tie, a threshold or a quantised value differently."
                                  : "since GELU is approximated.");
    report_.diagnostics.push_back(remark);
    return true;
  }

  void describeCompression() {
    // JSON's `error` is a number here.
    const auto finite = [](double error) { return error == kIncomparable ? 1 : error; };
    CheckReport::Compression& cost = report_.compression.emplace(CheckReport::Compression{});
    for (const CheckReport::Output& output : report_.outputs) cost.error = std::max(cost.error, finite(output.error));
    for (const SharedTensor& tensor : layers_.tensors) {
      const double error = finite(tensor.difference.error());
      const auto place = std::ranges::find_if(cost.layers, [&](const auto& other) { return other.error < error; });
      if (error == 0 || (tensor.noise == 0 && !isUnbounded(tensor)) ||
          std::cmp_equal(place - cost.layers.begin(), kReportedLayers))
        continue;
      cost.layers.insert(place, {layerOf(tensor).principal().name, error});
      if (cost.layers.size() > kReportedLayers) cost.layers.pop_back();
    }
    if (cost.error <= standard_.threshold || report_.verdict != Verdict::Passed) return;
    report_.diagnostics.push_back(
        {.code = Code::Compressed,
         .message = cat("Compression changes an output by ", percentOf(cost.error),
                        " of its largest value. No layer differs by more than its rounding explains."),
         .hint = "Use more bits or smaller blocks, and judge the result on inputs of your own.",
         .severity = Severity::Warning});
  }

  // Outputs may agree, and still be wrong or prove nothing.
  void reviewOutputs() {
    for (size_t i = 0; i < free_.actual.size(); ++i) {
      const Constant& output = *free_.actual[i];
      const std::string& name = report_.outputs[i].name;
      if (layoutOf(output) == Layout::NC4HW4 && !packsInPlace(output) && !standard_.mayLeaveOutputsPacked) {
        const SourceNode node = SourceLayer(*pair_.source.graph().main().results()[i], isShared_).principal();
        report_.outputs[i].passed = false;
        report_.divergence = {name, node.name, node.op, kIncomparable};
        return failAtDivergence(cat("a layout conversion is missing: the output '", name, "' is left packed (NC4HW4)"),
                                "If the app converts it, check with keepInputFormat off.");
      }
    }
    const auto saysNothing = [](const ConstantPtr& output) {
      return isFloat(output->element()) && output->count() > 0 &&
             std::ranges::all_of(toFloats(*output), [](float value) { return std::isnan(value); });
    };
    if (!free_.expected.empty() && std::ranges::all_of(free_.expected, saysNothing))
      leaveUnchecked(report_, {.message = "on these inputs the model gives nothing but NaN", .hint = kOwnInputsHint});
  }

  const Pair& pair_;
  const Constants& inputs_;
  const Comparison& free_;
  const Standard& standard_;
  std::vector<bool> isShared_;  // By the id of the source's value.
  Comparison layers_;
  CheckReport report_;
};

}  // namespace

CheckReport judge(const Pair& pair, const Constants& inputs, const Comparison& free, const Standard& standard) {
  return Judge(pair, inputs, free, standard).run();
}

}  // namespace tomnn::check
