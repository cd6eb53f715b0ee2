#include "api/check/check.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <memory>
#include <new>

#include "api/check/findings.hpp"
#include "api/check/judge.hpp"
#include "api/check/phone_verdict.hpp"
#include "api/check/program_of.hpp"
#include "api/check/source_layer.hpp"
#include "api/check/worst_sample.hpp"
#include "api/option_files.hpp"
#include "api/stages.hpp"
#include "eval/inputs/input_search.hpp"
#include "eval/inputs/numpy_files.hpp"
#include "eval/inputs/test_folder.hpp"
#include "eval/tensors.hpp"
#include "eval/trouble.hpp"
#include "support/text.hpp"

namespace tomnn::check {
namespace {

using Verdict = CheckReport::Verdict;

// As MNNConvert has it.
constexpr double kSmallestAnswer = 1e-4;

// A Module takes any shape, but a Session starts from the one that the file declares.
void requireSameInputs(const Graph& source, const Graph& file) {
  for (const Value* stored : file.main().arguments()) {
    const auto port = std::ranges::find(source.inputs, stored->name, &Port::name);
    if (port == source.inputs.end() || stored->type.dims().empty()) continue;
    const Value& wanted = *source.main().arguments()[port - source.inputs.begin()];
    const bool isTurned = stored->layout == Layout::NC4HW4 && wanted.layout == Layout::NHWC;
    if (isTurned || wanted.type.count() == 1 || compatible(stored->type.withElement(wanted.type.element), wanted.type))
      continue;
    fail(Code::InvalidGraph,
         cat("the file's input '", stored->name, "' is ", describe(stored->type), ", and the source's is ",
             describe(wanted.type)),
         "Check with the options that the file was converted with.");
  }
}

std::vector<CheckReport::Input> describeInputs(const Constants& given, const InputPlans& plans) {
  std::vector<CheckReport::Input> inputs;
  for (size_t i = 0; i < plans.size(); ++i) {
    const auto origin = given[i] != nullptr ? CheckReport::Origin::Given : CheckReport::Origin::MadeUp;
    inputs.push_back({plans[i].name, plans[i].shape, origin});
  }
  return inputs;
}

class Checker {
 public:
  Checker(ImportedModel source, ImportedModel result, const Options& options, const Progress& progress)
      : source_(std::move(source)), result_(std::move(result)), options_(options), progress_(progress) {}

  CheckReport run(FileSystem& files) {
    CheckReport report;
    const auto prepares = [&](const std::function<void()>& prepare) {
      try {
        prepare();
      } catch (const Failure& failure) {
        if (failure.diagnostics.front().code == Code::ReadFailed) throw;
        reportTrouble(report, failure.diagnostics.front());
      }
      return report.diagnostics.empty();
    };
    if (!prepares([&] { makePrograms(); })) return report;
    setStandard(files);
    const Graph& graph = sourceProgram_->graph();
    if (checksOnSamples(files, options_)) {
      std::vector<CheckReport::Sample> tried;
      report = againstSource(worstSample(files, options_, *sourceProgram_, *file_, progress_, tried));
      report.samples = std::move(tried);
      return report;
    }
    if (options_.testdir.empty()) return againstSource(readNumpyInputs(files, options_.checkInputs, graph));

    const TestFolder folder = readTestFolder(files, options_.testdir, graph);
    const std::span<const std::string> tensors = result_.net->root.texts("tensorName");
    for (const std::string& name : folder.outputs) {
      if (std::ranges::count(tensors, name) == 0)
        fail(Code::InvalidOption, cat("the test folder names the output '", name, "', which the file does not have"));
    }
    std::unique_ptr<NetProgram> asked;
    if (!prepares([&] { asked = std::make_unique<NetProgram>(*result_.net, folder.outputs); })) return report;
    return againstAnswers(*asked, folder);
  }

 private:
  static void reportTrouble(CheckReport& report, const Diagnostic& trouble) {
    if (!isFault(trouble)) return leaveUnchecked(report, trouble);
    failCheck(report, trouble.message, {trouble.node, trouble.op}, trouble.hint);
  }

