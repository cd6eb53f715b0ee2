// Which ops of a lowered graph the runtime can run on int8 codes, and the grids of the tensors between them.
#pragma once

#include <span>
#include <unordered_set>

#include "mnn/compress/activations.hpp"
#include "mnn/compress/weighted_layer.hpp"
#include "mnn/target/target.hpp"

namespace tomnn {

using Int8Ops = std::unordered_set<const Node*>;

// A UnaryOp that may become a table of codes.
struct TabulatedFunction {
  std::string_view name;
  const OpDef* op;
  // Beyond these it no longer changes by a code.
  float lowest;
  float highest;
};

// Null for any other node.
const TabulatedFunction* tabulatedFunctionOf(const Node& node);

class Int8Plan {
 public:
  // Tensors that must have the same grid, since the ops between them only hand codes on.
  struct Grid {
    CodeRange codes;
    std::vector<const Value*> values;
    std::vector<const Node*> ops;  // That make or read them.
  };

  // Of the layers, it takes those that have a kernel. Ops in bodies stay in floats.
  Int8Plan(Graph& graph, std::span<const WeightedLayer> layers, const Activations& activations, const Target& target);

  const std::vector<Grid>& grids() const { return grids_; }
  const CodeRange& gridOf(const Value* value) const { return grids_[places_.at(value)].codes; }
  // What remains without those ops: the layers, and the other ops that continue their chains.
  Int8Ops without(const Int8Ops& excluded) const;

 private:
  void findGrids(const Int8Ops& ops, const Activations& activations);

  std::vector<const Node*> candidates_;  // In running order.
  std::vector<Grid> grids_;
  std::unordered_map<const Value*, size_t> places_;
};

// The operands that are codes when the op is, which leaves out shapes and bounds.
std::span<Value* const> codedOperandsOf(const Node& node);

}  // namespace tomnn
