// What the options change in a model that was read from MNN's own format, besides how its weights are stored.
#pragma once

#include "mnn/file/record.hpp"
#include "options.generated.hpp"

namespace tomnn {

// The bizCode by which MNN's benchmark tool knows that it has to fill in the weights.
inline constexpr std::string_view kBenchmarkLabel = "benchmark";

// The labels, denormal weights, ops that `targetVersion` lacks, and `splitBlockQuant`.
StoredNet edited(StoredNet net, const Options& options);

}  // namespace tomnn
