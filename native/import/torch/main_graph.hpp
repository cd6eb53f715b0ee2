// One run of a model's forward method, for inputs of given types.
#pragma once

#include <string>
#include <vector>

#include "import/common/boundary.hpp"
#include "import/common/import.hpp"
#include "import/torch/archive.hpp"

namespace tomnn::torch {

struct Input {
  std::string name;
  Type type = {};
  std::optional<Ints> tracedSizes = {};
  bool hasKnownElement = false;
};

struct Run {
  ImportedModel model;
  std::vector<bool> readInputs;
  size_t steps = 0;
  bool addedBatchAxis = false;
};

// The tensors and numbers that forward takes, with what the archive and the options say of them.
std::vector<Input> declaredInputs(Archive& archive, const Boundary& boundary);

// Corrects the element types of inputs that turn out to be used as indexes or masks. A probe stops at the first
// blocker, and makes no cut.
Run runForward(Archive& archive, const Boundary& boundary, std::vector<Input>& inputs, bool isProbe);

}  // namespace tomnn::torch
