// Which ops the GPU backends of MNN 3.6.1 have no kernel for.
#pragma once

#include "export/mnn/net_survey.hpp"
#include "report.hpp"

namespace tomnn {

CpuFallbacks cpuFallbacksOf(const NetSurvey& survey);

}  // namespace tomnn
