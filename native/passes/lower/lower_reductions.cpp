// Reductions and normalisation, in the forms that the runtime computes exactly and fast.
#include <algorithm>
#include <limits>
#include <numeric>

#include "ops/mnn/ops.hpp"
#include "ops/recipes/recipes.hpp"
#include "passes/match.hpp"
#include "passes/passes.hpp"

namespace tomnn {
namespace {

// A global pool stays in the packed layout, where a Reduction would unpack.
Value* globalAverage(const Node& node, Builder& build) {
  const Type& x = node.operand(0)->type;
  if (!isFloat(x.element) || !x.hasRank() || x.rank() != 4 || node.attributes.ints("axes") != Ints{2, 3})
    return nullptr;
  const Attributes attributes{{"isGlobal", true}, {"type", "AVEPOOL"}, {"padType", "VALID"}};
  Value* pooled =
      build.createTyped(mnn_op::Pooling, node.operands(), attributes, {Type{x.element, Dims{x.dim(0), x.dim(1), 1, 1}}})
          .result();
  return node.attributes.flag("keepDims") ? pooled : build.squeeze(pooled, {2, 3});
}

// The runtime's ArgMax reads floats, which do not hold every integer.
Value* integerArgExtreme(const Node& node, Builder& build) {
  Value* x = node.operand(0);
  Value* extreme =
      build.reduce(node.is(op::ArgMax) ? op::ReduceMax : op::ReduceMin, x, {node.attributes.integer("axis")}, true);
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
  Ints axes(static_cast<size_t>(node.attributes.integer("axes")));
  std::iota(axes.begin(), axes.end(), -std::ssize(axes));
  Attributes attributes{{"axis", axes}, {"epsilon", node.attributes.real("epsilon")}};
  if (node.attributes.flag("rms")) attributes.set({"useRMSNorm", true});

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

// Whether a search that may find nothing is among the value's nearest ancestors.
bool followsSearch(const Value* x) {
  constexpr size_t kAncestors = 128;
  std::vector<const Node*> seen{x->producer()};
  for (size_t i = 0; i < std::min(seen.size(), kAncestors); ++i) {
    if (seen[i] == nullptr) continue;
    if (isOneOf(*seen[i], {&op::NonZero, &mnn_op::Where, &mnn_op::NonMaxSuppressionV2})) return true;
    for (const Value* operand : seen[i]->operands()) {
      const bool isNew = seen.size() < kAncestors && std::ranges::find(seen, operand->producer()) == seen.end();
      if (isNew && !operand->constant()) seen.push_back(operand->producer());
    }
  }
  return false;
}

// The runtime crashes on the extreme of no elements, so each open axis gets one that never wins. That costs a copy,
// which images and attention scores are spared: they are large, and what makes them cannot run on nothing either.
Value* extremeOfMaybeNone(const Node& node, Builder& build) {
  Value* x = node.operand(0);
  const Ints& axes = node.attributes.ints("axes");
  const auto isOpen = [&](int64_t axis) { return !x->type.dim(axis).isStatic(); };
  if (!x->type.hasRank() || std::ranges::none_of(axes, isOpen)) return nullptr;
  if (x->type.rank() >= 4 && axes != Ints{0} && !followsSearch(x)) return nullptr;
  Ints fixedAxes = axes;
  std::erase_if(fixedAxes, isOpen);
  x = build.reduce(*node.op, x, fixedAxes, true);
  const Element element = x->type.element;
  const bool isMax = node.is(op::ReduceMax);
  const int64_t bits = std::min<int64_t>(8 * sizeOf(element) - (isSigned(element) ? 1 : 0), 31);
  const int64_t highest = (int64_t{1} << bits) - 1;
  const float infinity = std::numeric_limits<float>::infinity();
  const Operand loser = isFloat(element) ? Operand(isMax ? -infinity : infinity)
                                         : Operand(!isMax              ? highest
                                                   : isSigned(element) ? -highest - 1
                                                                       : 0);
  // The runtime's Padding leaves an empty tensor's border at 0.
  for (const int64_t axis : axes) {
    if (!isOpen(axis)) continue;
    const Operands shape{build.shapeOf(x, 0, axis), 1, build.shapeOf(x, axis + 1, x->type.rank())};
    x = build.concat({x, build.fill(shape, element, loser)}, axis);
  }
  const Attributes attributes{{"operation", isMax ? "MAXIMUM" : "MINIMUM"},
                              {"dim", axes},
                              {"keepDims", node.attributes.flag("keepDims")},
                              {"dType", isFloat(element) ? "DT_FLOAT" : "DT_INT32"}};
  return build.createTyped(mnn_op::Reduction, {x}, attributes, {node.result()->type}).result();
}

Value* lowered(const Node& node, Builder& build) {
  const bool ofFloats = !node.operands().empty() && isFloat(node.operand(0)->type.element);
  if (node.is(op::ReduceMean)) return globalAverage(node, build);
  if (isOneOf(node, {&op::ReduceMin, &op::ReduceMax})) {
    if (Value* extreme = extremeOfMaybeNone(node, build)) return extreme;
  }
  if (isOneOf(node, {&op::ArgMax, &op::ArgMin}) && !ofFloats) return integerArgExtreme(node, build);
  // The runtime's MatMul corrupts memory when both operands are vectors.
  const auto isVector = [](const Value* x) { return x->type.hasRank() && x->type.rank() == 1; };
  if (node.is(op::MatMul) && (!ofFloats || std::ranges::all_of(node.operands(), isVector)))
    return integerProduct(node.operand(0), node.operand(1), build);
  return node.is(op::LayerNorm) ? layerNorm(node, build) : nullptr;
}

}  // namespace

bool lowerReductions(Node& node, Rewriter& rewriter) {
  Value* replacement = lowered(node, rewriter);
  return replacement != nullptr && rewriter.replace(node, replacement);
}

}  // namespace tomnn