  void makePrograms() {
    if (!result_.blockers.empty()) throw Failure(result_.blockers);
    sourceProgram_ = programOf(source_);
    file_ = std::make_unique<NetProgram>(*result_.net, outputNamesOf(*source_.graph));
    requireSameInputs(sourceProgram_->graph(), file_->graph());
  }

  void setStandard(FileSystem& files) {
    const Record& net = result_.net->root;
    // MNNConvert, whose files have an identifier, leaves outputs packed where it packs the inputs.
    const bool takesPacked = std::ranges::count(file_->graph().main().arguments(), Layout::NC4HW4, &Value::layout) > 0;
    standard_ = {
        .threshold = options_.threshold,
        .mayLeaveOutputsPacked = (takesPacked && net.has("mnn_uuid")) || !options_.keepInputFormat || source_.net,
        .losses = {.sourceRoundsActivations = sourceProgram_->precision().roundsActivations,
                   .asksForGeluApproximation = options_.useGeluApproximation}};
    for (const LayerSetting& layer : layerSettingsFor(source_, files, options_)) {
      if (layer.hasScales) std::ranges::copy(layer.sources, std::back_inserter(standard_.losses.scaledSources));
    }
  }

  // Throws SourceFailure when the source does not take the inputs.
  CheckReport tryInputs(const Pair& pair, const Constants& given, const InputPlans& plans) const {
    Constants inputs = drawInputs(given, plans, pair.source.graph(), options_.checkSeed);
    Comparison free = compareFreely(pair, inputs);
    if (std::ranges::any_of(free.expected, hasNans) && std::ranges::count(given, nullptr) > 0) {
      inputs = drawInputs(given, withPositiveReals(plans), pair.source.graph(), options_.checkSeed);
      free = compareFreely(pair, inputs);
    }
    Standard standard = standard_;
    standard.hasMadeUpInputs = std::ranges::count(given, nullptr) > 0;
    CheckReport report = judge(pair, inputs, free, standard);
    if (options_.testdir.empty()) judgeOnPhone(report, pair, inputs, free, options_);
    return report;
  }

  CheckReport onBothBranches(const Pair& pair, const Constants& given, const InputPlans& plans) const {
    CheckReport first = tryInputs(pair, given, plans);
    const InputPlans others = withFalseConditions(plans);
    if (!drawsOtherInputs(given, plans, others) || first.verdict != Verdict::Passed) return first;
    try {
      const CheckReport second = tryInputs(pair, given, others);
      return second.verdict == Verdict::Passed ? first : second;
    } catch (const SourceFailure&) {
      return first;  // The other branch wants other shapes.
    }
  }

  // The inputs that are not given are guessed, until the source takes them.
  CheckReport againstSource(const Constants& given) const {
    const Pair pair{*sourceProgram_, *file_, Anchors(*sourceProgram_, *file_), progress_};
    CheckReport report;
    const std::optional<Diagnostic> trouble = searchInputs(pair.source, {pair.source.graph(), given, &file_->graph()},
                                                           options_.checkSeed, [&](const InputPlans& plans) {
                                                             if (report.inputs.empty())
                                                               report.inputs = describeInputs(given, plans);
                                                             report = onBothBranches(pair, given, plans);
                                                             report.inputs = describeInputs(given, plans);
                                                           });
    if (!trouble) return report;
    Diagnostic reason = *trouble;
    if (isFault(reason)) {
      reason.message.insert(0, "the source model does not take the inputs: ");
      reason.hint = "Give their sizes with inputShape, or their values with checkInputs.";
    }
    leaveUnchecked(report, reason);
    return report;
  }

