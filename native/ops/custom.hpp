// The op that holds what the runtime does not know. Its attributes are the fields of the Extra table, where a number in
// a path counts the items of a list: "attr.0.key", "attr.0.list.s.1".
#pragma once

#include "ir/op.hpp"

namespace tomnn::mnn_op {

inline const OpDef Extra{.name = "mnn.Extra", .maxOperands = OpDef::kMany, .traits = kHasEffects, .table = "Extra"};

}  // namespace tomnn::mnn_op
