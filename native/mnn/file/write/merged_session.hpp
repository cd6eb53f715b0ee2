// The form of a model that MNN's Express optimiser once wrote: the Input ops, and one Extra op that holds all others.
#pragma once

#include <flatbuffers/detached_buffer.h>

#include <cstdint>

#include "ir/graph.hpp"
#include "options.generated.hpp"

namespace tomnn {

// `structure` is the start of a model's file, and `tailBytes` more follow it. The result takes its place.
flatbuffers::DetachedBuffer mergedSession(const flatbuffers::DetachedBuffer& structure, uint64_t tailBytes,
                                          const Graph& graph, const Options& options);

Diagnostic mergedSessionWarning();

}  // namespace tomnn
