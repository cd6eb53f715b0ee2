#include "passes/simplify/channel_affine.hpp"

#include <algorithm>
#include <cmath>

#include "ops/constants/recipes.hpp"
#include "ops/match.hpp"

namespace tomnn {
namespace {

using kernels::Binary;

// A copy or a widening of weights up to this size is not worth an op.
constexpr int64_t kNegligibleElements = 4096;

ConstantPtr scaledWeights(const Node& conv, const ConstantPtr& weights, const ConstantPtr& scale) {
  const Ints& dims = weights->dims();
  Ints factorDims(dims.size(), 1);
  if (conv.is(op::Conv)) {
    factorDims[0] = dims[0];
    return recipe::binary(Binary::Mul, weights, recipe::reshaped(scale, factorDims));
  }
  // A transposed convolution's weights are [I, O / group, ...], and each group of I has its own outputs.
  const int64_t group = conv.get(attr::group);
  factorDims[0] = group;
  factorDims[1] = dims[1];
  const ConstantPtr byGroup = recipe::reshaped(scale, factorDims);
  factorDims[0] = group == 1 ? 1 : dims[0];
  return recipe::binary(Binary::Mul, weights, recipe::spread(byGroup, factorDims));
}

}  // namespace

const Node* soleConvolution(const Value* value, const Node& reader) {
  const Node* conv = soleProducer(value, op::Conv, reader);
  if (conv == nullptr) conv = soleProducer(value, op::ConvTranspose, reader);
  if (conv == nullptr) return nullptr;
  const auto isConstant = [](const Value* operand) { return operand->constant() != nullptr; };
  return std::all_of(conv->operands().begin() + 1, conv->operands().end(), isConstant) ? conv : nullptr;
}

Value* withChannelAffine(const Node& conv, const ConstantPtr& scale, const ConstantPtr& shift, Builder& build) {
  Value* weights = conv.operand(1);
  ConstantPtr bias = conv.operands().size() > 2 ? conv.operand(2)->constant() : nullptr;
  if (scale) {
    if (!std::ranges::all_of(toFloats(*scale), [](float factor) { return std::isfinite(factor); })) return nullptr;
    const ConstantPtr stored = weights->constant();
    const ConstantPtr scaled = scaledWeights(conv, stored, scale);
    const bool widens = stored->encoding() != nullptr && scaled->encoding() == nullptr;
    if (stored->count() > kNegligibleElements && (widens || !weights->hasOneUse())) return nullptr;
    weights = build.constant(scaled);
    if (bias) bias = recipe::binary(Binary::Mul, bias, scale);
  }
  if (shift) bias = bias ? recipe::binary(Binary::Add, bias, shift) : shift;
  Values operands{conv.operand(0), weights};
  if (bias) operands.push_back(build.constant(bias));
  Value* result = build.apply(*conv.op, operands, conv.attributes);
  // Options name a layer by its source node.
  constexpr size_t kMostOrigins = 8;
  std::vector<uint32_t>& origins = result->producer()->origins;
  for (const uint32_t origin : conv.origins) {
    if (origins.size() < kMostOrigins && std::ranges::find(origins, origin) == origins.end()) origins.push_back(origin);
  }
  return result;
}

}  // namespace tomnn
