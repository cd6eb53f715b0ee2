// The main graph or a subgraph, while it is written as statements.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mnn/code/calls.hpp"

namespace tomnn::code {

// What does not fit fails with Code::InvalidGraph.
class Scope {
 public:
  // Of a Net or a SubGraphProto.
  explicit Scope(const Record& graph);

  const Record& graph() const { return *graph_; }
  std::span<const Record> ops() const { return ops_; }
  const std::string& nameOf(int64_t tensor) const { return names_[tensor]; }
  int64_t tensorNamed(std::string_view name) const;

  void define(int64_t tensor, Operand operand) { values_[tensor] = std::move(operand); }
  // Does nothing unless one of its Input ops has that name.
  void feed(std::string_view name, const Operand& operand);
  const Operand& valueOf(int64_t tensor) const;
  // Null unless the runtime keeps the tensor as 8-bit codes.
  const Record* gridOf(int64_t tensor) const { return grids_[tensor]; }
  // Whether one operand of one op reads the tensor, and that op is written as a call.
  bool hasOneCaller(int64_t tensor) const { return readers_[tensor] == 1; }

  // For each op, which of its results those tensors depend on; empty for an op that they do not need.
  std::vector<std::vector<bool>> neededFor(const Ints& tensors);

 private:
  const Record* graph_;
  std::span<const Record> ops_;
  std::span<const std::string> names_;
  std::map<std::string_view, int64_t> tensorByName_;
  // These are by tensor.
  std::vector<Operand> values_;
  std::vector<const Record*> grids_;
  std::vector<bool> isInput_;
  Ints readers_;  // Counted by `neededFor`. What is no call counts twice.
};

}  // namespace tomnn::code
