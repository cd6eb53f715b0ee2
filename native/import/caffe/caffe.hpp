// The Caffe importer.
#pragma once

#include <string>

#include "import/common/import.hpp"
#include "import/common/model_files.hpp"
#include "reports.generated.hpp"

namespace tomnn::caffe {

// Whether the file starts as a network's definition does.
bool isDefinition(const File& file);

// The model's file is the weights or the definition. The other is `options.prototxt`, or else the file of the same
// stem. Fills in all but the format and the size.
ImportedModel importModel(ModelFiles& files, const Options& options, const ImportProgress& progress);

std::vector<ListedOp> listOps();

}  // namespace tomnn::caffe
