// Builds the nodes of an ONNX graph, of its bodies and of the functions that it calls.
#pragma once

#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "import/common/dataflow.hpp"
#include "import/common/driver.hpp"
#include "import/common/loop_memory.hpp"
#include "import/common/model_files.hpp"
#include "import/onnx/node_state.hpp"
#include "ops/builders/doubles.hpp"

namespace tomnn::onnx {

// The main graph, or one call of a function.
struct Frame {
  const Opsets& opsets;
  std::vector<BoundAttribute> attributes = {};
  std::string prefix = {};  // Of its nodes' names; empty for the main graph.
};

// The names of one graph.
struct Scope {
  Scope(const GraphProto& graph, const Frame& frame, Scope* outer);

  // Null when the graph declares no type for the name.
  const TypeProto* declaredType(std::string_view name);
  bool sees(std::string_view name) const;

  const GraphProto& graph;
  const Frame& frame;
  Scope* outer;
  Dataflow dataflow;
  std::unordered_map<std::string_view, Item> items;
  // They become items when a node first reads them.
  std::unordered_map<std::string_view, const TensorProto*> initializers;

 private:
  std::unordered_map<std::string_view, const TypeProto*> declared_;
};

class GraphImporter : public Driver {
 public:
  GraphImporter(const ModelProto& model, ModelFiles& files, const Options& options, Graph& graph)
      : Driver(graph, options, kMostWork), files(files), model_(model) {}

  // In a scope that has all that the node reads.
  Outcome importNode(Scope& scope, const NodeProto& proto);
  Items importBody(const GraphProto& body, Scope& outer, const Items& arguments);
  const Item& resolve(Scope& scope, std::string_view name);
  // A stand-in, of the declared type if there is one.
  Item guess(Scope& scope, std::string_view name, const Items& reads = {});

  ModelFiles& files;
  compose::Doubles doubles{build};
  LoopMemory loops;
  Findings<Crossing> crossings;
  // Those whose condition is known only at run time.
  std::set<Site> rolledLoops;

 private:
  static constexpr int64_t kMostWork = 1'000'000;

  Items importScope(Scope& scope, const Items& arguments);
  void buildNode(Scope& scope, NodeState& state);
  Items call(const FunctionProto& function, NodeState& state);
  void bindOutputs(Scope& scope, NodeState& state, size_t firstNewValue);
  const FunctionProto* functionFor(const NodeProto& proto) const;
  void listUnknownOps(const NodeProto& refused, const Frame& frame);

  const ModelProto& model_;
  std::unordered_set<const GraphProto*> searched_;
};

}  // namespace tomnn::onnx
