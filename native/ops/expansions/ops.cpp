#include "ops/expansions/ops.hpp"

#include <array>

namespace tomnn {

std::span<const OpDef* const> compositeOps() {
  static constexpr std::array kOps{
      &op::MaxPool, &op::AveragePool, &op::Resize,     &op::Rnn,      &op::Gru,
      &op::Lstm,    &op::GridSample,  &op::RoiMaxPool, &op::RoiAlign, &op::NonMaxSuppression};
  return kOps;
}

}  // namespace tomnn
