// A model's tensors under Transformers' names, without the "model." before them. It knows which were taken.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "import/llm/tensor_types.hpp"
#include "support/diagnostic.hpp"

namespace tomnn::llm {

struct StoredTensor {
  std::string nameInFile;
  std::string typeName;
  Ints dims;
  // Null when the type cannot be read.
  const TensorType* type = nullptr;
  std::function<ConstantPtr()> open = {};
  bool isTaken = false;
};

class Tensors {
 public:
  void add(const std::string& name, StoredTensor tensor);
  // Null when there is none.
  StoredTensor* find(const std::string& name);
  // One that is missing, or of another shape or an unknown type, is listed as a blocker and reads as zeros.
  ConstantPtr take(const std::string& name, const Ints& dims);
  // Its absence is no fault.
  void ignore(const std::string& name);
  const std::map<std::string, StoredTensor>& all() const { return byName_; }

  // With one for each tensor that was not taken.
  std::vector<Diagnostic> blockers() const;

  // What the file would call a tensor that it lacks.
  std::function<std::string(const std::string& name)> nameInFile;

 private:
  std::map<std::string, StoredTensor> byName_;
  std::vector<Diagnostic> blockers_;
};

}  // namespace tomnn::llm
