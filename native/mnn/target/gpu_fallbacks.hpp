// Which ops the GPU backends of MNN 3.6.1 have no kernel for.
#pragma once

#include "mnn/file/write/net_survey.hpp"
#include "support/report.hpp"

namespace tomnn {

CpuFallbacks cpuFallbacksOf(const NetSurvey& survey);

}  // namespace tomnn
