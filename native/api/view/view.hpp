// The entry points that show graphs. Both give JSON, whose types wasm/src/graph.ts declares, and throw Failure when
// the call is refused.
#pragma once

#include <string>
#include <string_view>

#include "options.generated.hpp"
#include "vfs/file.hpp"

namespace tomnn {

// The model's graph before and after conversion. Blockers are marked in the first, and leave the second null.
std::string describeGraphs(FileSystem& files, const std::string& modelPath, const Options& options);

// Runs `options.passes`, and no others, in their order on a graph in the text form. Any fault of the text is
// Code::InvalidGraph, with a line and a column or with the node that a pass could not take.
std::string rewriteGraphText(std::string_view text, const Options& options);

}  // namespace tomnn
