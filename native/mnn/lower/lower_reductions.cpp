// Reductions and normalisation, in the forms that the runtime computes exactly and fast.
#include <algorithm>
#include <numeric>

#include "mnn/ops/ops.hpp"
#include "mnn/target/target.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"
#include "support/checked.hpp"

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

// Whether x is what layers with weights give, whose elements are equal only by chance.
bool comesFromLayer(const Value* x) {
  constexpr size_t kAncestors = 32;
  std::vector<const Node*> seen{x->producer()};
  for (size_t i = 0; i < std::min(seen.size(), kAncestors); ++i) {
    if (seen[i] == nullptr) continue;
    if (seen[i]->op->table == "Convolution2D" || seen[i]->is(op::MatMul)) return true;
    const bool keepsApart =
        isOneOf(*seen[i], {&op::Reshape,   &op::Squeeze,    &op::Unsqueeze, &op::Transpose, &op::Slice, &op::Concat,
                           &op::Gather,    &op::Add,        &op::Sub,       &op::Mul,       &op::Div,   &op::Neg,
                           &op::Exp,       &op::Log,        &op::Sqrt,      &op::Sigmoid,   &op::Tanh,  &op::Softmax,
                           &op::ReduceSum, &op::ReduceMean, &op::ReduceMax, &mnn_op::Interp});
    for (const Value* operand : seen[i]->operands()) {
      if (keepsApart && isFloat(operand->type.element)) seen.push_back(operand->producer());
    }
  }
  return false;
}

// The index of the first flag that is set along the axis, with no tie for a kernel to break.
Value* firstFlag(Value* flags, int64_t axis, const Type& result, Builder& build) {
  // So many weights are distinct in fp16.
  constexpr int64_t kMostWeights = 2048;
  const Type& type = flags->type;
  Value* size = build.dim(flags, axis);
  if (!type.hasRank() || !type.dim(axis).isStatic() || type.dim(axis).value() > kMostWeights) {
    Value* counts = build.apply(op::CumSum, {build.cast(flags, Element::I64)}, {{attr::axis, axis}});
    Value* before = build.reduce(op::ReduceSum, build.cast(build.equal(counts, 0), Element::I64), {axis}, false);
    return build.binary(op::FloorMod, before, build.max(size, 1));
  }
  Value* weights = placeAt(build, build.cast(build.sub(size, build.iota(size)), Element::F32),
                           checkedAxis(axis, type.rank()), type.rank());
  Value* weighted = build.mul(build.cast(flags, Element::F32), weights);
  return build.createTyped(mnn_op::ArgMax, {weighted}, {{"axis", axis}, {"topK", 1}}, {result}).result();
}

// Whether the axes after that one may have several whole vectors of four elements.
bool mayBeFollowedByVectors(const Type& type, int64_t axis) {
  if (!type.hasRank()) return axis != -1;
  const Dims inner(type.dims().begin() + checkedAxis(axis, type.rank()) + 1, type.dims().end());
  const std::optional<int64_t> count = Type{type.element, inner}.count();
  return !count || (*count > 4 && *count % 4 == 0);
}

// The runtime's ArgMax reads floats, which do not hold every integer.
Value* argExtreme(const Node& node, const Target& target, Builder& build) {
  Value* x = node.operand(0);
  const int64_t axis = node.get(attr::axis);
  const bool stopsShort = target.suffers(fault::kArgMaxVectors) && mayBeFollowedByVectors(x->type, axis);
  if (stopsShort && x->type.hasRank()) return build.apply(*node.op, {build.moveAxis(x, axis, -1)}, {{attr::axis, -1}});
  const bool mindsTies = target.suffers(fault::kArgMaxTies);
  if (!stopsShort && isFloat(x->type.element) && (!mindsTies || comesFromLayer(x))) return nullptr;
  Value* isBest = build.equal(x, build.reduce(node.is(op::ArgMax) ? op::ReduceMax : op::ReduceMin, x, {axis}, true));
  return mindsTies ? firstFlag(isBest, axis, node.result()->type, build)
                   : build.apply(op::ArgMax, {build.cast(isBest, Element::F32)}, node.attributes);
}

