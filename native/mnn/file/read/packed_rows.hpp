// The option `transformerFuseC4`, for the models that MNN-LLM's exporter assembles in the JSON form.
#pragma once

#include "mnn/file/record.hpp"

namespace tomnn::mnn_file {

// Whether the main graph has a RoPE op with a plain query, which the runtime refuses.
bool hasUnpackedRotation(const Record& root);
// The main graph's ops must be in order, and write each tensor once. Those that it makes needless stay, unread.
void packRows(Record& root);

}  // namespace tomnn::mnn_file
