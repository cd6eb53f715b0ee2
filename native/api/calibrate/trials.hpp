// The samples of a calibration: those that it learns from, and those set aside to judge the result.
#pragma once

#include <functional>
#include <vector>

#include "api/convert.hpp"
#include "eval/inputs/samples.hpp"
#include "mnn/emulate/net_program.hpp"

namespace tomnn::calibration {

// How far some outputs are from their answers, over many runs.
class Distance {
 public:
  void add(const Constants& actual, const Constants& expected);
  // The relative root mean square of the worst output. Other shapes or NaNs count as all wrong.
  double error() const;
  void describe(CalibrationReport& report) const;

 private:
  struct Sums {
    double errors = 0, expected = 0, actual = 0, products = 0;
    double error() const;
  };
  std::vector<Sums> outputs_;
  int64_t rowsOfScores_ = 0;
  int64_t sameTops_ = 0;
};

// A change to a run of a program, from one of its nodes on.
struct Probe {
  const Node* first;
  // Is called after that node and each later one.
  std::function<void(check::Run& run, const Node& node)> disturb;
};

// What cannot be evaluated throws check::SourceFailure.
class Trials {
 public:
  // With `isJudged`, a choice will rest on the samples that are set aside, and so there are more of them.
  Trials(const check::Program& source, const check::Samples& samples, bool isJudged, const Observer& observer);

  const check::Program& source() const { return source_; }
  size_t learnt() const { return learnt_.size(); }
  size_t setAside() const { return setAside_.size(); }

  // Calls `visit` after each node of the file's main graph, and ends a run when it returns false. Operands are still
  // there, and `node` is null for the start.
  void runAll(const check::NetProgram& file, const std::function<bool(check::Run& run, const Node* node)>& visit);
  // The squared error that each probe alone gives the outputs, on up to so many samples.
  std::vector<double> errorsOf(const check::Program& program, std::span<const Probe> probes, size_t samples);
  // From the source's answers.
  Distance distanceOf(const check::NetProgram& file);

 private:
  Constants argumentsFor(const check::Program& program, size_t sample) const;
  void attempt(size_t sample, const std::function<void()>& work);

  const check::Program& source_;
  const check::Samples& samples_;
  const Observer& observer_;
  std::vector<size_t> learnt_;
  std::vector<size_t> setAside_;
  std::vector<Constants> answers_;
  int64_t runs_ = 0;
};

}  // namespace tomnn::calibration
