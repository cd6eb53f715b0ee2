// What a finished file needs of the runtime: which release, and which ops a GPU leaves to the CPU.
#pragma once

#include <vector>

#include "ir/graph.hpp"
#include "mnn/file/write/net_survey.hpp"
#include "mnn/target/target.hpp"
#include "reports.generated.hpp"

namespace tomnn {

// Adds what the file does not state, such as its tensors' ranks.
void noteOperands(const Graph& graph, NetSurvey& survey);
// It is older than the runtimes that were tested only when `target` is.
Version oldestRuntimeFor(const NetSurvey& survey, Version target);
// Fails with Code::NeedsNewerRuntime, and lists all that the target lacks.
void requireRunsOn(Version target, const NetSurvey& survey);
std::vector<Diagnostic> remarksOnTarget(Version target, bool hasWeightFile);
CpuFallbacks cpuFallbacksOf(const NetSurvey& survey);

}  // namespace tomnn
