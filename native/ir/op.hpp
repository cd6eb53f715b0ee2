// What defines an op, and the two ops that the graph itself relies on. The others are in ops/.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "ir/attributes.hpp"
#include "ir/constant.hpp"
#include "ir/types.hpp"

namespace tomnn {

class Node;

using Types = std::vector<Type>;
using Constants = std::vector<ConstantPtr>;

// What a shape rule or an evaluation sees of a node.
struct Call {
  const Node& node;
  const Attributes& attributes;
  std::span<const Type* const> types;
  // In a shape rule, null for an operand that is not constant.
  std::span<const ConstantPtr> constants;

  size_t arity() const { return types.size(); }
  const Type& type(size_t operand) const { return *types[operand]; }
  const ConstantPtr& constant(size_t operand) const { return constants[operand]; }
  decltype(auto) get(const auto& key) const { return attributes.get(key); }
};

enum OpTrait : uint8_t {
  // Each result element depends on the operands' elements at its own position, after broadcasting.
  kElementwise = 1,
  kCommutative = 2,
  // The op draws random numbers, so it is not merged with its twin.
  kRandom = 4,
  // The evaluation returns recipes and reads no large operand, so it is cheap at any size.
  kLazy = 8,
  // The op may keep state or act on its surroundings, so it is not merged with its twin either.
  kHasEffects = 16,
};

struct OpDef {
  static constexpr uint8_t kMany = 255;

  std::string_view name;
  uint8_t minOperands = 0;
  uint8_t maxOperands = 0;
  // The result types. Fails with Code::InvalidGraph when the operands do not fit. Null for mnn.* ops, whose types
  // lowering carries over.
  Types (*infer)(const Call& call) = nullptr;
  // The results for constant operands, given the types that `infer` found for them. May be null.
  Constants (*evaluate)(const Call& call, const Types& results) = nullptr;
  uint8_t traits = 0;
  // For neutral ops: all the attributes that a node may have, as `takes<attr::axis, ...>`.
  std::span<const AttributeDef* const> attributes = {};
  // For mnn.* ops: the parameter table whose fields the attributes are.
  std::string_view table = {};

  bool has(OpTrait trait) const { return (traits & trait) != 0; }
  bool isMnn() const { return name.starts_with("mnn."); }
};

template <const auto&... keys>
inline constexpr std::array<const AttributeDef*, sizeof...(keys)> takes{&keys...};

namespace attr {
inline constexpr Key<ConstantPtr> value{"value"};
}

namespace op {

extern const OpDef Constant;
// Ends every region; its operands are the region's results.
extern const OpDef Return;

}  // namespace op
}  // namespace tomnn
