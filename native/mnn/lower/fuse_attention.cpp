// softmax(q @ k * scale + mask) @ v  ->  mnn.Attention(q, k, v, mask), with the option `transformerFuse`
// The runtime's op never holds all the scores at once. Without a cache of its own it takes one batch, as many keys as
// queries and one mask for all heads, and it scales by the root of the head size.
#include "passes/rewriter.hpp"

#include <cmath>

#include "mnn/ops/ops.hpp"
#include "mnn/target/target.hpp"
#include "ops/baked_sizes.hpp"
#include "ops/match.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

// Query and value are [batch, heads, length, size], and the key has its last two axes swapped.
struct Attention {
  Node* product;
  Value* query;
  Value* key;
  Value* value;
  Value* mask = nullptr;
  float scale = 1;
};

// What is under any multiplications by a number, which go into `scale`.
Value* unscaled(Value* x, float& scale) {
  while (x->producer() != nullptr && isOneOf(*x->producer(), {&op::Mul, &op::Div})) {
    const Node& node = *x->producer();
    const size_t side = node.is(op::Mul) && numberOf(node.operand(0)) ? 0 : 1;
    const std::optional<float> number = numberOf(node.operand(side));
    if (!number || !sameShape(node.operand(1 - side)->type, x->type)) break;
    scale = node.is(op::Mul) ? scale * *number : scale / *number;
    x = node.operand(1 - side);
  }
  return x;
}

std::optional<Attention> findAttention(Node& product) {
  const Node* softmax = product.is(op::MatMul) ? product.operand(0)->producedBy(op::Softmax) : nullptr;
  if (softmax == nullptr) return std::nullopt;
  Value* scores = softmax->operand(0);
  if (scores->type.hasRank() && checkedAxis(softmax->get(attr::axis), scores->type.rank()) + 1 != scores->type.rank())
    return std::nullopt;
  const Node* masking = scores->producedBy(op::Add);
  for (size_t side = 0; side < (masking != nullptr ? 2 : 1); ++side) {
    float scale = 1;
    const Node* first = unscaled(masking != nullptr ? masking->operand(side) : scores, scale)->producedBy(op::MatMul);
    if (first == nullptr) continue;
    Value* query = unscaled(first->operand(0), scale);
    Value* key = unscaled(first->operand(1), scale);
    Value* mask = masking != nullptr ? masking->operand(1 - side) : nullptr;
    return Attention{&product, query, key, product.operand(1), mask, scale};
  }
  return std::nullopt;
}

// Empty when the runtime's op computes it.
std::string_view obstacleTo(const Attention& found, const Target& target) {
  for (const Value* x : {found.query, found.key, found.value}) {
    if (!isFloat(x->type.element) || !x->type.hasRank() || x->type.rank() != 4) return "float operands of rank 4";
    if (x->type.dim(0) != 1) return "a batch that is fixed at 1";
    if (!x->type.dim(1).isStatic() || x->type.dim(1) != found.query->type.dim(1)) return "one fixed number of heads";
  }
  const Dim& length = found.query->type.dim(2);
  const Dim& size = found.query->type.dim(3);
  if (found.key->type.dim(3) != length || found.value->type.dim(2) != length) return "as many keys as queries";
  if (!size.isStatic() || found.value->type.dim(3) != size) return "one fixed size of head";
  if (size.value() % 4 != 0 && target.suffers(fault::kHeadSize))
    return "a size of head that is a multiple of 4, for OpenCL";
  if (found.mask == nullptr) return "a mask that is added to the scores";
  const Type& mask = found.mask->type;
  if (!mask.hasRank() || mask.rank() > 4) return "one mask for all heads";
  for (int64_t axis = 0; axis < mask.rank() - 2; ++axis) {
    if (mask.dim(axis) != 1) return "one mask for all heads";
  }
  return {};
}

void fuse(const Attention& found, Rewriter& build) {
  const int64_t heads = found.query->type.dim(1).value();
  const int64_t size = found.query->type.dim(3).value();
  const Dim length = found.query->type.dim(2);
  Value* query = build.transpose(found.query, {0, 2, 1, 3});
  const float factor = found.scale * std::sqrt(static_cast<float>(size));
  constexpr float kRounding = 1e-6F;
  if (std::abs(factor - 1) > kRounding) query = build.mul(query, factor);
  Value* key = build.transpose(found.key, {0, 3, 1, 2});
  Value* value = build.transpose(found.value, {0, 2, 1, 3});
  Value* rows = build.dim(query, 1);
  // The keys are taken in blocks, and a block of nothing but -inf would give NaN.
  constexpr float kLowestMask = -3e38F;
  Value* mask = build.expand(build.max(found.mask, kLowestMask), {1, 1, rows, rows});
  const Type merged{Element::F32, Dims{1, length, heads * size}};
  Value* result =
      build.createTyped(mnn_op::Attention, {query, key, value, mask}, {{"kv_cache", false}}, {merged}).result();
  build.remark(Severity::Warning, Code::NeedsRuntimeFeature,
               "The file has Attention ops, which need a runtime built with MNN_SUPPORT_TRANSFORMER_FUSE.",
               "The MNN package for Python is one. For any other runtime, leave out --transformerFuse.");
  remarkOnBakedSizes(build.graph(), build.origins);
  build.replace(*found.product, build.transpose(build.reshapeKeeping(result, {0, 0, heads, size}), {0, 2, 1, 3}));
}

}  // namespace

int64_t fuseAttention(Rewriter& rewriter) {
  if (!rewriter.options().transformerFuse) return 0;
  int64_t fused = 0;
  bool hasAttention = false;
  for (Node* node : std::vector<Node*>(rewriter.nodes())) {
    const std::optional<Attention> found = node->parent() != nullptr ? findAttention(*node) : std::nullopt;
    if (!found) continue;
    hasAttention = true;
    rewriter.at(*node);
    if (const std::string_view need = obstacleTo(*found, targetOf(rewriter.options())); !need.empty()) {
      rewriter.remark(Severity::Warning, Code::RuntimeLimit,
                      cat("transformerFuse leaves this attention as plain ops: the runtime's op needs ", need, "."));
    } else {
      fuse(*found, rewriter);
      ++fused;
    }
  }
  if (!hasAttention) {
    rewriter.graph().remark({.code = Code::RuntimeLimit,
                             .message = "transformerFuse found no attention in plain ops to fuse.",
                             .severity = Severity::Note});
  }
  return fused;
}

}  // namespace tomnn
