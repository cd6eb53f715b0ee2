// Random numbers. They have no evaluation, since no result of ours would be the runtime's.
#include <algorithm>

#include "ops/inference.hpp"
#include "ops/ops.hpp"

namespace tomnn::op {
namespace {

Types inferRandom(const Call& call) {
  requireInteger(call, 0);
  std::optional<Dims> dims = entriesOf(call.type(0));
  if (dims) std::ranges::transform(*dims, dims->begin(), asSize);
  return {Type{Element::F32, dims}};
}

}  // namespace

const OpDef RandomUniform{"RandomUniform", 1, 1, inferRandom, nullptr, kRandom, takes<attr::low, attr::high>};
const OpDef RandomNormal{"RandomNormal", 1, 1, inferRandom, nullptr, kRandom, takes<attr::mean, attr::scale>};

}  // namespace tomnn::op
