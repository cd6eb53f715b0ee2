// What the runtime takes on trust about an op's parameters, and crashes on when it loads a file that breaks it.
#pragma once

#include "mnn/file/record.hpp"

namespace tomnn::mnn_file {

// Fails with Code::DamagedFile.
void checkParameters(const Record& op);

}  // namespace tomnn::mnn_file
