// What the importers share in bounding their work, where functions and bodies are built once for each call.
#pragma once

#include <cstdint>

#include "ir/graph.hpp"
#include "ops/folding_budget.hpp"
#include "support/limits.hpp"

namespace tomnn {

// The size of a source node, or of a body's own parts. A large one counts as many ordinary nodes.
struct Bulk {
  // Operands, results and attributes.
  uint64_t parts = 0;
  // Of names, texts and the numbers that are decoded at once.
  uint64_t bytes = 0;

  int64_t extraNodes() const { return static_cast<int64_t>(parts / 8 + bytes / 1024); }
};

// An importer goes on after a refused node, to list all that are. Past these limits each further node would fail too.
inline bool isPastALimit(const Graph& graph) {
  return static_cast<int64_t>(graph.nodeIdLimit()) >= limits::kNodes || FoldingBudget::isSpent();
}

}  // namespace tomnn
