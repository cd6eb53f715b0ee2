// The TFLite importer.
#pragma once

#include <string>

#include "import/common/import.hpp"
#include "import/common/model_files.hpp"
#include "import/common/op_listing.hpp"

namespace tomnn::tflite {

// Fills in all but the format and the size.
ImportedModel importModel(ModelFiles& files, const Options& options, const ImportProgress& progress);

OpListing listOps();

}  // namespace tomnn::tflite
