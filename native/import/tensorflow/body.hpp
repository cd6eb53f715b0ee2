// The main graph or a function, with its edges resolved from names to numbers.
#pragma once

#include <deque>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "import/tensorflow/model.hpp"

namespace tomnn::tensorflow {

// A tensor.
struct Ref {
  uint32_t node = 0;
  uint32_t output = 0;

  auto operator<=>(const Ref&) const = default;
};

using Refs = std::vector<Ref>;

// What a node does to the flow of control. Ops on references to variables count as the plain ones.
enum class Role : uint8_t { Plain, Identity, Switch, Merge, Enter, Exit, NextIteration, LoopCond };

struct Vertex {
  const NodeDef* def;
  Role role = Role::Plain;
  Refs inputs = {};
  std::vector<uint32_t> controls = {};
};

// The op of a node that stands for a function's argument or a cut, and of one that is named but not there.
inline constexpr std::string_view kGivenOp = "_Arg";
inline constexpr std::string_view kMissingOp = "_Missing";

class Body {
 public:
  // A function's arguments are its first nodes.
  explicit Body(const FunctionDef& function);
  Body(const Body&) = delete;
  Body& operator=(const Body&) = delete;

  std::vector<Vertex> nodes;
  size_t argumentCount;
  Refs results;

  const Vertex& operator[](uint32_t node) const { return nodes[node]; }
  // "node", "node:1", or in a function "node:output:1".
  std::optional<Ref> find(std::string_view tensor) const;
  // "node" for a first output, else "node:1".
  std::string nameOf(Ref tensor) const;
  Ref behindIdentities(Ref tensor) const;
  // Adds a node without inputs, and makes all that read the tensor read that.
  Ref cut(Ref tensor);

 private:
  uint32_t add(const NodeDef& def);
  uint32_t addStandIn(std::string name, std::string_view op);
  Ref resolve(std::string_view tensor);

  std::deque<NodeDef> standIns_;
  std::unordered_map<std::string_view, uint32_t> byName_;
};

}  // namespace tomnn::tensorflow
