// Runs a language model on several texts side by side, a node at a time, so that each matrix is read once and a band
// at a time. Only the activations stay in memory.
#pragma once

#include <functional>
#include <unordered_map>

#include "eval/source_program.hpp"
#include "import/llm/model.hpp"

namespace tomnn::llm {

class LayerRun {
 public:
  // Gives the weights that a layer is to multiply by, and sees the rows of each text that it is about to take: none,
  // for an expert that no token chose.
  using Weights = std::function<ConstantPtr(const Matrix& matrix, const Constants& inputs)>;

  // The model's graph is neutral. The texts are ids, whose rows are in `table`.
  LayerRun(const Model& model, const std::vector<Ints>& texts, const Constant& table, Weights weights);

  size_t stepsDone() const { return done_; }
  size_t steps() const { return program_.steps().size(); }
  void step();
  // Once all steps are done, for each text.
  const Constants& results() { return values_.at(model_.imported.graph->main().results()[0]); }

 private:
  using Operands = std::vector<Constants>;  // By operand, and then by text.

  Operands evaluate(const Node& node, const Operands& operands);
  Constants multiply(const Matrix& matrix, const Operands& operands);
  Constants runExperts(const Node& node, const Operands& operands);
  Constants runExpert(const Region& body, const ConstantPtr& tokens);
  Operands operandsOf(const Node& node, size_t texts);

  const Model& model_;
  check::SourceProgram program_;
  Weights weights_;
  size_t texts_;
  std::unordered_map<const Value*, Constants> values_;
  size_t done_ = 0;
};

}  // namespace tomnn::llm
