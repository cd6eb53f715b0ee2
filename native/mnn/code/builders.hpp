// The builders of Express that stand for one of the runtime's ops as they are.
#pragma once

#include <string_view>

#include "mnn/code/syntax.hpp"

namespace tomnn::code {

// `kind` is an op's type, or the operation of a BinaryOp or a Reduction. In a pattern $0 is an operand, $all is the
// list of them, and any other blank is a field of the op's table. It is empty where a language has no builder.
Phrase builderOf(std::string_view kind);
// Whether both languages name their builder after this operation of a UnaryOp.
bool hasUnaryBuilder(std::string_view operation);

}  // namespace tomnn::code
