// Runs the graphs of an exported program, whose nodes are ATen ops, Python's operators on sizes, and ops with bodies.
#pragma once

#include <set>

#include "import/torch/op_runner.hpp"
#include "vfs/json_tree.hpp"

namespace tomnn::torch {

class GraphRunner : public OpRunner {
 public:
  using OpRunner::OpRunner;

  // Returns the graph's outputs.
  Objects run(const JsonTree& graph, const Objects& arguments);
  // Of a number, a text or None, as an Argument of the schema spells it.
  Object literal(const JsonTree& argument);

  // The saved tensors that were written to and are not yet states. The run is void if there is one.
  std::set<std::string> newStates;

 private:
  struct Scope {
    std::map<std::string_view, Object> values;
    std::map<std::string_view, const JsonTree*> declared;
  };

  // graph_runner.cpp
  Object evaluate(const JsonTree& argument, const Scope& scope);
  Object evaluateAs(std::string_view kind, const JsonTree& content, const Scope& scope);
  void runNode(const JsonTree& node, Scope& scope);
  Object applyNode(const std::string& op, AtenCall& call, const JsonTree& node, const Scope& scope, size_t results);
  void holdToDeclaration(Object& result, std::string_view name, const Scope& scope);

  // bodies.cpp
  Object applyHigherOrder(std::string_view name, AtenCall& call);
  Objects runBody(const Object& graph, const Objects& arguments);
  // Values cannot change in place, so they carry objects into and out of a region.
  Values valuesOf(const Objects& objects);
  Objects objectsLike(const Objects& models, std::span<Value* const> values);
  Objects applyCond(AtenCall& call);
  Objects applyWhile(AtenCall& call);
  Objects applyScan(const Object& body, const Objects& initial, const Objects& sequences, const Objects& others);

  std::vector<const JsonTree*> graphs_;  // A Kind::Name object holds an index into it.
  int depth_ = 0;
  bool trustsDeclarations_ = true;
};

// The name of the tensor or the symbolic number that an Argument is; empty for any other.
std::string_view nameIn(const JsonTree& argument);

}  // namespace tomnn::torch
