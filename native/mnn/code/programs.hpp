// The two kinds of program. Both define a class Model, and end in the same `main`.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "mnn/code/generated_file.hpp"
#include "mnn/file/record.hpp"
#include "options.generated.hpp"
#include "support/preprocessing.hpp"

namespace tomnn::code {

// How a program makes up an input.
struct Sample {
  Ints shape;
  const char* kind;  // "reals" or "integers" between two numbers, a "mask", or these very "values".
  std::vector<double> numbers;
};

struct Model {
  const StoredNet& net;
  std::string fileName;
  Texts outputs = {};
  // Both by the input's name.
  std::map<std::string, Sample> samples = {};
  std::map<std::string, Preprocessing> preprocessing = {};
};

// The graph on the Express API, and then its side files.
std::vector<GeneratedFile> graphProgram(const Model& model, const Options& options);
// Loads the model's own file.
GeneratedFile driverProgram(const Model& model, const Options& options, bool suitsSession);
// The mean images that both programs subtract.
std::vector<GeneratedFile> meanFiles(const Model& model);

}  // namespace tomnn::code
