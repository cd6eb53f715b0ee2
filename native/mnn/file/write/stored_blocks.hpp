// `splitBlockQuant` for a convolution that is already stored as codes.
#pragma once

#include <memory>

#include "mnn/file/write/op_list_editor.hpp"

namespace tomnn {

// Adds one convolution for each block of input channels, and their sum. They hold their data themselves. Adds nothing
// for any other op. `external` is the model's .weight file, or null.
void splitStoredBlocks(const Record& op, const std::shared_ptr<const File>& external, OpListEditor& editor);

}  // namespace tomnn
