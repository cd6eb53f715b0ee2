#include "api/check/judge.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "api/check/findings.hpp"
#include "api/check/source_layer.hpp"
#include "eval/tensors.hpp"
#include "eval/trouble.hpp"
#include "support/text.hpp"

namespace tomnn::check {
namespace {

using Verdict = CheckReport::Verdict;

// The most by which a right layer differs on equal operands.
constexpr double kRoundingError = 2e-4;
constexpr double kGeluError = 3e-3;
// One draw of jitter may happen to change little, so a layer is blamed only after several.
constexpr uint64_t kJitterDraws = 3;

bool isIndex(const Value& value) { return !isFloat(value.type.element) && sizeOf(value.type.element) > 1; }

class Judge {
 public:
  Judge(const Pair& pair, const Constants& inputs, const Comparison& free, const Standard& standard)
      : pair_(pair), inputs_(inputs), free_(free), standard_(standard) {
    for (const SharedTensor& tensor : free.tensors) shared_.insert(tensor.inSource);
    isCompressed_ =
        std::ranges::any_of(free.tensors, [&](const auto& tensor) { return isCompression(lossOf(tensor)); });
  }

  CheckReport run() {
    if (free_.obstacle && !isFault(free_.obstacle->diagnostic)) {
      Diagnostic reason = free_.obstacle->diagnostic;
      if (const SourceNode node = nodeOf(valueAfter(free_.obstacle->node)); !node.name.empty()) {
        reason.node = node.name;
        reason.op = node.op;
      }
      leaveUnchecked(report_, reason);
      return report_;
    }
    report_.verdict = Verdict::Passed;
    const bool outputsAgree = compareOutputs();
    const auto strays = [&](const SharedTensor& tensor) { return plainlyExceeds(tensor, standard_.threshold); };
    if (!outputsAgree || isCompressed_ || std::ranges::any_of(free_.tensors, strays)) {
      runByLayer();
      if (outputsAgree) {
        warnOfHiddenFault();
      } else {
        explainMismatch();
      }
      if (report_.verdict != Verdict::Failed) describeLosses(report_, lossyLayers());
    }
    if (report_.verdict == Verdict::Passed) reviewOutputs();
    return report_;
  }

 private:
  SourceLayer layerOf(const SharedTensor& tensor) const { return {*tensor.inSource, &shared_}; }
  SourceNode nodeOf(const Value* value) const {
    return value != nullptr ? SourceLayer(*value, &shared_).principal() : SourceNode();
  }
  const Value* valueAfter(const Node* fileNode) const {
    return fileNode != nullptr ? pair_.anchors.sourceValueAfter(*fileNode) : nullptr;
  }
  LossKind lossOf(const SharedTensor& tensor) const {
    return standard_.losses.kindOf(tensor.precision, layerOf(tensor), pair_.source);
  }

  // An index that is off by one is as wrong as any other.
  static bool exceeds(const Difference& difference, const Value& value, double share) {
    return difference.error() > (isIndex(value) ? 0 : share);
  }
  // Inside a model, tiny values are noise, and those that the runtime cannot hold are often dropped later.
  static bool plainlyExceeds(const SharedTensor& tensor, double share) {
    const Difference plain = tensor.difference.atPlainNumbers();
    const bool isNoise = plain.largest < kSmallestScale && plain.error() > kRoundingError;
    return !isNoise && exceeds(plain, *tensor.inSource, share);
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
    const Difference difference = tensor.difference.atPlainNumbers();
    if (difference.largest == kIncomparable) return false;
    if (tensor.precision.hasTanhGelu && lossOf(tensor) == LossKind::Gelu && difference.error() <= kGeluError)
      return true;
    const auto count = static_cast<double>(tensor.count);
    const std::vector<double> steps = layerOf(tensor).quantizationSteps();
    const double step = steps.empty() ? 0 : steps.front();
    // The largest of few elements is a poor estimate.
    const double margin = 3 + 24 / count;
    if (difference.largest <= margin * tensor.noise + kStepAndALittle * step) return true;
    // What an earlier quantiser rounds the other way may grow by any factor, but it is rare.
    return steps.size() > 1 && std::sqrt(tensor.difference.squares / count) <= step / 2;
  }

