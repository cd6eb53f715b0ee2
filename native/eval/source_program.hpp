// A graph of neutral ops, as an importer left it.
#pragma once

#include <string>

#include "eval/run.hpp"

namespace tomnn::check {

class SourceProgram final : public Program {
 public:
  explicit SourceProgram(const Graph& graph) { schedule(graph); }
  Constants evaluate(const Step& step, const Constants& reads, RunState& state) const override;
  Precision precisionOf(const Node& node) const override;

 private:
  std::vector<Body> bodiesOf(const Node& node) const override;
};

std::vector<std::string> outputNamesOf(const Graph& graph);

// Of an Rnn, a Gru or an Lstm. Its own evaluation is for folding, and gives up on a long sequence.
Constants evaluateRecurrence(const OpDef& cell, const Constants& operands, const Attributes& attributes);

}  // namespace tomnn::check
