// Keeps chosen ops of a laid-out graph in float32 on an ARM CPU, whose fp16 backend declines an op if its result is
// described as float32. The runtime spreads such descriptions by itself, and here they are spread the same way first,
// so that the marks tell all that stays in float32.
#pragma once

#include <unordered_set>
#include <vector>

#include "ir/graph.hpp"

namespace tomnn {

// The op's own name in the runtime: the function of a BinaryOp, a UnaryOp or a Reduction, and else its type.
std::string_view functionOf(const Node& node);
// Whether it only copies elements.
bool onlyCopies(const Node& node);
bool isProduct(const Node& node);

class Float32Marks {
 public:
  explicit Float32Marks(const Graph& graph);

  // Whether the op computes in fp16 unless it is kept. What follows from shapes and constants does not.
  bool computesInHalves(const Node& node) const;
  bool followsFromShapes(const Value& value) const { return followsFromShapes_[value.id()]; }
  // Whether marking it can keep it in float32.
  bool mayKeep(const Node& node) const;
  // The values to mark so that these nodes compute in float32, on operands that nothing has rounded on their way.
  Values valuesToKeep(std::span<Node* const> chosen) const;

 private:
  std::vector<Node*> nodes_;
  // Both by Value::id.
  std::vector<bool> followsFromShapes_;
  std::vector<bool> adjoinsCodes_;
};

}  // namespace tomnn
