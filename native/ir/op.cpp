#include "ir/op.hpp"

namespace tomnn::op {

const OpDef Constant{
    .name = "Constant",
    .infer = [](const Call& call) -> Types { return {typeOf(*call.attributes.constant("value"))}; },
    .evaluate = [](const Call& call, const Types&) -> Constants { return {call.attributes.constant("value")}; },
    .traits = kLazy,
};

const OpDef Return{.name = "Return", .maxOperands = OpDef::kMany};

}  // namespace tomnn::op
