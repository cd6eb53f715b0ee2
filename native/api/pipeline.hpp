// The phases that turn an imported graph into the runtime's. They run in the order in which they are declared.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "api/pass_table.hpp"
#include "reports.generated.hpp"

namespace tomnn {

class Pipeline {
 public:
  // `changed` is told of each pass that changes the graph.
  Pipeline(Graph& graph, const Options& options, std::function<void(std::string_view pass)> changed = {});

  // Leaves the graph as simple as it gets, and still neutral.
  void simplify() { run(Phase::Simplify); }
  // Convolutions take in their batch norms, scales and pads.
  void merge() { run(Phase::Merge); }
  // Spells every op in a way that the runtime computes rightly.
  void lower() { run(Phase::Lower); }
  // Chooses the runtime's ops and their layouts.
  void layOut() { run(Phase::LayOut); }

  // These two run in place of those four, for a graph that was read from a .mnn file.
  void tidyLowered() { run(Phase::TidyLowered); }
  void adaptLowered() { run(Phase::AdaptLowered); }

  Rewriter& rewriter() { return rewriter_; }
  const std::vector<PassReport>& reports() const { return reports_; }

 private:
  void run(Phase phase);
  bool runOne(const Pass& pass);

  Rewriter rewriter_;
  std::function<void(std::string_view pass)> changed_;
  std::vector<PassReport> reports_;
  int64_t nodes_;
};

}  // namespace tomnn
