// Runs the source only as far as it is asked, and holds a value only while a tensor of the file may stand for it.
#pragma once

#include <unordered_map>
#include <vector>

#include "api/check/anchors.hpp"

namespace tomnn::check {

// What it throws is a SourceFailure.
class SourceRun {
 public:
  SourceRun(const Program& source, const Anchors& anchors, const Constants& inputs);
  SourceRun(const SourceRun&) = delete;
  SourceRun& operator=(const SourceRun&) = delete;

  size_t stepsDone() const { return run_.stepsDone(); }
  // What each value was when it was computed for that time, counted from 0; null if it was not computed so often. Empty
  // when one of them could not be held.
  Constants claim(const std::vector<const Value*>& values, size_t time);
  Constants outputs();

 private:
  struct Held {
    size_t stepsNeeded = 0;
    int claims = 0;  // By the file's tensors.
    bool isInBody = false;
    size_t timesComputed = 0;
    // By time, each with the claims that are left.
    std::vector<std::pair<ConstantPtr, int>> tensors = {};
  };

  void hold(const Value* value, const ConstantPtr& tensor);

  RunState state_;
  Run run_;
  std::unordered_map<const Value*, Held> held_;
  int64_t bytesOfBodies_ = 0;
};

}  // namespace tomnn::check
