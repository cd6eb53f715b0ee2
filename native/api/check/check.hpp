// Reads a written file back, and holds its answers against the source model's or the user's own.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "options.generated.hpp"
#include "support/diagnostic.hpp"
#include "vfs/file.hpp"

namespace tomnn {

// An error is the largest difference as a share of the largest expected value. It is infinite, and null in JSON, when
// shapes or NaNs differ.
struct CheckReport {
  enum class Verdict : uint8_t { Passed, Failed, NotChecked };
  // What the user asked for that took an output past the threshold, though no layer is faulty.
  enum class Cause : uint8_t { Compression, Approximation };
  struct Input {
    std::string name;
    std::vector<int64_t> shape;
    bool isGiven = false;  // By the user, and else made up.
  };
  struct Output {
    std::string name;
    double error = 0;
    bool passed = false;
  };
  struct Divergence {
    std::string tensor;
    std::string node;
    std::string op;
    double error = 0;
  };
  struct Layer {
    std::string name;
    double error = 0;
  };
  struct Loss {
    double error = 0;           // At the outputs.
    std::vector<Layer> layers;  // Each on the source's own operands; the worst first.
  };

  Verdict verdict = Verdict::NotChecked;
  bool isAgainstAnswers = false;
  double threshold = 0;
  std::optional<Cause> cause;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  std::optional<Divergence> divergence;
  std::optional<Loss> compression;
  std::optional<Loss> approximation;
  std::vector<Diagnostic> diagnostics;
};

// `files` has the source and the user's inputs; `resultFiles` has the result, and `resultPath` + ".weight" if it needs
// one. A wrong result is a verdict. Failure is thrown for a source that is refused, a result that is no MNN file, and
// inputs or answers that cannot be used. `progress` starts again from 0 for each run of the model.
CheckReport checkModel(FileSystem& files, const std::string& sourcePath, FileSystem& resultFiles,
                       const std::string& resultPath, const Options& options,
                       const std::function<void(int64_t done, int64_t total)>& progress);

std::string toJson(const CheckReport& report);

}  // namespace tomnn
