// Reads MNN's own format, as records and as a graph.
#pragma once

#include "import/common/import.hpp"
#include "import/common/model_files.hpp"

namespace tomnn::mnn_file {

ImportedModel importModel(ModelFiles& files, const Options& options, const ImportProgress& progress);
ImportedModel importJson(ModelFiles& files, const Options& options, const ImportProgress& progress);

}  // namespace tomnn::mnn_file
