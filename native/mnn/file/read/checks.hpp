// What the runtime takes on trust in a well-formed file, and crashes on when it is untrue.
#pragma once

#include <vector>

#include "mnn/file/record.hpp"
#include "support/diagnostic.hpp"

namespace tomnn::mnn_file {

// One for each op with a fault.
std::vector<Diagnostic> findFaults(const Record& root);
// Fails with Code::DamagedFile when the op's data is not all in the .weight file.
void requireDataInside(const Record& op, const File& weights);

}  // namespace tomnn::mnn_file
