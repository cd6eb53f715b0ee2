// What `transformerFuse` and `transformerFuseC4` do to a model that is already in MNN's format.
#pragma once

#include "import/common/import.hpp"

namespace tomnn::mnn_file {

// Before the passes run. It may replace the model's graph.
void applyTransformerOptions(ImportedModel& model, const Options& options);

}  // namespace tomnn::mnn_file
