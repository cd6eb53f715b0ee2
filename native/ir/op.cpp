#include "ir/op.hpp"

namespace tomnn::op {

const OpDef Constant{
    .name = "Constant",
    .infer = [](const Call& call) -> Types { return {typeOf(*call.get(attr::value))}; },
    .evaluate = [](const Call& call, const Types&) -> Constants { return {call.get(attr::value)}; },
    .traits = kLazy,
    .attributes = takes<attr::value>,
};

const OpDef Return{.name = "Return", .maxOperands = OpDef::kMany};

}  // namespace tomnn::op
