// A TorchScript archive declares no input shapes, so this settles them: from the options, from the example that a trace
// keeps, or by finding the only ranks for which the model's code runs.
#include <algorithm>
#include <set>

#include "import/common/format.hpp"
#include "import/common/stand_in.hpp"
#include "import/torch/aten/table.hpp"
#include "import/torch/exported/exported.hpp"
#include "import/torch/main_graph.hpp"
#include "support/text.hpp"

namespace tomnn::torch {
namespace {

constexpr int64_t kHighestRank = 5;
constexpr size_t kMostCombinations = 100'000;
constexpr size_t kSearchSteps = 20'000'000;
constexpr size_t kStepsOfSetUp = 20'000;

class RankSearch {
 public:
  RankSearch(Archive& archive, const Boundary& boundary, std::vector<Input>& inputs)
      : archive_(archive), boundary_(boundary), inputs_(inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!inputs[i].type.hasRank()) open_.push_back(i);
    }
  }

  // An input for which several ranks work is left without one.
  void settle() {
    if (open_.empty()) return;
    Ints ranks(open_.size(), 1);
    size_t combinations = 0;
    bool isComplete = false;
    while (!isComplete && steps_ < kSearchSteps && ++combinations < kMostCombinations) {
      if (!isDecided(ranks)) probe(ranks);
      isComplete = !advance(ranks);
    }
    for (size_t i = 0; i < open_.size(); ++i) {
      std::set<int64_t> working;
      for (const Outcome& outcome : outcomes_) {
        if (outcome.merit == best_ || (outcome.isPossible && best_ >= kConverts - 1)) working.insert(outcome.ranks[i]);
      }
      const bool isImplied = isComplete && working.size() == 1 && *working.begin() != kAny;
      inputs_[open_[i]].type.shape = isImplied ? std::optional(unknownDims(*working.begin())) : std::nullopt;
    }
  }

 private:
  static constexpr int64_t kAny = -1;
  static constexpr size_t kConverts = SIZE_MAX;

  struct Outcome {
    Ints ranks;       // kAny for the inputs that the run did not read.
    size_t merit;     // How far it got.
    bool isPossible;  // It may have stopped at a limit of ours only.
  };

  static bool advance(Ints& ranks) {
    for (int64_t& rank : ranks) {
      if (++rank <= kHighestRank) return true;
      rank = 1;
    }
    return false;
  }

  bool isDecided(const Ints& ranks) const {
    return std::ranges::any_of(outcomes_, [&](const Outcome& outcome) {
      return std::ranges::equal(outcome.ranks, ranks, [](int64_t a, int64_t b) { return a == kAny || a == b; });
    });
  }

  void probe(Ints ranks) {
    for (size_t i = 0; i < open_.size(); ++i) inputs_[open_[i]].type.shape = unknownDims(ranks[i]);
    const Run run = runForward(archive_, boundary_, inputs_, true);
    steps_ += run.steps + kStepsOfSetUp;
    for (size_t i = 0; i < open_.size(); ++i) ranks[i] = run.readInputs[open_[i]] ? ranks[i] : kAny;
    const size_t merit = (run.model.blockers.empty() ? kConverts : 2 * run.steps + 1) - (run.addedBatchAxis ? 1 : 0);
    best_ = std::max(best_, merit);
    const bool isWrong = !run.model.blockers.empty() && run.model.blockers[0].code == Code::InvalidGraph;
    outcomes_.push_back({std::move(ranks), merit, !isWrong && !run.addedBatchAxis});
  }

  Archive& archive_;
  const Boundary& boundary_;
  std::vector<Input>& inputs_;
  std::vector<size_t> open_;
  std::vector<Outcome> outcomes_;
  size_t best_ = 0;
  size_t steps_ = 0;
};

// A model that was traced with one plain vector is usually run on a batch of them too.
void allowBatches(Archive& archive, const Boundary& boundary, std::vector<Input>& inputs) {
  std::vector<Input> relaxed = inputs;
  for (Input& input : relaxed) {
    if (!input.tracedSizes || input.tracedSizes->size() != 1) return;
    input.type.shape.reset();
  }
  if (runForward(archive, boundary, relaxed, true).model.blockers.empty()) inputs = std::move(relaxed);
}

bool needsSizes(const Diagnostic& blocker) {
  return blocker.code == Code::NeedsShape || blocker.code == Code::NeedsConstant;
}

void askForShapes(std::vector<Diagnostic>& blockers, const std::vector<Input>& inputs) {
  const bool lacksRank = !std::ranges::all_of(inputs, [](const Input& input) { return input.type.hasRank(); });
  std::string flags;
  for (const Input& input : inputs) {
    if (lacksRank ? !input.type.hasRank() : !input.type.isStatic())
      flags += cat(" --inputShape ", input.name, ":SIZES");
  }
  for (Diagnostic& blocker : blockers) {
    if (flags.empty() || (!needsSizes(blocker) && blocker.code != Code::InvalidGraph)) continue;
    blocker.hint = cat("The archive does not give its inputs' shapes. Pass", flags, ", with sizes such as 1x3x224x224",
                       lacksRank ? " or ?x80." : ".");
  }
}

ImportedModel importModel(ModelFiles& files, const Options& options, const ImportProgress& /*progress*/) {
  const Boundary boundary(options);
  ZipArchive zip(files.model());
  if (isExportedProgram(zip)) return importExportedProgram(zip, boundary);
  Archive archive(std::move(zip), files.model()->path());
  std::vector<Input> inputs = declaredInputs(archive, boundary);
  RankSearch(archive, boundary, inputs).settle();
  allowBatches(archive, boundary, inputs);
  ImportedModel model = runForward(archive, boundary, inputs, false).model;
  const bool isTraced = std::ranges::any_of(inputs, [](const Input& input) { return input.tracedSizes.has_value(); });
  if (isTraced && std::ranges::any_of(model.blockers, needsSizes)) {
    for (Input& input : inputs) {
      if (input.tracedSizes) input.type.shape = toDims(*input.tracedSizes);
    }
    model = runForward(archive, boundary, inputs, false).model;
    model.graph->remark({.code = Code::TiedToSizes,
                         .message = "the model needs fixed sizes, so its inputs have those that it was traced with",
                         .hint = "Pass --inputShape for others.",
                         .severity = Severity::Note});
  }
  askForShapes(model.blockers, inputs);
  if (model.blockers.empty()) eraseStandIns(*model.graph);
  return model;
}

Evidence recognize(const File& /*file*/, std::string_view head) {
  if (!head.starts_with("PK\x03\x04") || head.size() < 30) return Evidence::None;
  // PyTorch pads every entry with a block named FB. An archive that was packed again is known by its first name.
  const size_t nameSize = static_cast<uint8_t>(head[26]) + 256U * static_cast<uint8_t>(head[27]);
  const std::string_view name = head.substr(30, nameSize);
  const bool isTorch = hasAt(head, 30 + nameSize, "FB") || name.find("/data") != std::string_view::npos ||
                       name.ends_with("version") || name.ends_with("archive_format") ||
                       name.ends_with("/models/model.json");
  return isTorch ? Evidence::Signature : Evidence::None;
}

}  // namespace
}  // namespace tomnn::torch

namespace tomnn {
extern const Format kTorchFormat{"TORCH", "a PyTorch model", torch::recognize, torch::importModel, torch::listOps};
}
