#include "api/repair/repair.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "api/check/findings.hpp"
#include "api/check/phone_run.hpp"
#include "api/draft.hpp"
#include "api/repair/fewest.hpp"
#include "eval/tensors.hpp"
#include "eval/trouble.hpp"
#include "kernels/quantize.hpp"
#include "mnn/precision/float32_marks.hpp"
#include "mnn/precision/rescale.hpp"
#include "mnn/precision/shield_constants.hpp"
#include "mnn/precision/shield_reductions.hpp"
#include "mnn/target/target.hpp"
#include "support/text.hpp"

namespace tomnn::repair {
namespace {

using namespace check;

// Shares of the threshold. The imitation is only like a phone, and other inputs only like the samples.
constexpr double kTolerated = 0.85;
constexpr double kAimedAt = 0.5;
// A sample is tried with several draws of noise, until there are this many runs in all.
constexpr size_t kFewestRuns = 4;
// Of one search, in multiply-adds. An element that an op writes counts as several.
constexpr double kWorkOfSearch = 6e10;
constexpr double kWorkOfElement = 16;
constexpr double kWorkOfOp = 1e5;
constexpr int64_t kFewestTrials = 16;
constexpr int64_t kMostTrials = 300;

// What an op did in a run in float32.
struct Effort {
  double multiplyAdds = 0;
  double elements = 0;
  float peak = 0;

  double work() const { return multiplyAdds + kWorkOfElement * elements + kWorkOfOp; }
};

struct Reference {
  Constants inputs;
  Constants outputs;
  std::unordered_map<const Node*, Effort> efforts;  // By the file's node.
};

class Repairer {
 public:
  Repairer(Rewriter& rewriter, const LayerSettings& layers, const Graph& source, const Samples& samples,
           const Observer& observer)
      : rewriter_(rewriter),
        graph_(rewriter.graph()),
        layers_(layers),
        source_(source),
        samples_(samples),
        observer_(observer),
        threshold_(rewriter.options().phoneThreshold) {}

  RepairReport run() {
    draw();
    RepairReport report{.samples = samples_.areMadeUp() ? 0 : static_cast<int64_t>(samples_.size())};
    report.errorBefore = report.errorAfter = measure();
    if (report.errorBefore > kTolerated * threshold_) {
      for (const auto& [node, factor] : rescale(rewriter_, peaks_))
        report.rescaled.push_back({sourceOf(*node).name, sourceOf(*node).op, factor});
      if (!report.rescaled.empty()) draw();
      if (targetOf(rewriter_.options()).has(feature::kFloat32Tensors)) keepWhatNeedsIt();
      if (!kept_.empty()) draw();
      report.errorAfter = measure();
    }
    describeKept(report);
    return report;
  }

 private:
  void draw() {
    draft_.reset();
    draft_.emplace(graph_, rewriter_.options(), layers_);
    marks_.emplace(graph_);
  }

  SourceNode sourceOf(const Node& node) const {
    return node.origins.empty() ? SourceNode{node.result()->name, std::string(functionOf(node))}
                                : graph_.sources[node.origins.front()];
  }

  void tick() {
    ++runs_;
    // How many runs it takes is not known.
    if (observer_.progress) observer_.progress("repair", runs_, runs_ + kFewestTrials);
  }

  Reference referenceFor(size_t sample) {
    Reference reference{samples_.read(sample), {}, {}};
    const auto note = [&](const Node& node, Constants& results) {
      Effort& effort = reference.efforts[&node];
      for (const ConstantPtr& result : results) {
        if (!result || !isFloat(result->element()) || node.operands().empty()) continue;
        effort.elements += static_cast<double>(result->count());
        effort.peak = std::max(effort.peak, largestOf(floatsOf(*load(result))));
      }
    };
    FileRemarks remarks;
    const Phone inFloat32{
        .countsProducts = [&](const Node& node, double count) { reference.efforts[&node].multiplyAdds += count; }};
    FileRun run(draft_->file(), source_, reference.inputs, remarks, {.observer = note, .phone = &inFloat32});
    while (run.step()) {
    }
    reference.outputs = run.outputs();
    if (remarks.obstacle) throw SourceFailure({remarks.obstacle->diagnostic});
    tick();
    return reference;
  }

