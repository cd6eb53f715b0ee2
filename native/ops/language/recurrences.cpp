#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/elementwise.hpp"
#include "ops/inference.hpp"
#include "ops/language/ops.hpp"

namespace tomnn::op {
namespace {

Floats convolveCausally(const Floats& rows, const tomnn::Constant& kernel) {
  const Floats weights = toFloats(kernel);
  const auto channels = static_cast<size_t>(kernel.dims()[0]);
  const size_t length = weights.size() / channels;
  Floats result(rows.size());
  for (size_t token = 0; token < rows.size() / channels; ++token) {
    for (size_t back = 0; back < length && back <= token; ++back) {
      for (size_t i = 0; i < channels; ++i)
        result[token * channels + i] += rows[(token - back) * channels + i] * weights[(i + 1) * length - 1 - back];
    }
  }
  return result;
}

Floats unitVector(const float* x, size_t size) {
  constexpr float kEpsilon = 1e-6F;
  const float factor = 1 / std::sqrt(std::inner_product(x, x + size, x, 0.0F) + kEpsilon);
  Floats unit(x, x + size);
  for (float& entry : unit) entry *= factor;
  return unit;
}

// Adds vector times matrix, and `factor` times that.
void addProduct(const Floats& vector, const Floats& matrix, float factor, std::span<float> sum) {
  for (size_t row = 0; row < vector.size(); ++row) {
    for (size_t i = 0; i < sum.size(); ++i) sum[i] += factor * vector[row] * matrix[row * sum.size() + i];
  }
}

Constants evaluateDeltaRule(const Call& call, const Types& results) {
  const auto heads = static_cast<size_t>(call.get(attr::heads));
  const auto keyHeads = static_cast<size_t>(call.get(attr::keyHeads));
  const auto keySize = static_cast<size_t>(call.get(attr::keySize));
  const auto valueSize = static_cast<size_t>(call.get(attr::valueSize));
  const size_t width = 2 * keyHeads * keySize + heads * valueSize;
  Floats mixed = convolveCausally(toFloats(*call.constant(0)), *call.constant(3));
  kernels::unary(kernels::Unary::Silu, mixed.data(), mixed.data(), mixed.size());
  const Floats decays = toFloats(*call.constant(1));
  const Floats steps = toFloats(*call.constant(2));
  Floats result(decays.size() * valueSize);
  for (size_t head = 0; head < heads; ++head) {
    Floats state(keySize * valueSize);
    for (size_t at = head; at < decays.size(); at += heads) {
      const float* row = &mixed[at / heads * width];
      const float* query = row + head / (heads / keyHeads) * keySize;
      const Floats key = unitVector(query + keyHeads * keySize, keySize);
      const float* value = row + 2 * keyHeads * keySize + head * valueSize;
      const float decay = std::exp(decays[at]);
      for (float& entry : state) entry *= decay;
      Floats surprise(value, value + valueSize);
      addProduct(key, state, -1, surprise);
      for (size_t i = 0; i < keySize; ++i) {
        for (size_t j = 0; j < valueSize; ++j) state[i * valueSize + j] += steps[at] * key[i] * surprise[j];
      }
      addProduct(unitVector(query, keySize), state, 1 / std::sqrt(static_cast<float>(keySize)),
                 {&result[at * valueSize], valueSize});
    }
  }
  return {floatConstant(results[0].staticDims(), result)};
}

Types inferDeltaRule(const Call& call) {
  const int64_t heads = call.get(attr::heads);
  const int64_t keyHeads = call.get(attr::keyHeads);
  require(keyHeads > 0 && heads > 0 && heads % keyHeads == 0, keyHeads, " heads of keys cannot serve ", heads,
          " of values");
  const Dim width = Dim(2) * keyHeads * call.get(attr::keySize) + Dim(heads) * call.get(attr::valueSize);
  unify(unify(call.type(0).dim(1), width), call.type(3).dim(0));
  const Dim tokens = call.type(0).dim(0);
  for (const size_t gate : {1, 2}) unify(product(call.type(gate).dims()), tokens * heads);
  return {{Element::F32, Dims{tokens * heads, call.get(attr::valueSize), 1, 1}}};
}

Constants evaluateShortConv(const Call& call, const Types& results) {
  const Floats parts = toFloats(*call.constant(0));
  const auto channels = static_cast<size_t>(call.constant(1)->dims()[0]);
  const auto part = [&](size_t which, size_t at) {
    return parts[(at / channels * 3 + which) * channels + at % channels];
  };
  Floats rows(parts.size() / 3);
  for (size_t at = 0; at < rows.size(); ++at) rows[at] = part(0, at) * part(2, at);
  rows = convolveCausally(rows, *call.constant(1));
  for (size_t at = 0; at < rows.size(); ++at) rows[at] *= part(1, at);
  return {floatConstant(results[0].staticDims(), rows)};
}

Types inferShortConv(const Call& call) {
  const Dim channels = call.type(1).dim(0);
  unify(call.type(0).dim(1), channels * 3);
  return {{Element::F32, Dims{call.type(0).dim(0), channels, 1, 1}}};
}

}  // namespace

constexpr auto kDeltaRuleKeys = takes<attr::heads, attr::keyHeads, attr::keySize, attr::valueSize>;
const OpDef GatedDeltaRule{"GatedDeltaRule", 4, 4, inferDeltaRule, evaluateDeltaRule, {}, kDeltaRuleKeys};
const OpDef GatedShortConv{"GatedShortConv", 2, 2, inferShortConv, evaluateShortConv};

}  // namespace tomnn::op
