// 0.5 * x * (1 + erf(x / sqrt 2))  ->  gelu(x), and likewise its tanh form, x * sigmoid(x) and x * clip(x + 3, 0, 6) /
// 6 Each is x times a gate, a + b * f(p(x)) with a polynomial p. Comparing coefficients, not the shape of the tree,
// finds every order in which exporters write the factors.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>

#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

// The coefficients of 1, x, x^2 and x^3.
using Cubic = std::array<double, 4>;

constexpr int kDeepestTerm = 6;

// Constants stored as halves are only this close to the true ones.
bool isNear(double a, double b) { return std::abs(a - b) <= 5e-4 * std::abs(b); }
bool isNear(const Cubic& a, const Cubic& b) {
  return std::ranges::equal(a, b, [](double x, double y) { return isNear(x, y); });
}

std::optional<Cubic> times(const Cubic& a, const Cubic& b) {
  Cubic result{};
  for (size_t i = 0; i < 4; ++i) {
    for (size_t j = 0; j < 4; ++j) {
      if (a[i] == 0 || b[j] == 0) continue;
      if (i + j >= 4) return std::nullopt;
      result[i + j] += a[i] * b[j];
    }
  }
  return result;
}

std::optional<Cubic> polynomial(const Value* value, const Value* x, int depth = kDeepestTerm) {
  if (value == x) return Cubic{0, 1};
  if (const std::optional<float> number = numberOf(value)) return Cubic{*number};
  const Node* node = value->producer();
  if (node == nullptr || depth == 0 || !isOneOf(*node, {&op::Add, &op::Sub, &op::Mul, &op::Div})) return std::nullopt;
  std::optional<Cubic> a = polynomial(node->operand(0), x, depth - 1);
  const std::optional<Cubic> b = a ? polynomial(node->operand(1), x, depth - 1) : std::nullopt;
  if (!a || !b) return std::nullopt;
  if (node->is(op::Mul)) return times(*a, *b);
  if (node->is(op::Div)) return *b == Cubic{(*b)[0]} && (*b)[0] != 0 ? times(*a, {1 / (*b)[0]}) : std::nullopt;
  for (size_t i = 0; i < 4; ++i) (*a)[i] += node->is(op::Add) ? (*b)[i] : -(*b)[i];
  return a;
}

struct Product {
  double coefficient = 1;
  Values factors;

  // Looks through products that only this one reads.
  void multiplyBy(const Node& node, int depth) {
    for (size_t i = 0; i < 2; ++i) {
      Value* factor = node.operand(i);
      if (const std::optional<float> number = numberOf(factor)) {
        coefficient *= node.is(op::Div) && i == 1 ? 1.0 / *number : *number;
      } else if (depth > 0 && factor->hasOneUse() && isProduct(factor->producer())) {
        multiplyBy(*factor->producer(), depth - 1);
      } else {
        factors.push_back(factor);
      }
    }
  }

  static bool isProduct(const Node* node) {
    return node != nullptr && (node->is(op::Mul) || (node->is(op::Div) && numberOf(node->operand(1)).value_or(0) != 0));
  }
};

// The application of f in a gate.
const Node* functionIn(const Value* gate, int depth = 2) {
  const Node* node = gate->producer();
  if (node == nullptr || isOneOf(*node, {&op::Erf, &op::Tanh, &op::Sigmoid, &op::Clip})) return node;
  const std::optional<WithConstant> operands = depth > 0 ? splitConstant(*node) : std::nullopt;
  return operands ? functionIn(operands->variable, depth - 1) : nullptr;
}

const OpDef* activationOf(const Value* x, const Value* gate, double coefficient) {
  const Node* function = functionIn(gate);
  const std::optional<Cubic> inner = function != nullptr ? polynomial(function->operand(0), x) : std::nullopt;
  const std::optional<Cubic> unscaled = inner ? polynomial(gate, function->result()) : std::nullopt;
  if (!inner || !unscaled) return nullptr;
  const Cubic outer = times(*unscaled, {coefficient}).value_or(Cubic{});
  const auto fits = [&](const OpDef& op, const Cubic& wantedInner, const Cubic& wantedOuter) {
    return function->is(op) && isNear(*inner, wantedInner) && isNear(outer, wantedOuter);
  };
  const double root = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  if (fits(op::Erf, {0, 1 / std::numbers::sqrt2}, {0.5, 0.5})) return &op::Gelu;
  if (fits(op::Tanh, {0, root, 0, root * 0.044715}, {0.5, 0.5})) return &op::GeluTanh;
  if (fits(op::Sigmoid, {0, 1}, {0, 1})) return &op::Silu;
  if (!function->is(op::Clip) || function->get(attr::min) != 0) return nullptr;
  const double top = function->get(attr::max);
  return top > 0 && std::isfinite(top) && fits(op::Clip, {top / 2, top / 6}, {0, 1 / top}) ? &op::HardSwish : nullptr;
}

}  // namespace

bool recognizeActivations(Node& node, Rewriter& rewriter) {
  if (!Product::isProduct(&node) || !isFloat(node.result()->type.element)) return false;
  Product product;
  product.multiplyBy(node, 2);
  for (size_t i = 0; i < 2 && product.factors.size() == 2; ++i) {
    Value* x = product.factors[i];
    const OpDef* activation = activationOf(x, product.factors[1 - i], product.coefficient);
    if (activation != nullptr && sameShape(x->type, node.result()->type))
      return rewriter.replace(node, rewriter.unary(*activation, x));
  }
  return false;
}

}  // namespace tomnn