  NodeSet halfOpsWith(std::span<Node* const> kept) const {
    std::unordered_set<const Value*> tensors;
    for (const Value* value : marks_->valuesToKeep(kept)) tensors.insert(draft_->inFile(value));
    return halfOpsOf(draft_->file(), std::move(tensors));
  }

  double errorWith(std::span<Node* const> kept, const Reference& reference, uint64_t seed) {
    const Phone phone{.halfOps = halfOpsWith(kept), .noiseSeed = seed};
    tick();
    return errorOnPhone(runOnPhone(draft_->file(), source_, reference.inputs, phone), reference.outputs);
  }

  uint64_t drawsOfNoise() const { return (kFewestRuns + samples_.size() - 1) / samples_.size(); }

  // The worst error. It also notes the values' peaks and the ops' work.
  double measure() {
    double worst = 0;
    multiplyAdds_.clear();
    peaks_.clear();
    for (size_t sample = 0; sample < samples_.size(); ++sample) {
      const Reference reference = referenceFor(sample);
      for (const auto& [node, effort] : reference.efforts) {
        multiplyAdds_[node] += effort.multiplyAdds;
        float& peak = peaks_[draft_->inGraph(node->result())];
        peak = std::max(peak, effort.peak);
      }
      for (size_t i = 0; i < reference.inputs.size(); ++i) {
        float& peak = peaks_[graph_.main().arguments()[i]];
        if (isFloat(reference.inputs[i]->element())) peak = std::max(peak, largestOf(toFloats(*reference.inputs[i])));
      }
      for (uint64_t seed = 0; seed < drawsOfNoise(); ++seed) worst = std::max(worst, errorWith(kept_, reference, seed));
    }
    return worst;
  }

  void keepWhatNeedsIt() {
    for (size_t sample = 0; sample < samples_.size(); ++sample) {
      const Reference reference = referenceFor(sample);
      for (uint64_t seed = 0; seed < drawsOfNoise(); ++seed) {
        const double error = errorWith(kept_, reference, seed);
        if (error > kTolerated * threshold_ && !keepMore(reference, seed, error)) break;
      }
    }
    for (Value* value : marks_->valuesToKeep(kept_)) value->staysFloat32 = true;
    shieldReductions(rewriter_);
    shieldConstants(rewriter_);
  }

  // False when nothing helps.
  bool keepMore(const Reference& reference, uint64_t seed, double error) {
    const auto isOutOfRange = [&](const Value* tensor) {
      const auto effort = reference.efforts.find(tensor->producer());
      const float peak = effort != reference.efforts.end() ? effort->second.peak : 0;
      return peak > kernels::kLargestHalf || (peak > 0 && peak < 8 * kernels::kSmallestNormalHalf);
    };
    const NodeSet half = halfOpsWith(kept_);
    std::vector<Node*> nodes;
    std::vector<Candidate> candidates;
    double work = 0;
    for (const Program::Place& place : draft_->file().places()) {
      const auto effort = reference.efforts.find(place.node);
      if (effort == reference.efforts.end()) continue;
      work += effort->second.work();
      const Value* value = draft_->inGraph(place.node->result());
      if (value == nullptr || !half.contains(place.node)) continue;
      Node& node = *value->producer();
      // A copy of one tensor goes with its neighbours.
      if (!marks_->mayKeep(node) || (onlyCopies(node) && functionOf(node) != "Concat")) continue;
      nodes.push_back(&node);
      candidates.push_back(
          {effort->second.work(), isProduct(node),
           isOutOfRange(place.node->result()) || std::ranges::any_of(place.node->operands(), isOutOfRange)});
    }
    const auto with = [&](const Choice& choice) {
      std::vector<Node*> kept = kept_;
      for (const size_t index : choice) kept.push_back(nodes[index]);
      return kept;
    };
    const int64_t trials = std::clamp(static_cast<int64_t>(workLeft_ / work), kFewestTrials, kMostTrials);
    const int64_t runsBefore = runs_;
    const Choice choice = fewestThatMeet(kAimedAt * threshold_, candidates, error, trials,
                                         [&](const Choice& tried) { return errorWith(with(tried), reference, seed); });
    workLeft_ -= work * static_cast<double>(runs_ - runsBefore);
    kept_ = with(choice);
    return !choice.empty();
  }

