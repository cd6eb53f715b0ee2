#pragma once

#include "mnn/file/record.hpp"

namespace tomnn {

// If a pass has taken away the writer of one of the tensors of `source`, drops all that nothing refers to any longer,
// so that asking the runtime for one is an error. Both are a Net or a SubGraphProto.
void dropUnusedTensors(Record& body, const Record& source);

}  // namespace tomnn
