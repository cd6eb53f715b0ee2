// An operator, as the function that imports it sees it. Quantised tensors are their real values, as floats.
#pragma once

#include "import/tflite/subgraph_importer.hpp"

namespace tomnn::tflite {

// Asking for an input or an output that the operator does not have fails with Code::InvalidGraph.
class LiteNode {
 public:
  LiteNode(SubgraphImporter& importer, Scope& scope, const Operator& op)
      : importer_(importer), scope_(scope), op_(op) {}

  SubgraphImporter& importer() const { return importer_; }
  std::string_view name() const { return op_.code->name; }
  size_t inputCount() const { return op_.inputs.size(); }
  size_t outputCount() const { return op_.outputs.size(); }
  bool hasInput(size_t index) const { return index < op_.inputs.size() && op_.inputs[index] >= 0; }
  const TensorInfo& inputInfo(size_t index) const;
  const TensorInfo& outputInfo(size_t index = 0) const;

  const Item& item(size_t index) const;
  Items items() const;
  Value* input(size_t index) const;
  Values inputs() const;
  Value* optionalInput(size_t index) const { return hasInput(index) ? input(index) : nullptr; }
  // These fail with Code::NeedsConstant; `role` says what the input is.
  Ints constantInts(size_t index, std::string_view role) const;
  int64_t constantInt(size_t index, std::string_view role) const;
  // The weights that input 0 is multiplied by.
  Value* weights(size_t index) const;
  // Null when it is left out. An integer one is in units of the product of the two other inputs' scales.
  Value* bias(size_t index, size_t data, size_t weights) const;
  // From here on, `input` gives a complex tensor's imaginary part.
  void readImaginaryParts() { readsImaginary_ = true; }

  // By the table's name without "Options". All its fields are their defaults when the operator has another.
  FlatTable options(std::string_view type) const;
  std::string customOptions() const { return bytesAt(importer_.model.file, op_.customOptions); }

 private:
  SubgraphImporter& importer_;
  Scope& scope_;
  const Operator& op_;
  bool readsImaginary_ = false;
};

// By its number in schema/tflite.fbs.
Value* activate(Builder& build, Value* x, int64_t activation);
inline Value* activate(Builder& build, Value* x, const FlatTable& options) {
  return activate(build, x, options.integer("activation"));
}

}  // namespace tomnn::tflite
