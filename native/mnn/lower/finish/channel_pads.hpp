// From one packed tensor to another the runtime copies whole blocks of channels. Zeros that are padded on after the
// last channel then get what else was in its block.
#pragma once

#include "mnn/ops/ops.hpp"
#include "mnn/target/target.hpp"
#include "ops/match.hpp"

namespace tomnn {

// The operand has the channels on its second axis.
inline bool padsIntoLastBlock(const Node& padding) {
  constexpr size_t kAfterChannels = 3;
  const Dim channels = padding.operand(0)->type.dim(1);
  if (channels.exactQuotient(kWidestBlock)) return false;
  const std::optional<Ints> pads = intsOf(padding.operand(1));
  return pads ? (*pads)[kAfterChannels] > 0 : channels != padding.result()->type.dim(1);
}

}  // namespace tomnn
