// Runs the source and the file side by side, and compares the tensors that they share as they appear.
#pragma once

#include <functional>
#include <vector>

#include "api/check/anchors.hpp"
#include "api/check/difference.hpp"
#include "api/check/file_run.hpp"

namespace tomnn::check {

using Progress = std::function<void(int64_t done, int64_t total)>;

// The two programs have the same outputs, in the same order.
struct Pair {
  const Program& source;
  const NetProgram& file;
  Anchors anchors;
  const Progress& progress;
};

// In a loop, it stands for the first iterations together.
struct SharedTensor {
  const Value* inFile;
  const Value* inSource;
  int64_t count;
  Difference difference;
  // Of the file's ops since the shared tensors before it.
  Precision precision;
  // With jitter: the largest difference that it made.
  double noise = 0;
};

struct Comparison : FileRemarks {
  std::vector<SharedTensor> tensors;  // In the file's order.
  // Of a free run: the source's outputs, and the file's unless it met an obstacle.
  Constants expected;
  Constants actual;
};

// Both throw SourceFailure. `inputs` are in the order of the source's. Each side computes on its own results.
Comparison compareFreely(const Pair& pair, const Constants& inputs);
// Here the file goes on from the source's value of each shared tensor, so that a difference is one layer's alone.
// `jitter` is RunState's.
Comparison compareByLayer(const Pair& pair, const Constants& inputs, uint64_t jitter);
// The file's outputs, in the source's layout; none when it meets an obstacle.
Constants runAlone(const NetProgram& file, const Graph& source, const Constants& inputs, const Progress& progress,
                   FileRemarks& remarks);

// Of an output, whose shape counts.
Difference differenceOfOutput(const ConstantPtr& actual, const ConstantPtr& expected);

}  // namespace tomnn::check
