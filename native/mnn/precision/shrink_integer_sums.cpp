// float(int(x @ codes)) * (a * b)  ->  (x @ (codes / 2^k)) * (a * (b * 2^k)), and likewise for a convolution
// A dynamically quantised layer sums products of 8-bit codes, which overflows fp16, and then scales them by a number
// that is too small for it. Powers of two change no bit of the result.
#include <algorithm>
#include <cmath>

#include "ops/constants/recipes.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

// Each weight is then at most 1/64, and a code of 1 is still a normal half.
constexpr float kShrinking = 0x1p-14F;

Node* productOfCodes(const Value* sums, const Node& reader) {
  const Node* toFloats = soleProducer(sums, op::Cast, reader);
  const Node* toIntegers = toFloats != nullptr ? soleProducer(toFloats->operand(0), op::Cast, *toFloats) : nullptr;
  if (toIntegers == nullptr || toIntegers->result()->type.element != Element::I32) return nullptr;
  Node* product = soleProducer(toIntegers->operand(0), op::MatMul, *toIntegers);
  if (product == nullptr) product = soleProducer(toIntegers->operand(0), op::Conv, *toIntegers);
  if (product == nullptr || product->operands().size() != 2) return nullptr;
  const Node* centring = product->operand(0)->producedBy(op::Dequantize);
  const ConstantPtr weights = product->operand(1)->constant();
  const Encoding* encoding = weights ? weights->encoding() : nullptr;
  const bool areCodes = centring != nullptr && isFilledWith(centring->operand(1), 1) && encoding != nullptr &&
                        encoding->scales && recipe::isSplat(*encoding->scales, 1);
  return areCodes ? product : nullptr;
}

Value* enlarged(Value* scale, Builder& build) {
  const Node* product = scale->producedBy(op::Mul);
  const std::optional<WithConstant> parts = product != nullptr ? splitConstant(*product) : std::nullopt;
  if (!parts) return build.mul(scale, 1 / kShrinking);
  return build.mul(parts->variable, build.mul(build.constant(parts->constant), 1 / kShrinking));
}

}  // namespace

bool shrinkIntegerSums(Node& node, Rewriter& rewriter) {
  if (!node.is(op::Mul) || !isFloat(node.result()->type.element)) return false;
  for (const size_t side : {0, 1}) {
    const Node* product = productOfCodes(node.operand(side), node);
    if (product == nullptr) continue;
    Value* sums = rewriter.apply(*product->op, {product->operand(0), rewriter.mul(product->operand(1), kShrinking)},
                                 product->attributes);
    return rewriter.replace(node, rewriter.mul(sums, enlarged(node.operand(1 - side), rewriter)));
  }
  return false;
}

}  // namespace tomnn
