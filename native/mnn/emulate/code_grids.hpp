// The runtime's int8 path. Tensors stay floats here, and are rounded where the runtime would hold them as codes.
#pragma once

#include <optional>
#include <span>
#include <unordered_set>
#include <vector>

#include "ir/graph.hpp"
#include "mnn/file/record.hpp"

namespace tomnn::check {

// real = (code - zero) * scale, for codes from `low` to `high`.
struct Grid {
  float scale;
  float zero;
  float low;
  float high;

  float codeOf(float real) const;
  float realOf(float code) const { return (code - zero) * scale; }
};

// The grids of an int8 kernel's first operand and of its result.
struct CodeCall {
  Grid operand;
  Grid result;
};

class CodeGrids {
 public:
  void describe(const Value& value, const Record& quantInfo);
  // Hands entries on across movements, pools and activations, as the runtime does. `ops` is by a node's origin.
  void spread(const Graph& graph, std::span<const Record> ops);

  bool describes(const Value& value) const { return gridOf(value) != nullptr; }
  bool keepsFloat32(const Value& value) const { return ofFloat32_.contains(&value); }
  // Empty unless the runtime takes its int8 kernel.
  std::optional<CodeCall> codesFor(const Node& node, const Record& op, const Constants& operands) const;
  // A tensor that is not of floats stays as it is.
  ConstantPtr rounded(const Value& value, const ConstantPtr& tensor) const;

 private:
  const Grid* gridOf(const Value& value) const;
  void handOn(const Value& from, const Value& to);

  std::vector<std::optional<Grid>> grids_;  // By Value::id.
  std::unordered_set<const Value*> ofFloat32_;
};

}  // namespace tomnn::check
