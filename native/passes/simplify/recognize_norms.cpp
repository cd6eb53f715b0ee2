// d = x - mean(x); d / sqrt(mean(d * d) + e)  ->  layerNorm(x);  x * rsqrt(mean(x * x) + e)  ->  rmsNorm(x)
// layerNorm(x) * g + b  ->  layerNorm(x, g, b), when g and b are constant and vary along normalised axes only.
#include <algorithm>

#include "ops/constants/recipes.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

const Node* keptMean(const Value* value) {
  const Node* mean = value->producedBy(op::ReduceMean);
  return mean != nullptr && mean->get(attr::keepDims) ? mean : nullptr;
}

// For `deviation` divided by the root of `shiftedVariance`.
Value* normalized(Value* deviation, const Value* shiftedVariance, Builder& build) {
  const Node* shift = shiftedVariance->producedBy(op::Add);
  const std::optional<WithConstant> terms = shift != nullptr ? splitConstant(*shift) : std::nullopt;
  const Node* variance = terms && terms->constant->count() == 1 ? keptMean(terms->variable) : nullptr;
  const Node* square = variance != nullptr ? variance->operand(0)->producedBy(op::Mul) : nullptr;
  if (square == nullptr || square->operands() != Values{deviation, deviation} || !deviation->type.hasRank() ||
      !sameShape(shiftedVariance->type, terms->variable->type)) {
    return nullptr;
  }
  const Ints& axes = variance->get(attr::axes);
  const bool areLast = axes.front() == deviation->type.rank() - std::ssize(axes);
  if (!areLast && axes.size() > 1) return nullptr;

  const Node* centring = deviation->producedBy(op::Sub);
  const Node* mean = centring != nullptr ? keptMean(centring->operand(1)) : nullptr;
  const bool isCentred = mean != nullptr && mean->operand(0) == centring->operand(0) && mean->get(attr::axes) == axes;
  Value* x = isCentred ? centring->operand(0) : deviation;
  const Attributes attributes{{attr::normalizedAxes, std::ssize(axes)},
                              {attr::epsilon, toFloats(*terms->constant)[0]},
                              {attr::rms, !isCentred}};
  if (areLast) return build.apply(op::LayerNorm, {x}, attributes);
  return build.moveAxis(build.apply(op::LayerNorm, {build.moveAxis(x, axes[0], -1)}, attributes), -1, axes[0]);
}

Value* recognized(const Node& node, Builder& build) {
  if (node.is(op::Div)) {
    const Node* root = node.operand(1)->producedBy(op::Sqrt);
    return root != nullptr ? normalized(node.operand(0), root->operand(0), build) : nullptr;
  }
  for (size_t i = 0; i < 2 && node.is(op::Mul); ++i) {
    const Node* root = node.operand(i)->producedBy(op::Rsqrt);
    if (Value* norm = root != nullptr ? normalized(node.operand(1 - i), root->operand(0), build) : nullptr) return norm;
  }
  return nullptr;
}

Value* withAffineStep(const Node& node, Builder& build) {
  const std::optional<WithConstant> step = splitConstant(node);
  const Node* norm = step ? soleProducer(step->variable, op::LayerNorm, node) : nullptr;
  if (norm == nullptr || !sameShape(step->variable->type, node.result()->type)) return nullptr;
  Ints dims = step->constant->dims();
  while (std::ssize(dims) > norm->get(attr::normalizedAxes)) {
    if (dims.front() != 1) return nullptr;
    dims.erase(dims.begin());
  }
  Values operands = norm->operands();
  if (!std::all_of(operands.begin() + 1, operands.end(),
                   [](const Value* operand) { return operand->constant() != nullptr; }))
    return nullptr;
  Value* constant = build.constant(recipe::reshaped(step->constant, dims));
  if (node.is(op::Mul)) {
    for (size_t i = 1; i < operands.size(); ++i) operands[i] = build.mul(operands[i], constant);
    if (operands.size() == 1) operands.push_back(constant);
  } else if (operands.size() == 3) {
    operands[2] = build.add(operands[2], constant);
  } else {
    if (operands.size() == 1) operands.push_back(build.scalar(Element::F32, 1));
    operands.push_back(constant);
  }
  return build.apply(op::LayerNorm, operands, norm->attributes);
}

}  // namespace

bool recognizeNorms(Node& node, Rewriter& rewriter) {
  if (!isOneOf(node, {&op::Div, &op::Mul, &op::Add}) || !isFloat(node.result()->type.element)) return false;
  Value* norm = recognized(node, rewriter);
  if (norm == nullptr && !node.is(op::Div)) norm = withAffineStep(node, rewriter);
  return norm != nullptr && rewriter.replace(node, norm);
}

}  // namespace tomnn
