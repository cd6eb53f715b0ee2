// Evaluates nodes on constants, bodies included.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "ir/graph.hpp"

namespace tomnn {

class Interpreter {
 public:
  // Past `steps` nodes it fails with Code::LimitExceeded.
  explicit Interpreter(int64_t steps) : steps_(steps) {}
  virtual ~Interpreter() = default;

  void bind(const Value* value, ConstantPtr constant) { values_[value] = std::move(constant); }
  // What the region uses from outside must be constant or bound. Fails with Code::UnsupportedOp at an op without an
  // evaluation.
  Constants run(const Region& region, const Constants& arguments);
  Constants run(const Node& node, const Constants& operands);

 protected:
  // Of a node without bodies.
  virtual Constants evaluate(const Node& node, const Constants& operands);
  // After each node of a region.
  virtual void observe(const Node& /*node*/, Constants& /*results*/) {}

 private:
  Constants valuesOf(const Values& values) const;
  Constants runLoop(const Node& loop, const Constants& operands);

  std::unordered_map<const Value*, ConstantPtr> values_;
  int64_t steps_;
};

// The entries along a new first axis. The type gives the shape of none.
ConstantPtr stacked(Constants entries, const Type& entryType);

}  // namespace tomnn
