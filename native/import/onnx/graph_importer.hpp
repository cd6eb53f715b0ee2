// Builds the nodes of an ONNX graph, of its bodies and of the functions that it calls.
#pragma once

#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "import/common/dataflow.hpp"
#include "import/common/import.hpp"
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

// A node that is refused does not end the import: it is listed, and guesses stand in for its results, so that the nodes
// after it can be checked too.
class GraphImporter {
 public:
  GraphImporter(const ModelProto& model, ModelFiles& files, const Options& options, Graph& graph)
      : model_(model), files_(files), options_(options), build_(graph, Builder::Folding::Small) {}

  // Builds the scheduled nodes of a scope whose inputs are bound, and returns what `results` stand for.
  Items importNodes(Scope& scope, const std::vector<uint32_t>& order, const Names& results,
                    const ImportProgress& progress = {});
  Items importBody(const GraphProto& body, Scope& outer, const Items& arguments);

  // Throws InvalidBranch, and lists none of the branch's blockers, if a node in it does not fit its inputs.
  Items importBranch(const std::function<Items()>& branch);

  // A stand-in, of the declared type if there is one.
  Item guess(Scope& scope, std::string_view name, const Items& reads = {});
  void countExpanded(int64_t nodes);
  void block(Diagnostic diagnostic);

  Builder& builder() { return build_; }
  compose::Doubles& doubles() { return doubles_; }
  ModelFiles& files() { return files_; }
  std::vector<Diagnostic>& blockers() { return blockers_; }

  LoopMemory loops;
  Findings<Crossing> crossings;
  // Those whose condition is known only at run time.
  std::set<Site> rolledLoops;

 private:
  Items importScope(Scope& scope, const Items& arguments);
  void importNode(Scope& scope, const NodeProto& proto);
  void buildNode(Scope& scope, NodeState& state);
  Items call(const FunctionProto& function, NodeState& state);
  void bindOutputs(Scope& scope, NodeState& state, size_t firstNewValue);
  const Item& resolve(Scope& scope, std::string_view name);
  const FunctionProto* functionFor(const NodeProto& proto) const;
  void listUnknownOps(const NodeProto& refused, const Frame& frame);

  const ModelProto& model_;
  ModelFiles& files_;
  const Options& options_;
  Builder build_;
  compose::Doubles doubles_{build_};
  std::vector<Diagnostic> blockers_;
  std::set<std::string> reported_;
  std::unordered_set<const GraphProto*> searched_;
  int64_t guesses_ = 0;
  int64_t expandedNodes_ = 0;
  int depth_ = 0;
  // A limit on the whole model was reached, so that going on would only repeat it.
  bool isExhausted_ = false;
};

}  // namespace tomnn::onnx
