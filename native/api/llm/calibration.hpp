// Fits the quantised weights of each layer to what the layer sees of the samples.
#pragma once

#include "mnn/llm/weight_plan.hpp"

namespace tomnn::llm {

// For `planWeights`; empty without samples. No layer is fitted until its codes are read, and they must be read in the
// model's order. So only one layer's are in memory.
Fitting calibrationFor(Source& source, Model& model, FileSystem& files, const Options& options);

}  // namespace tomnn::llm
