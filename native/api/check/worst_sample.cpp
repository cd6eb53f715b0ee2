#include "api/check/worst_sample.hpp"

#include <algorithm>
#include <cmath>

#include "api/check/phone_run.hpp"
#include "eval/inputs/picture_sample.hpp"
#include "eval/inputs/samples.hpp"
#include "eval/tensors.hpp"
#include "eval/trouble.hpp"

namespace tomnn::check {
namespace {

bool isRowOfScores(const ConstantPtr& output) {
  const Ints& dims = output->dims();
  return isFloat(output->element()) && dims.size() >= 2 && dims[1] >= 2 && dims[1] == output->count();
}

std::vector<CheckReport::Score> topClassesOf(const Constant& output) {
  constexpr size_t kShown = 3;
  std::vector<CheckReport::Score> top;
  const Floats scores = toFloats(output);
  for (int64_t index = 0; index < std::ssize(scores); ++index) {
    if (!std::isfinite(scores[index])) continue;
    const auto isLower = [&](const CheckReport::Score& other) { return other.score < scores[index]; };
    top.insert(std::ranges::find_if(top, isLower), {index, scores[index]});
    if (top.size() > kShown) top.pop_back();
  }
  return top;
}

void describeAnswers(CheckReport::Sample& sample, const Constants& actual, const Constants& expected) {
  const auto scores = std::ranges::find_if(expected, isRowOfScores);
  if (scores == expected.end() || actual.size() != expected.size()) return;
  sample.expected = topClassesOf(**scores);
  sample.actual = topClassesOf(*actual[scores - expected.begin()]);
}

}  // namespace

bool checksOnSamples(FileSystem& files, const Options& options) {
  return std::ranges::any_of(options.checkInputs,
                             [&](const std::string& path) { return isPictureName(path) || files.list(path); });
}

Constants worstSample(FileSystem& files, const Options& options, const Program& source, const NetProgram& file,
                      const Progress& progress, std::vector<CheckReport::Sample>& tried) {
  constexpr size_t kMostTried = 32;
  Options ofCheck = options;
  ofCheck.samples = options.checkInputs;
  const Samples samples(files, ofCheck, source, true);
  const Phone phone{options.precision == "low" ? halfOpsOf(file) : NodeSet(), options.memory == "low"};
  const size_t count = std::min(samples.size(), kMostTried);
  Constants worst;
  double worstError = -1;
  for (size_t i = 0; i < count && worstError != kIncomparable; ++i) {
    if (progress) progress(static_cast<int64_t>(i), static_cast<int64_t>(count));
    const size_t sample = i * samples.size() / count;
    Constants inputs = samples.read(sample);
    // The check itself explains a sample on which either side fails.
    double& error = tried.emplace_back(CheckReport::Sample{samples.pathOf(sample), kIncomparable}).error;
    troubleIn([&] {
      RunState state;
      const Constants expected = Run(source, inputs, state).results();
      const Constants actual = runOnPhone(file, source.graph(), inputs, phone);
      error = errorOnPhone(actual, expected);
      describeAnswers(tried.back(), actual, expected);
    });
    if (error <= worstError) continue;
    worstError = error;
    worst = std::move(inputs);
  }
  return worst;
}

}  // namespace tomnn::check
