#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/elementwise.hpp"
#include "kernels/matrix.hpp"
#include "ops/evaluation.hpp"
#include "ops/inference.hpp"
#include "ops/language/ops.hpp"

namespace tomnn::op {
namespace {

// One head's [tokens, size], out of rows that hold `heads` of them.
Floats headOf(const Floats& rows, size_t tokens, size_t heads, size_t head) {
  const size_t size = rows.size() / tokens / heads;
  Floats part(tokens * size);
  for (size_t token = 0; token < tokens; ++token)
    std::copy_n(&rows[(token * heads + head) * size], size, &part[token * size]);
  return part;
}

// `scale` is empty for no norm.
void normalizeAndRotate(Floats& head, size_t tokens, const Floats& scale, float epsilon, const Floats& cos,
                        const Floats& sin) {
  const size_t size = head.size() / tokens;
  const size_t half = cos.size() / tokens / 2;
  for (size_t token = 0; token < tokens; ++token) {
    float* x = &head[token * size];
    if (!scale.empty()) {
      const float factor = 1 / std::sqrt(std::inner_product(x, x + size, x, 0.0F) / static_cast<float>(size) + epsilon);
      for (size_t i = 0; i < size; ++i) x[i] *= factor * scale[i];
    }
    for (size_t i = 0; i < half; ++i) {
      const size_t at = 2 * half * token + i;
      const float first = std::exchange(x[i], x[i] * cos[at] - x[half + i] * sin[at]);
      x[half + i] = x[half + i] * cos[at] + first * sin[at];
    }
  }
}

void softmaxOfRow(std::span<float> scores, const float* mask, float scale) {
  // What lies further below the largest would be a denormal, which is slow to multiply.
  constexpr float kNegligible = -60;
  for (size_t i = 0; i < scores.size(); ++i) scores[i] = scores[i] * scale + mask[i];
  const float largest = std::ranges::max(scores);
  for (float& score : scores) score = std::max(score - largest, kNegligible);
  kernels::unary(kernels::Unary::Exp, scores.data(), scores.data(), scores.size());
  const float factor = 1 / std::accumulate(scores.begin(), scores.end(), 0.0F);
  for (float& score : scores) score *= factor;
}

Constants evaluateAttention(const Call& call, const Types& /*results*/) {
  std::array<Floats, 8> operands;
  for (size_t i = 0; i < call.arity(); ++i) operands.at(i) = toFloats(*call.constant(i));
  const auto& [query, key, value, cos, sin, mask, queryScale, keyScale] = operands;
  const auto tokens = static_cast<size_t>(call.constant(0)->dims()[0]);
  const auto heads = static_cast<size_t>(call.get(attr::heads));
  const auto keyHeads = static_cast<size_t>(call.get(attr::keyHeads));
  require(tokens > 0 && mask.size() == tokens * tokens, "the mask must have an entry for each pair of tokens");
  const size_t size = query.size() / tokens / heads;
  require(cos.size() == sin.size() && cos.size() <= tokens * size && key.size() == tokens * keyHeads * size &&
              value.size() == key.size() &&
              (call.arity() == 6 || (queryScale.size() == size && keyScale.size() == size)),
          "the operands do not fit the heads");
  Floats result(query.size());
  Floats keys(tokens * size);
  Floats values;
  Floats scores(tokens * tokens);
  for (size_t head = 0; head < heads; ++head) {
    if (head % (heads / keyHeads) == 0) {
      Floats own = headOf(key, tokens, keyHeads, head / (heads / keyHeads));
      normalizeAndRotate(own, tokens, keyScale, call.get(attr::epsilon), cos, sin);
      kernels::transpose(own.data(), size, keys.data(), tokens, tokens, size, sizeof(float));
      values = headOf(value, tokens, keyHeads, head / (heads / keyHeads));
    }
    Floats rows = headOf(query, tokens, heads, head);
    normalizeAndRotate(rows, tokens, queryScale, call.get(attr::epsilon), cos, sin);
    kernels::multiply(rows.data(), keys.data(), scores.data(), tokens, size, tokens);
    for (size_t at = 0; at < scores.size(); at += tokens)
      softmaxOfRow({&scores[at], tokens}, &mask[at], 1 / std::sqrt(static_cast<float>(size)));
    kernels::multiply(scores.data(), values.data(), rows.data(), tokens, tokens, size);
    for (size_t token = 0; token < tokens; ++token)
      std::copy_n(&rows[token * size], size, &result[(token * heads + head) * size]);
  }
  return {floatConstant(call.constant(0)->dims(), result)};
}

Types inferAttention(const Call& call) {
  const int64_t heads = call.get(attr::heads);
  const int64_t keyHeads = call.get(attr::keyHeads);
  require(keyHeads > 0 && heads > 0 && heads % keyHeads == 0, keyHeads, " heads of keys cannot serve ", heads,
          " of queries");
  require(call.type(0).rank() == 4 && call.type(0).dim(1).isStatic(), "the query must be rows");
  return inferLikeFloatOperand(call);
}

}  // namespace

constexpr auto kAttentionKeys = takes<attr::heads, attr::keyHeads, attr::epsilon>;
const OpDef RotaryAttention{"RotaryAttention", 6, 8, inferAttention, evaluateAttention, {}, kAttentionKeys};

}  // namespace tomnn::op
