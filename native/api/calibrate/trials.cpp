#include "api/calibrate/trials.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "api/check/file_run.hpp"
#include "eval/tensors.hpp"
#include "eval/trouble.hpp"
#include "support/text.hpp"

namespace tomnn::calibration {

using check::Run;

double Distance::Sums::error() const { return errors == 0 ? 0 : expected > 0 ? std::sqrt(errors / expected) : 1; }

void Distance::add(const Constants& actual, const Constants& expected) {
  outputs_.resize(expected.size());
  for (size_t output = 0; output < expected.size(); ++output) {
    const Floats wanted = toFloats(*expected[output]);
    const bool isAlike = output < actual.size() && actual[output]->count() == expected[output]->count();
    const Floats given = isAlike ? toFloats(*actual[output]) : Floats(wanted.size(), NAN);
    const bool areIndexes = !isFloat(expected[output]->element()) && sizeOf(expected[output]->element()) > 1;
    Sums& sums = outputs_[output];
    for (size_t i = 0; i < wanted.size(); ++i) {
      if (!std::isfinite(wanted[i])) continue;
      const double answer = areIndexes ? 1 : wanted[i];
      const double value = areIndexes ? (given[i] == wanted[i] ? 1 : 0) : std::isfinite(given[i]) ? given[i] : 0;
      sums.errors += (value - answer) * (value - answer);
      sums.expected += answer * answer;
      sums.actual += value * value;
      sums.products += value * answer;
    }
    const Ints& dims = expected[output]->dims();
    if (dims.size() < 2 || dims[1] < 2 || dims[0] * dims[1] != std::ssize(wanted) || areIndexes) continue;
    const auto topOf = [&](const Floats& scores, int64_t row) {
      return std::max_element(scores.begin() + row * dims[1], scores.begin() + (row + 1) * dims[1]) - scores.begin();
    };
    for (int64_t row = 0; row < dims[0]; ++row) sameTops_ += isAlike && topOf(given, row) == topOf(wanted, row) ? 1 : 0;
    rowsOfScores_ += dims[0];
  }
}

double Distance::error() const { return outputs_.empty() ? 0 : std::ranges::max(outputs_, {}, &Sums::error).error(); }

void Distance::describe(CalibrationReport& report) const {
  const Sums worst = outputs_.empty() ? Sums() : std::ranges::max(outputs_, {}, &Sums::error);
  const double lengths = std::sqrt(worst.actual * worst.expected);
  report.error = worst.error();
  report.cosine = lengths > 0 ? worst.products / lengths : worst.errors == 0 ? 1 : 0;
  if (rowsOfScores_ > 0) report.sameTopClass = static_cast<double>(sameTops_) / static_cast<double>(rowsOfScores_);
}

Trials::Trials(const check::Program& source, const check::Samples& samples, bool isJudged, const Observer& observer)
    : source_(source), samples_(samples), observer_(observer), learnt_(samples.size()) {
  // Their answers are held in memory.
  constexpr size_t kMostSetAside = 32;
  // A folder is often sorted by kind.
  std::iota(learnt_.begin(), learnt_.end(), 0);
  std::ranges::sort(learnt_, {}, [](size_t sample) { return Hash("order").add(sample).value(); });
  const size_t count = std::min(isJudged ? (samples.size() + 2) / 4 : (samples.size() + 4) / 8, kMostSetAside);
  setAside_.assign(learnt_.end() - static_cast<ptrdiff_t>(count), learnt_.end());
  learnt_.resize(samples.size() - count);
}

Constants Trials::argumentsFor(const check::Program& program, size_t sample) const {
  Constants inputs = samples_.read(sample);
  return &program == &source_ ? inputs : check::argumentsOf(program.graph(), source_.graph(), inputs);
}

void Trials::attempt(size_t sample, const std::function<void()>& work) {
  if (std::optional<Diagnostic> trouble = check::troubleIn(work)) {
    trouble->message = cat("on '", samples_.pathOf(sample), "', ", trouble->message);
    throw check::SourceFailure({*trouble});
  }
  ++runs_;
  // How many runs it takes is not known.
  const auto least = static_cast<int64_t>(samples_.size() + setAside_.size());
  if (observer_.progress) observer_.progress("calibrate", runs_, std::max(least + 1, runs_ + least / 4 + 1));
}

void Trials::runAll(const check::NetProgram& file, const std::function<bool(Run&, const Node*)>& visit) {
  for (const size_t sample : learnt_) {
    const Constants arguments = argumentsFor(file, sample);
    attempt(sample, [&] {
      check::RunState state;
      Run run(file, arguments, state);
      for (bool goesOn = visit(run, nullptr); goesOn && !run.isDone();) goesOn = visit(run, &run.step());
    });
  }
}

std::vector<double> Trials::errorsOf(const check::Program& program, std::span<const Probe> probes, size_t samples) {
  std::vector<Distance> distances(probes.size());
  for (const size_t sample : std::span(learnt_).first(std::min(samples, learnt_.size()))) {
    const Constants arguments = argumentsFor(program, sample);
    check::RunState state{.stepsLeft = check::RunState().stepsLeft * (std::ssize(probes) + 2)};
    Constants undisturbed;
    attempt(sample, [&] { undisturbed = Run(program, arguments, state).results(); });
    for (Run run(program, arguments, state); !run.isDone();) {
      const Node& last = run.step();
      for (size_t i = 0; i < probes.size(); ++i) {
        if (probes[i].first != &last) continue;
        Constants results;
        // A disturbed run may fail, as on an index that has moved.
        check::troubleIn([&] {
          Run fork = run;
          for (probes[i].disturb(fork, last); !fork.isDone();) probes[i].disturb(fork, fork.step());
          results = fork.results();
        });
        attempt(sample, [&] { distances[i].add(results, undisturbed); });
      }
    }
  }
  std::vector<double> errors;
  for (const Distance& distance : distances) errors.push_back(distance.error() * distance.error());
  return errors;
}

Distance Trials::distanceOf(const check::NetProgram& file) {
  const std::vector<size_t>& judged = setAside_.empty() ? learnt_ : setAside_;
  Distance distance;
  for (size_t i = 0; i < judged.size(); ++i) {
    const Constants inputs = samples_.read(judged[i]);
    attempt(judged[i], [&] {
      check::RunState state;
      if (i == answers_.size()) answers_.push_back(Run(source_, inputs, state).results());
      check::FileRemarks remarks;
      distance.add(check::FileRun(file, source_.graph(), inputs, remarks).outputs(), answers_[i]);
    });
  }
  return distance;
}

}  // namespace tomnn::calibration