// As floats, by digits of 11 bits, which fp16 holds. Each digit is sought among the elements that have the higher ones.
Value* integerExtreme(const Node& node, Builder& build) {
  constexpr int64_t kBits = 11;
  constexpr int64_t kDigits = 1 << kBits;
  const Element element = node.operand(0)->type.element;
  if (sizeOf(element) == 1)
    return build.cast(build.apply(*node.op, {build.cast(node.operand(0), Element::F32)}, node.attributes), element);
  const Ints& axes = node.get(attr::axes);
  Value* x = build.cast(node.operand(0), Element::I32);
  Value* result = nullptr;
  Value* penalty = nullptr;
  for (int64_t shift = sizeOf(element) == 2 ? kBits : 2 * kBits; shift >= 0; shift -= kBits) {
    Value* digits = shift > 0 ? build.binary(op::ShiftRight, x, shift) : x;
    if (result != nullptr) digits = build.binary(op::BitAnd, digits, kDigits - 1);
    digits = build.cast(digits, Element::F32);
    if (penalty != nullptr) digits = build.binary(node.is(op::ReduceMax) ? op::Sub : op::Add, digits, penalty);
    Value* best = build.reduce(*node.op, digits, axes, true);
    if (shift > 0) penalty = build.mul(build.cast(build.notEqual(digits, best), Element::F32), kDigits);
    best = build.cast(best, Element::I32);
    result = result != nullptr ? build.binary(op::BitOr, build.binary(op::ShiftLeft, result, kBits), best) : best;
  }
  return build.cast(node.get(attr::keepDims) ? result : build.squeeze(result, axes), element);
}

// The runtime's MatMul takes only floats.
Value* integerProduct(Value* a, Value* b, Builder& build) {
  if (b->type.rank() == 1) return build.reduce(op::ReduceSum, build.mul(a, b), {-1}, false);
  return build.reduce(op::ReduceSum,
                      build.mul(build.unsqueeze(a, {-1}), a->type.rank() == 1 ? b : build.unsqueeze(b, {-3})), {-2},
                      false);
}

// Its scale and bias apply only together, and only as constants of the normalised block's size.
Value* layerNorm(const Node& node, const Target& target, Builder& build) {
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
  const int64_t outerAxes = x->type.hasRank() ? x->type.rank() - std::ssize(axes) : 2;
  const bool isReshaped =
      target.suffers(fault::kLayerNormAxes) && x->type.hasRank() && (outerAxes < 2 || x->type.rank() > 4);
  Value* rows = x;
  if (isReshaped) {
    Value* count = compose::countOf(build, x, 0, outerAxes);
    rows = build.reshape(x, {1, count, compose::countOf(build, x, outerAxes, x->type.rank())});
    attributes.set({"axis", Ints{-1}});
    for (const char* name : {"gamma", "beta"}) {
      if (isFused) attributes.set({name, recipe::reshaped(attributes.constant(name), {product(*block)})});
    }
  }
  Value* result = build.createTyped(mnn_op::LayerNorm, {rows}, std::move(attributes), {rows->type}).result();
  if (isReshaped) result = build.reshape(result, {build.shapeOf(x)});
  if (!isFused && count > 1) result = build.mul(result, node.operand(1));
  return !isFused && count > 2 ? build.add(result, node.operand(2)) : result;
}

Value* softmaxOfFiveAxes(const Node& node, Builder& build) {
  // No GPU runs fewer threads in step, and threads in step do not race.
  constexpr int64_t kThreadsInStep = 4;
  constexpr int64_t kRank = 5;
  const Type& x = node.operand(0)->type;
  if (!x.hasRank() || x.rank() >= kRank) return nullptr;
  const int64_t axis = checkedAxis(node.get(attr::axis), x.rank());
  if (x.dim(axis).isStatic() && x.dim(axis).value() <= kThreadsInStep) return nullptr;
  // Leading axes could go through attention's products without a copy, but OpenCL takes no softmax along a fifth.
  const Ints added = compose::axisRange(x.rank(), kRank);
  return build.squeeze(build.softmax(build.unsqueeze(node.operand(0), added), axis), added);
}

Value* loweredReduction(const Node& node, Rewriter& build) {
  const bool ofFloats = !node.operands().empty() && isFloat(node.operand(0)->type.element);
  if (node.is(op::ReduceMean)) return globalAverage(node, build);
  if (isOneOf(node, {&op::ArgMax, &op::ArgMin})) return argExtreme(node, targetOf(build.options()), build);
  if (isOneOf(node, {&op::ReduceMax, &op::ReduceMin}) && !ofFloats)
    return targetOf(build.options()).suffers(fault::kIntegerExtremes) ? integerExtreme(node, build) : nullptr;
  if (node.is(op::Softmax) && targetOf(build.options()).suffers(fault::kSoftmaxRace))
    return softmaxOfFiveAxes(node, build);
  // The runtime's MatMul corrupts memory when both operands are vectors.
  const auto isVector = [](const Value* x) { return x->type.hasRank() && x->type.rank() == 1; };
  if (node.is(op::MatMul) && (!ofFloats || std::ranges::all_of(node.operands(), isVector)))
    return integerProduct(node.operand(0), node.operand(1), build);
  return node.is(op::LayerNorm) ? layerNorm(node, targetOf(build.options()), build) : nullptr;
}

}  // namespace

bool lowerReductions(Node& node, Rewriter& rewriter) {
  Value* replacement = loweredReduction(node, rewriter);
  return replacement != nullptr && rewriter.replace(node, replacement);
}

}  // namespace tomnn
