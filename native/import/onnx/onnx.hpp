// The ONNX importer.
#pragma once

#include <string>

#include "import/common/import.hpp"
#include "import/common/model_files.hpp"
#include "reports.generated.hpp"

namespace tomnn::onnx {

// Fills in all but the format and the size.
ImportedModel importModel(ModelFiles& files, const Options& options, const ImportProgress& progress);

std::vector<ListedOp> listOps();

}  // namespace tomnn::onnx