  CheckReport againstAnswers(const NetProgram& asked, const TestFolder& folder) const {
    Comparison alone;
    alone.expected = folder.answers;
    const Constants& actual = alone.actual = runAlone(asked, sourceProgram_->graph(), folder.inputs, progress_, alone);
    CheckReport report{.verdict = Verdict::Passed};
    for (size_t i = 0; i < actual.size(); ++i) {
      const double error = differenceOf(actual[i], folder.answers[i]).error(kSmallestAnswer);
      report.outputs.push_back({folder.outputs[i], error, error <= options_.threshold});
    }
    for (size_t i = 0; i < folder.inputs.size(); ++i)
      report.inputs.push_back(
          {sourceProgram_->graph().inputs[i].name, folder.inputs[i]->dims(), CheckReport::Origin::Given});
    const Pair pair{*sourceProgram_, asked, Anchors(*sourceProgram_, asked), progress_};
    const auto wrong = std::ranges::find(report.outputs, false, &CheckReport::Output::passed);
    const bool differs = wrong != report.outputs.end();
    if (differs || alone.obstacle || mayBeCompressed()) {
      const CheckReport ofSource = againstSource(folder.inputs);
      report.compression = ofSource.compression;
      report.approximation = ofSource.approximation;
      if ((differs || alone.obstacle) && ofSource.verdict == Verdict::Failed) {
        report.verdict = Verdict::Failed;
        report.cause = ofSource.cause;
        report.divergence = ofSource.divergence;
        report.diagnostics = ofSource.diagnostics;
        return report;
      }
      if (alone.obstacle) reportTrouble(report, alone.obstacle->diagnostic);
      if (differs) {
        const Node* maker = asked.graph().main().results()[wrong - report.outputs.begin()]->producer();
        explainWrongAnswer(report, *wrong, nodeOf(maker != nullptr ? pair.anchors.sourceValueAfter(*maker) : nullptr),
                           alone, ofSource);
      }
    }
    judgeOnPhone(report, pair, folder.inputs, alone, options_);
    return report;
  }

  bool mayBeCompressed() const {
    const Precision precision = file_->precision();
    return precision.hasHalves || precision.codeBits < Precision::kFloatBits || !standard_.losses.scaledSources.empty();
  }

  static SourceNode nodeOf(const Value* value) {
    return value != nullptr ? SourceLayer(*value, nullptr).principal() : SourceNode();
  }

  // No layer of the file is to blame.
  static void explainWrongAnswer(CheckReport& report, const CheckReport::Output& output, const SourceNode& node,
                                 const FileRemarks& remarks, const CheckReport& ofSource) {
    if (remarks.drewRandomNumbers)
      return leaveUnchecked(report, {.message = "the model draws random numbers, which no answer can foresee"});
    const char* hint =
        ofSource.compression ? "That may be the cost of compression: allow for it with threshold."
        : ofSource.verdict == Verdict::Passed
            ? "The file agrees with the source as tomnn reads it. The answers may be for other inputs, or "
              "round a near tie or a quantised value the other way. If not, tomnn misreads the source."
            : "";
    failCheck(report,
              cat("the output '", output.name, "' differs from the answer ",
                  output.error == kIncomparable ? "in its size, its NaNs or its infinities"
                                                : cat("by ", percentOf(output.error), " of its largest value")),
              node, hint);
  }

  ImportedModel source_;
  ImportedModel result_;
  const Options& options_;
  const Progress& progress_;
  std::unique_ptr<Program> sourceProgram_;
  std::unique_ptr<NetProgram> file_;
  Standard standard_;
};

}  // namespace
}  // namespace tomnn::check

namespace tomnn {

CheckReport checkModel(FileSystem& files, const std::string& sourcePath, FileSystem& resultFiles,
                       const std::string& resultPath, const Options& options,
                       const std::function<void(int64_t done, int64_t total)>& progress) {
  if (!(options.threshold >= 0))
    fail(Code::InvalidOption, cat("threshold is ", options.threshold, ", but cannot be negative"));
  if (!options.testdir.empty() && !options.checkInputs.empty())
    fail(Code::InvalidOption, "testdir has its own inputs, so checkInputs cannot be used with it");
  ImportedModel source = importChecked(files, sourcePath, options, {});
  if (!source.blockers.empty()) throw Failure(std::move(source.blockers));
  Options asMnn;
  asMnn.framework = "MNN";
  ImportedModel result = importChecked(resultFiles, resultPath, asMnn, {});

  CheckReport report;
  try {
    report = check::Checker(std::move(source), std::move(result), options, progress).run(files);
  } catch (const std::bad_alloc&) {
    check::leaveUnchecked(report, {.message = "there is not enough memory for the model's tensors"});
  }
  report.against = options.testdir.empty() ? CheckReport::Against::Source : CheckReport::Against::Answers;
  report.threshold = std::max(report.threshold, options.threshold);
  return report;
}

}  // namespace tomnn
