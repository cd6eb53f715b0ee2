// Runs the passes that turn an imported graph into the runtime's.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "passes/rewriter.hpp"
#include "report.hpp"

namespace tomnn {

struct Pass {
  std::string_view name;
  std::string_view stage;
  // 0: the runtime needs it, so it always runs.
  int level = 1;
  // One of the two, unless the job is done elsewhere.
  Rewrite rewrite = nullptr;
  Sweep sweep = nullptr;
  std::string_view summary = {};
  std::string_view doneBy = {};
};

std::span<const Pass> passTable();
// Fails with Code::InvalidOption and the nearest names.
const Pass& passNamed(std::string_view name);

// Returns how many changes it made.
int64_t runPass(const Pass& pass, Rewriter& rewriter);

struct PipelineHooks {
  std::function<void(int64_t done, int64_t total)> progress;
  std::function<void(std::string_view pass)> changed;
  // The graph is as simple as it gets, and still neutral.
  std::function<void()> simplified;
  // Convolutions have taken in their batch norms and scales, and are yet to be lowered.
  std::function<void(Rewriter& rewriter)> merged;
};

// Fails with Code::InvalidOption when `passes` or `skipPasses` names what it cannot.
void checkPassOptions(const Options& options);
std::vector<PassReport> runPipeline(Graph& graph, const Options& options, const PipelineHooks& hooks);
// Only the passes that are valid on a graph that was read from a .mnn file.
std::vector<PassReport> runPipelineOnLowered(Graph& graph, const Options& options, const PipelineHooks& hooks);

}  // namespace tomnn
