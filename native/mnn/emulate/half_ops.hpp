// Which of a file's ops an ARM CPU computes in fp16 at low precision.
#pragma once

#include <unordered_set>

#include "mnn/emulate/net_program.hpp"

namespace tomnn::check {

using NodeSet = std::unordered_set<const Node*>;

// `kept` are taken for float32 tensors, beside those that the file describes so.
NodeSet halfOpsOf(const NetProgram& file, std::unordered_set<const Value*> kept = {});

}  // namespace tomnn::check
