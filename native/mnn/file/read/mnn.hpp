// Reads MNN's own format. The model keeps all of the file in `net`; its graph is a view of the main op list, for the
// passes and the report.
#pragma once

#include "import/common/import.hpp"
#include "import/common/model_files.hpp"

namespace tomnn::mnn_file {

ImportedModel importModel(ModelFiles& files, const Options& options, const ImportProgress& progress);
ImportedModel importJson(ModelFiles& files, const Options& options, const ImportProgress& progress);

}  // namespace tomnn::mnn_file
