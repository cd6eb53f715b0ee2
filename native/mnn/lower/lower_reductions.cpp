// Reductions and normalisation, in the forms that the runtime computes exactly and fast.
#include <algorithm>
#include <numeric>

#include "mnn/ops/ops.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

// A global pool stays in the packed layout, where a Reduction would unpack.
Value* globalAverage(const Node& node, Builder& build) {
  const Type& x = node.operand(0)->type;
  if (!isFloat(x.element) || !x.hasRank() || x.rank() != 4 || node.get(attr::axes) != Ints{2, 3}) return nullptr;
  const Attributes attributes{{"isGlobal", true}, {"type", "AVEPOOL"}, {"padType", "VALID"}};
  Value* pooled =
      build.createTyped(mnn_op::Pooling, node.operands(), attributes, {Type{x.element, Dims{x.dim(0), x.dim(1), 1, 1}}})
          .result();
  return node.get(attr::keepDims) ? pooled : build.squeeze(pooled, {2, 3});
}

// The runtime's ArgMax reads floats, which do not hold every integer.
Value* integerArgExtreme(const Node& node, Builder& build) {
  Value* x = node.operand(0);
  Value* extreme = build.reduce(node.is(op::ArgMax) ? op::ReduceMax : op::ReduceMin, x, {node.get(attr::axis)}, true);
  return build.apply(op::ArgMax, {build.cast(build.equal(x, extreme), Element::F32)}, node.attributes);
}

// The runtime's MatMul takes only floats.
Value* integerProduct(Value* a, Value* b, Builder& build) {
  if (b->type.rank() == 1) return build.reduce(op::ReduceSum, build.mul(a, b), {-1}, false);
  return build.reduce(op::ReduceSum,
                      build.mul(build.unsqueeze(a, {-1}), a->type.rank() == 1 ? b : build.unsqueeze(b, {-3})), {-2},
                      false);
}

// Its scale and bias apply only together, and only as constants of the normalised block's size.
Value* layerNorm(const Node& node, Builder& build) {
  Value* x = node.operand(0);
  Ints axes(static_cast<size_t>(node.get(attr::normalizedAxes)));
  std::iota(axes.begin(), axes.end(), -std::ssize(axes));
  Attributes attributes{{"axis", axes}, {"epsilon", node.get(attr::epsilon)}};
  if (node.get(attr::rms)) attributes.set({"useRMSNorm", true});

  const std::optional<Ints> block =
      x->type.hasRank() ? toNumbers({x->type.dims().end() - std::ssize(axes), x->type.dims().end()}) : std::nullopt;
  const auto fitsBlock = [&](const Value* operand) {
    return operand->constant() && operand->type.rank() <= std::ssize(axes);
  };
  const size_t count = node.operands().size();
  const bool isFused = count > 1 && block && std::all_of(node.operands().begin() + 1, node.operands().end(), fitsBlock);
  if (isFused) {
    attributes.set({"gamma", recipe::broadcasted(node.operand(1)->constant(), *block)});
    attributes.set(
        {"beta", count > 2 ? recipe::broadcasted(node.operand(2)->constant(), *block) : recipe::filled(*block, 0)});
  }
  Value* result = build.createTyped(mnn_op::LayerNorm, {x}, std::move(attributes), {node.result()->type}).result();
  if (!isFused && count > 1) result = build.mul(result, node.operand(1));
  return !isFused && count > 2 ? build.add(result, node.operand(2)) : result;
}

Value* loweredReduction(const Node& node, Builder& build) {
  const bool ofFloats = !node.operands().empty() && isFloat(node.operand(0)->type.element);
  if (node.is(op::ReduceMean)) return globalAverage(node, build);
  if (isOneOf(node, {&op::ArgMax, &op::ArgMin}) && !ofFloats) return integerArgExtreme(node, build);
  // The runtime's MatMul corrupts memory when both operands are vectors.
  const auto isVector = [](const Value* x) { return x->type.hasRank() && x->type.rank() == 1; };
  if (node.is(op::MatMul) && (!ofFloats || std::ranges::all_of(node.operands(), isVector)))
    return integerProduct(node.operand(0), node.operand(1), build);
  return node.is(op::LayerNorm) ? layerNorm(node, build) : nullptr;
}

}  // namespace

bool lowerReductions(Node& node, Rewriter& rewriter) {
  Value* replacement = loweredReduction(node, rewriter);
  return replacement != nullptr && rewriter.replace(node, replacement);
}

}  // namespace tomnn
