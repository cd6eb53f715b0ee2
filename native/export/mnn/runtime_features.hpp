// Which release of the runtime a file needs.
#pragma once

#include "export/mnn/net_survey.hpp"
#include "ops/mnn/versions.hpp"

namespace tomnn {

Version oldestRuntimeFor(const NetSurvey& survey);
// Fails with Code::NeedsNewerRuntime, and lists all that the target lacks.
void requireRunsOn(Version target, const NetSurvey& survey);

}  // namespace tomnn
