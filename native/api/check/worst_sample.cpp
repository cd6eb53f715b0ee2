#include "api/check/worst_sample.hpp"

#include <algorithm>

#include "api/check/phone_run.hpp"
#include "eval/inputs/picture_sample.hpp"
#include "eval/inputs/samples.hpp"
#include "eval/trouble.hpp"

namespace tomnn::check {

bool checksOnSamples(FileSystem& files, const Options& options) {
  return std::ranges::any_of(options.checkInputs,
                             [&](const std::string& path) { return isPictureName(path) || files.list(path); });
}

Constants worstSample(FileSystem& files, const Options& options, const Program& source, const NetProgram& file,
                      const Progress& progress) {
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
    double error = kIncomparable;
    troubleIn([&] {
      RunState state;
      const Constants expected = Run(source, inputs, state).results();
      error = errorOnPhone(runOnPhone(file, source.graph(), inputs, phone), expected);
    });
    if (error <= worstError) continue;
    worstError = error;
    worst = std::move(inputs);
  }
  return worst;
}

}  // namespace tomnn::check
