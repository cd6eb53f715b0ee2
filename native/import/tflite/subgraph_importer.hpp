// Builds the operators of a subgraph, and of those that it calls, noting every blocker on the way.
#pragma once

#include <deque>
#include <map>

#include "import/common/dataflow.hpp"
#include "import/common/import.hpp"
#include "import/common/loop_memory.hpp"
#include "import/tflite/state.hpp"
#include "import/tflite/tensors.hpp"

namespace tomnn::tflite {

// What a tensor is in the graph.
struct Item {
  Value* value = nullptr;
  Value* imaginary = nullptr;    // Of a complex tensor, whose real part is `value`.
  Variable* variable = nullptr;  // Of a resource, which has no value.
  // It comes from a refused op, and only serves to find further blockers.
  bool isGuessed = false;

  bool isSet() const { return value != nullptr || variable != nullptr; }
};

using Items = std::vector<Item>;

// One call of a subgraph.
struct Scope {
  explicit Scope(const Subgraph& subgraph) : graph(subgraph), items(subgraph.tensors.size()) {}

  const Subgraph& graph;
  Items items;
};

class SubgraphImporter {
 public:
  SubgraphImporter(Model& source, const Options& options, Graph& graph)
      : model(source), build(graph, Builder::Folding::Small), state(build), options_(options) {}

  // The operators that `results` need, and those that set variables, in an order to build them in.
  static std::vector<uint32_t> schedule(const Subgraph& graph, const Ints& results, const std::vector<bool>& isGiven);
  Items run(Scope& scope, const std::vector<uint32_t>& order, const Ints& results, const ImportProgress& progress = {});
  Items call(int64_t subgraph, const Items& arguments);
  // Throws InvalidBranch, and lists none of the branch's blockers, if an operator in it does not fit its inputs.
  Items callBranch(int64_t subgraph, const Items& arguments);
  // Makes a constant when it is first asked for.
  const Item& resolve(Scope& scope, int64_t tensor);
  void block(Diagnostic diagnostic);

  Model& model;
  Builder build;
  State state;
  LoopMemory loops;
  std::vector<Diagnostic> blockers;
  // The last tensors that were computed without a guess.
  std::vector<std::string> frontier;

 private:
  void importOperator(Scope& scope, const Operator& op);
  void buildOperator(Scope& scope, const Operator& op);
  void guessResults(Scope& scope, const Operator& op);

  // custom_ops.cpp
  Values keepCustomOp(Scope& scope, const Operator& op);

  const Options& options_;
  std::map<const Operator*, uint32_t> sources_;
  int depth_ = 0;
  int64_t built_ = 0;
  int64_t guesses_ = 0;
};

}  // namespace tomnn::tflite
