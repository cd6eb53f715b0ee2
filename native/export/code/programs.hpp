// The two kinds of program. Both define a class Model, and end in the same `main`.
#pragma once

#include <string>
#include <vector>

#include "code.hpp"
#include "ops/mnn/record.hpp"

namespace tomnn::code {

struct Model {
  const StoredNet& net;
  std::string fileName;
  Texts outputs = {};
};

// The graph on the Express API, and then its side files.
std::vector<GeneratedFile> graphProgram(const Model& model, const Options& options);
// Loads the model's own file.
GeneratedFile driverProgram(const Model& model, const Options& options, bool suitsSession);

}  // namespace tomnn::code