  // By source node, in running order.
  void describeKept(RepairReport& report) const {
    const NodeSet half = halfOpsWith(kept_);
    const std::vector<Program::Place> places = draft_->file().places();
    const auto multiplyAddsOf = [&](const Node* node) {
      return multiplyAdds_.contains(node) ? multiplyAdds_.at(node) : 0;
    };
    double all = 0;
    for (const Program::Place& place : places) all += multiplyAddsOf(place.node);
    std::map<std::string, size_t> rows;
    for (const Program::Place& place : places) {
      const Value* value = draft_->inGraph(place.node->result());
      if (value == nullptr || half.contains(place.node) || !value->staysFloat32) continue;
      const Node& node = *value->producer();
      if (!marks_->computesInHalves(node) || onlyCopies(node)) continue;
      const SourceNode source = sourceOf(node);
      const auto [row, isNew] = rows.try_emplace(source.name, report.float32.size());
      if (isNew) report.float32.push_back({source.name, source.op, 0});
      const double share = all > 0 ? multiplyAddsOf(place.node) / all : 0;
      report.float32[row->second].share += share;
      report.float32Share += share;
    }
  }

  Rewriter& rewriter_;
  const Graph& graph_;
  const LayerSettings& layers_;
  const Graph& source_;
  const Samples& samples_;
  const Observer& observer_;
  double threshold_;
  std::optional<Draft> draft_;
  std::optional<Float32Marks> marks_;
  Peaks peaks_;
  std::unordered_map<const Node*, double> multiplyAdds_;  // By the file's node.
  std::vector<Node*> kept_;
  int64_t runs_ = 0;
  double workLeft_ = kWorkOfSearch;
};

void remarkOn(const RepairReport& report, const Options& options, Graph& graph) {
  if (report.samples == 0) {
    graph.remark({.code = Code::MadeUpSamples,
                  .message = "fp16 was tried on made-up inputs, which may overflow in other places than real ones do.",
                  .hint = "Give a few real inputs with samples.",
                  .severity = Severity::Note});
  }
  if (report.errorAfter <= options.phoneThreshold) return;
  const bool mayKeep = targetOf(options).has(feature::kFloat32Tensors);
  graph.remark({.code = Code::NotRepaired,
                .message = cat("In fp16 an output still differs ", describeError(report.errorAfter), "."),
                .hint = mayKeep ? "Recurrent layers, and ops next to int8 layers, cannot be kept in float32. Run this "
                                  "model at high precision."
                                : cat("Keeping ops in float32 needs MNN ", feature::kFloat32Tensors.first.text(),
                                      ": raise targetVersion."),
                .severity = Severity::Warning});
}

}  // namespace
}  // namespace tomnn::repair

namespace tomnn {

std::optional<RepairReport> repairForHalves(Rewriter& rewriter, const LayerSettings& layers, const Graph& source,
                                            const check::Samples& samples, const Observer& observer) {
  try {
    RepairReport report = repair::Repairer(rewriter, layers, source, samples, observer).run();
    repair::remarkOn(report, rewriter.options(), rewriter.graph());
    return report;
  } catch (const check::SourceFailure& failure) {
    const Diagnostic& reason = failure.diagnostics.front();
    rewriter.graph().remark({Code::NotRepaired, cat("The model was not tried in fp16: ", reason.message, "."),
                             samples.areMadeUp() ? "Give a few real inputs with samples." : "", reason.node, reason.op,
                             Severity::Warning});
    return std::nullopt;
  }
}

}  // namespace tomnn
