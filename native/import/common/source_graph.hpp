// Imports a model whose main graph is a list of nodes over named tensors: it applies the cuts, builds what the outputs
// need, and suggests a cut where something blocks.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "import/common/boundary.hpp"
#include "import/common/dataflow.hpp"
#include "import/common/driver.hpp"
#include "import/common/import.hpp"

namespace tomnn {

// A format's main graph, while it is built into one Graph.
class SourceGraph {
 public:
  struct Input {
    std::string_view name;
    // It is left out unless something reads it.
    bool isOptional = false;
  };

  virtual ~SourceGraph() = default;

  virtual Driver& driver() = 0;
  virtual std::vector<Input> inputs() const = 0;
  virtual Names outputs() const = 0;
  virtual std::vector<std::string> tensors() const = 0;
  // Otherwise the type of a cut comes from importing what is upstream of it.
  virtual bool declaresAllTypes() const { return false; }

  // As Dataflow::schedule. `isInput` must be asked of every tensor that is read.
  virtual std::vector<uint32_t> schedule(const Names& results, const Dataflow::IsGiven& isInput) = 0;
  virtual Names readsOf(uint32_t node) const = 0;
  // For a cut, `upstream` has been built as far as that. It is of the same class, and may be null.
  virtual void addInput(std::string_view name, const SourceGraph* upstream) = 0;
  virtual Driver::Outcome importNode(uint32_t node) = 0;
  virtual void addOutputs(const Names& results) = 0;
  // Null unless the tensor has been built without a guess, and can be an output.
  virtual const Value* soundValue(std::string_view name) const = 0;
};

// Gives the graph and the blockers.
ImportedModel importSourceGraph(const Boundary& boundary, const ImportProgress& progress,
                                const std::function<std::unique_ptr<SourceGraph>(Graph&)>& open);

}  // namespace tomnn
