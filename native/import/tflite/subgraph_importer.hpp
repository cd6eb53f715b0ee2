// Builds the operators of a subgraph, and of those that it calls, noting every blocker on the way.
#pragma once

#include <map>

#include "import/common/dataflow.hpp"
#include "import/common/driver.hpp"
#include "import/common/loop_memory.hpp"
#include "import/tflite/state.hpp"
#include "import/tflite/tensors.hpp"

namespace tomnn::tensorflow {
class TensorArray;
}

namespace tomnn::tflite {

// What a tensor is in the graph.
struct Item {
  Item(Value* real = nullptr, Value* imaginary = nullptr) : value(real), imaginary(imaginary) {}
  explicit Item(Variable& resource) : variable(&resource) {}

  Value* value = nullptr;
  Value* imaginary = nullptr;                           // Of a complex tensor, whose real part is `value`.
  Variable* variable = nullptr;                         // Of a resource, which has no value.
  std::shared_ptr<const tensorflow::TensorArray> list;  // Of a Flex op. It has no value either.
  // It comes from a refused op, and only serves to find further blockers.
  bool isGuessed = false;

  bool isSet() const { return value != nullptr || variable != nullptr || list != nullptr; }
};

using Items = std::vector<Item>;

// An absent tensor has an empty name.
Names namesOf(const Subgraph& graph, const Ints& tensors);

// One call of a subgraph.
struct Scope {
  explicit Scope(const Subgraph& subgraph) : graph(subgraph), items(subgraph.tensors.size()) {}

  const Subgraph& graph;
  Items items;
};

class SubgraphImporter : public Driver {
 public:
  SubgraphImporter(Model& source, const Options& options, Graph& graph)
      : Driver(graph, options, kMostWork), model(source) {}

  // The operators that `wanted` needs, and those that set variables, in an order to build them in.
  static std::vector<uint32_t> schedule(const Subgraph& graph, Names wanted, const Dataflow::IsGiven& isInput);
  Outcome importOperator(Scope& scope, const Operator& op);
  Items call(int64_t subgraph, const Items& arguments);
  // Makes a constant when it is first asked for.
  const Item& resolve(Scope& scope, int64_t tensor);

  Model& model;
  State state{build};
  LoopMemory loops;

 private:
  // A subgraph's tensors count as well as its operators.
  static constexpr int64_t kMostWork = 4'000'000;

  void buildOperator(Scope& scope, const Operator& op);
  void guessResults(Scope& scope, const Operator& op);

  // custom_ops.cpp
  Values keepCustomOp(Scope& scope, const Operator& op);

  std::map<const Operator*, uint32_t> sources_;
};

}  // namespace tomnn::tflite
