#include "api/llm/check.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "api/llm/layer_run.hpp"
#include "api/llm/sample_texts.hpp"
#include "eval/tensors.hpp"
#include "mnn/file/read/readers.hpp"
#include "mnn/llm/configs.hpp"
#include "mnn/llm/weight_plan.hpp"
#include "support/text.hpp"

namespace tomnn::llm {
namespace {

constexpr std::string_view kUsualText =
    "The ferry leaves the harbour at six in the morning, and by seven the town has sunk below the horizon. Most of the "
    "passengers work on the island and sleep through the crossing. In winter the boat is often late, because ice forms "
    "along the pier and has to be broken before it can dock.\n\n"
    "Question: A ticket costs 12 euros, and a child pays half. What does a family of two adults and three children "
    "pay?\n"
    "Answer: The adults pay 2 * 12 = 24 euros and the children 3 * 6 = 18 euros, so together they pay 42 euros.\n\n"
    "def mean(values):\n    if not values:\n        raise ValueError(\"no values\")\n    return sum(values) / "
    "len(values)\n\n"
    "Plants take carbon dioxide from the air and water from the soil, and use the energy of sunlight to make sugar. "
    "The oxygen that is left over is what animals breathe.";

class WrittenWeights {
 public:
  WrittenWeights(FileSystem& files, std::string path) {
    if (files.list(path)) path = cat(path, "/", kGraphFile);
    const std::shared_ptr<const File> graph = files.open(path);
    file_ = files.open(path + ".weight");
    if (graph == nullptr || file_ == nullptr)
      fail(Code::FileNotFound, cat("'", path, graph == nullptr ? "" : ".weight", "' does not exist"));
    matrices_ = storedMatricesOf(mnn_file::readBinary(graph));
  }

  ConstantPtr of(std::string_view name, const Matrix& source) {
    const auto found = matrices_.find(std::string(name));
    if (found == matrices_.end() || found->second.dims != source.weights->dims())
      fail(Code::CheckFailed, cat("the result has no layer '", name, "' of this model"));
    hasLoss |= found->second.bits <= 8 && (source.type->bits == 0 || found->second.bits < source.type->bits);
    return weightsOf(found->second, file_);
  }

  bool hasLoss = false;

 private:
  std::shared_ptr<const File> file_;
  std::map<std::string, StoredMatrix> matrices_;
};

double logOfSumOfExps(std::span<const float> logits) {
  const double largest = std::ranges::max(logits);
  return largest + std::log(std::accumulate(logits.begin(), logits.end(), 0.0,
                                            [&](double sum, float logit) { return sum + std::exp(logit - largest); }));
}

double divergenceOf(std::span<const float> expected, std::span<const float> actual) {
  const double shiftOfExpected = logOfSumOfExps(expected);
  const double shiftOfActual = logOfSumOfExps(actual);
  double sum = 0;
  for (size_t i = 0; i < expected.size(); ++i)
    sum += std::exp(expected[i] - shiftOfExpected) * (expected[i] - shiftOfExpected - actual[i] + shiftOfActual);
  return sum;
}

double cosineDistanceOf(std::span<const float> a, std::span<const float> b) {
  const auto dot = [](std::span<const float> x, std::span<const float> y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  };
  return 1 - dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
}

void compareAnswers(const Constants& expected, const Constants& actual, bool embeds, CheckReport& report) {
  CheckReport::Language& result = report.language.value();
  double places = 0;
  double unchanged = 0;
  float largest = 0;
  float largestError = 0;
  for (size_t text = 0; text < expected.size(); ++text) {
    const auto width = static_cast<size_t>(expected[text]->dims().back());
    for (size_t at = 0; std::cmp_less(at, expected[text]->count()); at += width, ++places) {
      const std::span<const float> wanted = check::floatsOf(*expected[text]).subspan(at, width);
      const std::span<const float> got = check::floatsOf(*actual[text]).subspan(at, width);
      result.divergence += embeds ? cosineDistanceOf(wanted, got) : divergenceOf(wanted, got);
      if (std::ranges::max_element(wanted) - wanted.begin() == std::ranges::max_element(got) - got.begin()) ++unchanged;
      largest = std::max(largest, check::largestOf(wanted));
      for (size_t i = 0; i < width; ++i) largestError = std::max(largestError, std::abs(wanted[i] - got[i]));
    }
  }
  result.divergence = std::max(result.divergence / places, 0.0);
  if (!embeds) result.unchanged = unchanged / places;
  report.outputs.push_back(
      {embeds ? "sentence_embeddings" : "logits", largestError / largest, result.divergence <= report.threshold});
}

}  // namespace

CheckReport checkModel(FileSystem& files, const std::string& sourcePath, FileSystem& resultFiles,
                       const std::string& resultPath, const Options& options,
                       const std::function<void(int64_t done, int64_t total)>& progress) {
  // Both runs' logits are held.
  constexpr int64_t kMostLogits = int64_t{1} << 26;
  constexpr int64_t kMostChecked = 1024;
  Source source = readSource(files, sourcePath);
  const Model model = buildModel(source);
  if (!model.imported.blockers.empty()) throw Failure(model.imported.blockers);
  const bool isGiven = !options.checkInputs.empty();
  const std::vector<Ints> texts =
      piecesOf(isGiven ? readTexts(files, options.checkInputs) : std::vector{std::string(kUsualText)}, source.tokenizer,
               model, std::min(kMostChecked, kMostLogits / model.table.weights->dims()[0]));
  const auto answers = [&](const Constant& table, const LayerRun::Weights& weights) {
    LayerRun run(model, texts, table, weights);
    while (run.stepsDone() < run.steps()) {
      run.step();
      progress(static_cast<int64_t>(run.stepsDone()), static_cast<int64_t>(run.steps()));
    }
    return run.results();
  };
  WrittenWeights written(resultFiles, resultPath);
  const Constants actual = answers(*written.of(kTableName, model.table), [&](const Matrix& matrix, const Constants&) {
    return written.of(matrix.name, matrix);
  });
  const Constants expected =
      answers(*model.table.weights, [](const Matrix& matrix, const Constants&) { return matrix.weights; });

  const bool embeds = source.pooling.has_value();
  // A loss that was asked for fails only where it ruins the model.
  const double usualThreshold = !written.hasLoss ? 1e-4 : embeds ? 0.1 : 1;
  CheckReport report{.threshold = options.threshold >= 0 ? options.threshold : usualThreshold,
                     .language = CheckReport::Language()};
  for (const Ints& text : texts) report.language->tokens += std::ssize(text);
  report.inputs.push_back(
      {"text", {report.language->tokens}, isGiven ? CheckReport::Origin::Given : CheckReport::Origin::MadeUp});
  compareAnswers(expected, actual, embeds, report);
  report.verdict = report.outputs[0].passed ? CheckReport::Verdict::Passed : CheckReport::Verdict::Failed;
  if (report.outputs[0].passed) return report;
  if (written.hasLoss) report.cause = CheckReport::Cause::Compression;
  report.diagnostics.push_back({Code::CheckFailed,
                                cat("the result diverges from the source by ", report.language->divergence,
                                    ", and the threshold is ", report.threshold),
                                written.hasLoss ? "Give --samples or more bits, or raise --threshold." : ""});
  return report;
}

}  // namespace tomnn::llm