  // Whether compression can change the layer by any amount, with no fault in it.
  bool isUnbounded(const SharedTensor& tensor) const {
    if (!isCompressed_) return false;
    const SourceLayer layer = layerOf(tensor);
    return layer.hasJumpsInBodies() || layer.hasAnyOf(standard_.losses.scaledSources) ||
           lossOf(tensor) == LossKind::Activations;
  }

  // The first layer that differs by more than that share, and not by rounding.
  const SharedTensor* firstBeyond(double share) const {
    for (const SharedTensor& tensor : layers_.tensors) {
      if (plainlyExceeds(tensor, share) && !isRounding(tensor) && !isUnbounded(tensor)) return &tensor;
    }
    return nullptr;
  }

  void runByLayer() {
    layers_ = compareByLayer(pair_, inputs_, isCompressed_ ? 1 : 0);
    for (uint64_t draw = 2; isCompressed_ && draw <= kJitterDraws; ++draw) {
      if (firstBeyond(standard_.threshold) == nullptr) return;
      const Comparison again = compareByLayer(pair_, inputs_, draw);
      for (size_t i = 0; i < std::min(again.tensors.size(), layers_.tensors.size()); ++i)
        layers_.tensors[i].noise = std::max(layers_.tensors[i].noise, again.tensors[i].noise);
    }
  }

