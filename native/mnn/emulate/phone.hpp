// Imitates an ARM CPU at low precision or in low-memory mode. Values are rounded where the runtime rounds them. The
// rounding inside a long sum depends on an order that differs between processors, so it is drawn as noise of its size.
#pragma once

#include <cstdint>

#include "mnn/emulate/half_ops.hpp"

namespace tomnn::check {

struct Phone {
  // These compute in fp16.
  NodeSet halfOps = {};
  // Convolutions with quantised weights quantise their input too.
  bool savesMemory = false;
  uint64_t noiseSeed = 0;
  // Is told of the multiply-adds of each convolution and matrix product.
  std::function<void(const Node& node, double multiplyAdds)> countsProducts = {};

  // As evaluateOp.
  Constants evaluate(const Node& node, const Record& op, Constants operands, Constants stored,
                     std::optional<CodeCall> codes, RunState& state) const;
};

// How many products each element of the result sums; 0 for an op that is no convolution or matrix product.
int64_t termsOf(const Record& op, const Constants& operands);

}  // namespace tomnn::check
