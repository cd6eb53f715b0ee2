// Which release of the runtime a file needs.
#pragma once

#include <vector>

#include "mnn/file/write/net_survey.hpp"
#include "mnn/target/versions.hpp"
#include "support/diagnostic.hpp"

namespace tomnn {

// It is older than the runtimes that were tested only when `target` is.
Version oldestRuntimeFor(const NetSurvey& survey, Version target);
// Fails with Code::NeedsNewerRuntime, and lists all that the target lacks.
void requireRunsOn(Version target, const NetSurvey& survey);
std::vector<Diagnostic> remarksOnTarget(Version target, bool hasWeightFile);

}  // namespace tomnn
