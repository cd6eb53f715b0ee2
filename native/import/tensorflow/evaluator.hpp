// Builds the graph on demand: a tensor is computed when an output, a branch or a loop asks for it. So asserts, savers,
// training nodes and branches that are never taken are not even looked at.
#pragma once

#include <unordered_set>

#include "import/common/driver.hpp"
#include "import/common/import.hpp"
#include "import/tensorflow/item.hpp"
#include "import/tensorflow/regions.hpp"
#include "import/tensorflow/variables.hpp"
#include "ops/builders/doubles.hpp"

namespace tomnn::tensorflow {

class TfNode;

struct Program {
  explicit Program(const FunctionDef& function) : body(function) {}

  Body body;
  std::optional<Structure> structure;  // Found once the body has its results and its cuts.
};

// The nodes that are computed in one call, one branch, or one stage of a loop.
struct Scope {
  const Body& body;
  const Structure& structure;
  // The calls that lead here, as in "outer/inner/".
  std::string prefix = {};
  const Scope* outer = nullptr;
  // In a branch: its predicate, and the way that it went.
  std::optional<std::pair<Ref, size_t>> decision = {};
  std::unordered_map<uint32_t, Items> outputs = {};

  Scope inner() const { return {body, structure, prefix, this}; }
  // Null until the node is computed, here or further out.
  const Items* find(uint32_t node) const;
};

class Evaluator : public Driver {
 public:
  Evaluator(const Model& model, Variables* variables, const Options& options, Graph& graph, ImportProgress progress)
      : Driver(graph, options, kMostWork), model(model), variables(variables), progress_(std::move(progress)) {}

  const Model& model;
  Variables* variables;  // Null for a node that stands alone.
  compose::Doubles doubles{build};
  Faults faults;
  Regions regions{build, faults};
  // Is told of each new tensor that has been given its node's name, and may put another in its place.
  std::function<void(const Scope& scope, const NodeDef& node, Value& named, Item& item)> onTensor;
  // The inputs that were put in so.
  std::unordered_set<const Value*> cuts;

  Items evaluate(Scope& scope, const Refs& tensors);
  // Of a node that is computed.
  Item itemOf(const Scope& scope, Ref tensor);
  Items itemsOf(const Scope& scope, const Refs& tensors);

  const Program& function(std::string_view name);
  Items call(std::string_view name, const Items& arguments, std::string prefix);

 private:
  static constexpr int64_t kMostWork = 2'000'000;

  void compute(Scope& scope, uint32_t node);
  Refs waitsFor(const Scope& scope, uint32_t node);
  void importNode(Scope& scope, uint32_t node);
  Items importOp(Scope& scope, uint32_t node);

  // frames.cpp
  Refs mergeWaitsFor(const Scope& scope, uint32_t merge);
  Items importSwitch(const Scope& scope, uint32_t node);
  Items importMerge(Scope& scope, uint32_t merge);
  Items importExit(Scope& scope, uint32_t exit);

  // custom_ops.cpp
  Items keepCustomOp(const Scope& scope, uint32_t node, const TfNode& view);

  ImportProgress progress_;
  std::map<std::string_view, Program> functions_;
  int64_t nodesBuilt_ = 0;
};

}  // namespace tomnn::tensorflow
