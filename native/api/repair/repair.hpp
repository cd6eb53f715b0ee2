// Makes a laid-out graph right in fp16. It runs the file that the graph would be with fp16 imitated, rescales what is
// out of range where that is exact, and then keeps the fewest ops in float32.
#pragma once

#include <optional>

#include "api/convert.hpp"
#include "compress/layer_settings.hpp"
#include "eval/inputs/samples.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {

// `source` is the model as it was imported. Empty, with a warning among the graph's remarks, when the model cannot be
// run on the samples.
std::optional<RepairReport> repairForHalves(Rewriter& rewriter, const LayerSettings& layers, const Graph& source,
                                            const check::Samples& samples, const Observer& observer);

}  // namespace tomnn
