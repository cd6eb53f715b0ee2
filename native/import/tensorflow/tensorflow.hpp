// The TensorFlow importer: a GraphDef or a SavedModel, binary or text.
#pragma once

#include <string>

#include "import/common/import.hpp"
#include "import/common/model_files.hpp"
#include "reports.generated.hpp"

namespace tomnn::tensorflow {

// Fills in all but the format and the size.
ImportedModel importModel(ModelFiles& files, const Options& options, const ImportProgress& progress);

// Whether the file opens as a GraphDef or a SavedModel in the text format does.
bool isTextModel(const File& file);

std::vector<ListedOp> listOps();

}  // namespace tomnn::tensorflow
