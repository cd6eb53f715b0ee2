// Runs a model's code at conversion time. Calls, attributes, containers and whatever else is known disappear, and what
// depends on the inputs is left as the graph.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "import/torch/archive.hpp"
#include "import/torch/op_runner.hpp"
#include "import/torch/regions.hpp"

namespace tomnn::torch {

class Interpreter : public OpRunner {
 public:
  Interpreter(Archive& archive, Tensors& tensors);

  const Function& forward() const { return *forward_; }
  // A parameter's default.
  Object evaluateAlone(const Expression& expression);
  // Returns Kind::Blocked when it cannot get to the end.
  Object run(Objects arguments);

 private:
  struct Frame {
    Cell* variables = nullptr;
    std::string_view path = {};

    int openBranches = 0;
  };
  class Deeper;

  // statements.cpp
  Object call(const Function& function, const Arguments& arguments, std::string_view path);
  // Returns what a `return` gave, or else Kind::Unset.
  Object execute(const Block& block, Frame& frame);
  void executeBody(const Block& block, Frame& frame);
  void assign(const Expression& target, const Object& value, Frame& frame);
  void setAttribute(const Object& owner, std::string_view name, const Object& value);
  void executeIf(const Statement& statement, Frame& frame);
  void executeUndecided(const std::function<void()>& branch);
  void executeLoop(const Statement& statement, Frame& frame);
  Value* conditionOf(const Object& object);

  // expressions.cpp
  Object evaluate(const Expression& expression, Frame& frame);
  Object global(std::string_view name);
  Object attribute(const Object& owner, std::string_view name);
  Object evaluateCall(const Expression& expression, Frame& frame);
  Object callMethod(const Object& self, std::string_view name, Arguments arguments);
  Object callGlobal(std::string_view name, Arguments arguments, Frame& frame);

  // interpreter.cpp
  Object applyOp(const std::string& name, Arguments arguments, Frame& frame);
  void restoreObjects();

  Archive& archive_;
  Object root_;
  Object constants_;
  const Function* forward_ = nullptr;
  int depth_ = 0;
  LoopFindings loops_;
  std::map<std::string, int> nameCounts_;
  std::set<const Cell*> testedRanks_;
  // Attributes of saved modules, as a cell's id and an index, that were read before they were written, or the reverse.
  std::set<std::pair<uint32_t, size_t>> readFirst_;
  std::set<std::pair<uint32_t, size_t>> writtenFirst_;
  std::set<std::pair<uint32_t, size_t>> stateAttributes_;
};

// Bounds the recursion over calls, blocks and expressions together.
class Interpreter::Deeper {
 public:
  explicit Deeper(Interpreter& interpreter);
  Deeper(const Deeper&) = delete;
  Deeper& operator=(const Deeper&) = delete;
  ~Deeper() { --depth_; }

 private:
  int& depth_;
};

}  // namespace tomnn::torch
