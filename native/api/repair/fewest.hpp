// Looks for a cheap set of ops whose being in float32 keeps an error small, in a bounded number of trials.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace tomnn::repair {

struct Candidate {
  double cost = 0;
  bool isProduct = false;
  // It meets numbers that fp16 cannot hold.
  bool isSuspect = false;
};

// Indexes of candidates.
using Choice = std::vector<size_t>;

// The candidates are in running order. When all of them together miss the goal, the choice is about as good as that,
// and it is empty if that is no real gain over `errorOfNone`.
Choice fewestThatMeet(double goal, const std::vector<Candidate>& candidates, double errorOfNone, int64_t trials,
                      const std::function<double(const Choice&)>& errorOf);

}  // namespace tomnn::repair