  std::string blame(const SharedTensor& tensor) {
    const SourceLayer layer = layerOf(tensor);
    const SourceNode node = layer.principal();
    const std::string& name =
        pair_.anchors.all().at(tensor.inFile).isOutput ? tensor.inFile->name : tensor.inSource->name;
    report_.divergence = {name, node.name, node.op, tensor.difference.error()};
    const std::vector<std::string> others = layer.companions();
    return cat("the tensor '", name, "' differs from the source's ", describeError(tensor.difference.error()),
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
    const Value* value = valueAfter(obstacle.node);
    const SourceNode node = nodeOf(value);
    report_.divergence = {(value != nullptr && !value->name.empty() ? value : obstacle.node->result())->name, node.name,
                          node.op, kIncomparable};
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

  // The source's values that differ in the free run, and lead to this one through others that do.
  ValueSet differencesBehind(const Value* output) const {
    std::unordered_map<const Value*, const SharedTensor*> differing;
    for (const SharedTensor& tensor : free_.tensors) {
      if (exceeds(tensor.difference, *tensor.inSource, std::min(kRoundingError, standard_.threshold)))
        differing.emplace(tensor.inSource, &tensor);
    }
    ValueSet behind;
    for (std::vector<const Value*> pending{output}; !pending.empty();) {
      const Value* value = pending.back();
      pending.pop_back();
      if (!differing.contains(value) || !behind.insert(value).second) continue;
      const SourceLayer layer(*value, &shared_);
      pending.insert(pending.end(), layer.inputs().begin(), layer.inputs().end());
    }
    return behind;
  }

  // One set for each output that is beyond the threshold.
  std::vector<ValueSet> differencesBehindOutputs() const {
    std::vector<ValueSet> sets;
    for (size_t i = 0; i < report_.outputs.size(); ++i) {
      if (!report_.outputs[i].passed) sets.push_back(differencesBehind(pair_.source.graph().main().results()[i]));
    }
    return sets;
  }

  // The first layer that gets an infinity, a NaN or a wide integer wrong, which then reaches an output.
  const SharedTensor* firstBeyondTheRuntime(const std::vector<ValueSet>& behindOutputs) const {
    for (const SharedTensor& tensor : layers_.tensors) {
      const auto reaches = [&](const ValueSet& behind) { return behind.contains(tensor.inSource); };
      const Difference& difference = tensor.difference;
      if (difference.largest > difference.largestAtPlainNumbers && std::ranges::any_of(behindOutputs, reaches))
        return &tensor;
    }
    return nullptr;
  }

  bool differsOnlyAtNans() const {
    for (size_t i = 0; i < free_.actual.size(); ++i) {
      const Difference difference = differenceOfOutput(free_.actual[i], free_.expected[i]).atNumbers();
      if (exceeds(difference, *pair_.source.graph().main().results()[i], standard_.threshold)) return false;
    }
    return !free_.obstacle;
  }

  void explainMismatch() {
    if (standard_.hasMadeUpInputs && differsOnlyAtNans()) {
      return leaveUnchecked(report_, {.message = "on made-up inputs the source gives NaN where the file does not",
                                      .hint = kOwnInputsHint});
    }
    if (const SharedTensor* culprit = firstBeyond(standard_.threshold)) return failAtDivergence(blame(*culprit));
    if (layers_.obstacle || free_.obstacle) return failAt(layers_.obstacle ? *layers_.obstacle : *free_.obstacle);
    const std::vector<ValueSet> behindOutputs = differencesBehindOutputs();
    if (const SharedTensor* culprit = firstBeyondTheRuntime(behindOutputs)) {
      return failAtDivergence(blame(*culprit),
                              "The runtime has only 32-bit integers, and its own way with infinities and NaN.");
    }
    if (std::ranges::any_of(behindOutputs, &ValueSet::empty))
      return failCheck(report_, "an output that no op computes differs from the source's");
    if (const std::vector<LossyLayer> lossy = lossyLayers(); !lossy.empty())
      return failByLoss(report_, lossy, standard_.threshold, standard_.hasMadeUpInputs);
    if (const SharedTensor* culprit = firstBeyond(kRoundingError)) return failAtDivergence(blame(*culprit));
    excuseRounding(behindOutputs);
  }

  // The first value of the set that `holds` for, in the order of the run.
  const Value* firstOf(const ValueSet& values, const std::function<bool(const SharedTensor&)>& holds) const {
    const auto found = std::ranges::find_if(
        free_.tensors, [&](const SharedTensor& tensor) { return values.contains(tensor.inSource) && holds(tensor); });
    return found != free_.tensors.end() ? found->inSource : nullptr;
  }

  // Every layer is right, and yet outputs differ. That passes only where each goes back to a decision on floats.
  void excuseRounding(const std::vector<ValueSet>& behindOutputs) {
    const Value* jump = nullptr;
    for (const ValueSet& behind : behindOutputs) {
      jump = firstOf(behind, [&](const SharedTensor& tensor) { return layerOf(tensor).hasJumps(); });
      if (jump != nullptr) continue;
      const SourceNode node = nodeOf(firstOf(behind, [](const SharedTensor&) { return true; }));
      return leaveUnchecked(report_, {.message = "each layer agrees with the source's, but on these inputs the model "
                                                 "magnifies rounding errors",
                                      .hint = kOwnInputsHint,
                                      .node = node.name,
                                      .op = node.op});
    }
    const SourceNode node = nodeOf(jump);
    report_.diagnostics.push_back(
        {.code = Code::RuntimeLimit,
         .message = "Each layer agrees with the source's on equal operands. From here on the two drift apart, since "
                    "rounding decides a near tie, a threshold or a quantised value differently.",
         .node = node.name,
         .op = node.op,
         .severity = Severity::Note});
    for (CheckReport::Output& output : report_.outputs) output.passed = true;
  }

  std::vector<LossyLayer> lossyLayers() const {
    std::vector<LossyLayer> lossy;
    for (const SharedTensor& tensor : layers_.tensors) {
      const LossKind kind = lossOf(tensor);
      const double error = tensor.difference.atPlainNumbers().error();
      if (kind != LossKind::None && error > 0) lossy.push_back({layerOf(tensor).principal(), kind, error});
    }
    return lossy;
  }

  // Outputs may agree, and still be wrong or prove nothing.
  void reviewOutputs() {
    for (size_t i = 0; i < free_.actual.size(); ++i) {
      const Constant& output = *free_.actual[i];
      const std::string& name = report_.outputs[i].name;
      if (layoutOf(output) == Layout::NC4HW4 && !packsInPlace(output) && !standard_.mayLeaveOutputsPacked) {
        const SourceNode node = nodeOf(pair_.source.graph().main().results()[i]);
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
  ValueSet shared_;  // The source's values.
  bool isCompressed_ = false;
  Comparison layers_;
  CheckReport report_;
};

}  // namespace

CheckReport judge(const Pair& pair, const Constants& inputs, const Comparison& free, const Standard& standard) {
  return Judge(pair, inputs, free, standard).run();
}

}  // namespace tomnn::check
