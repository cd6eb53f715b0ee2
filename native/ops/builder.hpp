// Adds nodes to a graph, with their types inferred and constant results folded. Importers and passes all build so.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "ir/graph.hpp"
#include "ops/ops.hpp"
#include "ops/window.hpp"

namespace tomnn {

// A value, or a number that becomes a constant of the element type that its place asks for.
class Operand {
 public:
  Operand(Value* given) : value(given) {}
  Operand(std::integral auto number) : integer(static_cast<int64_t>(number)), real(static_cast<float>(number)) {}
  Operand(std::floating_point auto number)
      : integer(truncateToInteger(static_cast<float>(number))), real(static_cast<float>(number)) {}

  Value* value = nullptr;
  int64_t integer = 0;
  float real = 0;
};

using Operands = std::vector<Operand>;

// As a Slice's end: past the last element. Its negation is before the first.
inline constexpr int64_t kEnd = std::numeric_limits<int32_t>::max();

class Builder {
 public:
  enum class Folding : uint8_t {
    None,
    Small,   // What importers need: axes, sizes, scales.
    All,     // Weights too, as recipes, within the growth budget.
    Forced,  // Whatever the size: the caller is evaluating.
  };

  // Builds at the end of the main region.
  Builder(Graph& graph, Folding folding) : graph_(graph), anchor_(&graph.main().terminator()), folding_(folding) {}
  virtual ~Builder() = default;

  Graph& graph() const { return graph_; }
  Node& anchor() const { return *anchor_; }
  void insertBefore(Node& anchor) { anchor_ = &anchor; }
  // The source nodes of what is built next, as indexes into Graph::sources.
  std::vector<uint32_t> origins;

  // Fail with Code::InvalidGraph when the operands do not fit the op. A result may be a constant, or an operand.
  Values create(const OpDef& op, const Values& operands, Attributes attributes = {});
  Value* apply(const OpDef& op, const Values& operands, Attributes attributes = {});
  // For mnn.* ops, which have no shape rule.
  Node& createTyped(const OpDef& op, const Values& operands, Attributes attributes, const Types& results);
  // Adds a warning or a note to the report, about the current source node.
  void remark(Severity severity, Code code, std::string message, std::string hint = {});

  Value* constant(ConstantPtr value);
  Value* scalar(Element element, Operand number);
  Value* ints(const Ints& values);  // i64[n]
  Value* floats(Ints dims, const Floats& values);

  // Elementwise. A number takes the element type of the other operand.
  Value* binary(const OpDef& op, Operand a, Operand b);
  Value* add(Operand a, Operand b) { return binary(op::Add, a, b); }
  Value* sub(Operand a, Operand b) { return binary(op::Sub, a, b); }
  Value* mul(Operand a, Operand b) { return binary(op::Mul, a, b); }
  Value* div(Operand a, Operand b) { return binary(op::Div, a, b); }
  Value* min(Operand a, Operand b) { return binary(op::Min, a, b); }
  Value* max(Operand a, Operand b) { return binary(op::Max, a, b); }
  Value* equal(Operand a, Operand b) { return binary(op::Equal, a, b); }
  Value* notEqual(Operand a, Operand b) { return binary(op::NotEqual, a, b); }
  Value* greater(Operand a, Operand b) { return binary(op::Greater, a, b); }
  Value* greaterOrEqual(Operand a, Operand b) { return binary(op::GreaterOrEqual, a, b); }
  Value* less(Operand a, Operand b) { return greater(b, a); }
  Value* lessOrEqual(Operand a, Operand b) { return greaterOrEqual(b, a); }
  Value* unary(const OpDef& op, Value* x) { return apply(op, {x}); }
  // Two numbers are floats.
  Value* select(Value* condition, Operand a, Operand b);
  Value* clamp(Value* x, Operand low, Operand high);
  Value* cast(Value* x, Element to);

  // Sizes, as i64 values. They are constants where the shape is static.
  Value* shapeOf(Value* x) { return apply(op::Shape, {x}); }
  Value* shapeOf(Value* x, int64_t from, int64_t to);  // Of the axes [from, to).
  Value* dim(Value* x, int64_t axis);                  // A scalar.
  // Joins numbers, integer scalars and integer vectors into one i64 vector.
  Value* list(const Operands& parts);

  // `shape` is joined by `list`. One -1 takes what is left; a 0 is a size of 0.
  Value* reshape(Value* x, const Operands& shape);
  // Here a 0 copies x's dimension, which bakes fewer sizes in.
  Value* reshapeKeeping(Value* x, const Ints& shape);
  Value* squeeze(Value* x, Ints axes);
  Value* unsqueeze(Value* x, Ints axes);
  Value* transpose(Value* x, const Ints& perm);
  Value* moveAxis(Value* x, int64_t from, int64_t to);
  Value* concat(const Values& parts, int64_t axis);
  Value* slice(Value* x, int64_t axis, Operand start, Operand end, int64_t step = 1);
  Value* reverse(Value* x, int64_t axis) { return slice(x, axis, -1, -kEnd, -1); }
  Value* expand(Value* x, const Operands& shape);
  Value* fill(const Operands& shape, Element element, Operand number) { return expand(scalar(element, number), shape); }
  Value* pad(Value* x, const Operands& pads, Operand value = 0, std::string_view mode = "constant");
  // The indexes must not be negative; `apply` the op for those that may be.
  Value* gather(Value* x, Operand indexes, int64_t axis);
  Value* scatter(Value* x, Value* indexes, Value* updates, int64_t axis, const std::string& reduction = "none");
  Value* scatterND(Value* x, Value* indexes, Value* updates, const std::string& reduction = "none");

  Value* iota(Operand count);  // i64: 0, 1, ..., count - 1

  // No axes reduce nothing.
  Value* reduce(const OpDef& op, Value* x, Ints axes, bool keepDims);
  Values topK(Value* x, Value* k, int64_t axis, bool largest);
  Value* softmax(Value* x, int64_t axis);
  Value* matMul(Value* a, Value* b) { return apply(op::MatMul, {a, b}); }
  // `bias` may be null.
  Value* conv(Value* x, Value* weight, Value* bias, const Window& window, int64_t group = 1);

  // A constant condition builds its branch alone, in place.
  Values branch(Value* condition, const std::function<Values()>& ifTrue, const std::function<Values()>& ifFalse);
  // `body` gets the iteration and the carried values, and returns the condition, the carried values and any to stack.
  // It is called again, with wider types, when a carried value changes shape. A null trip count is no limit, and a
  // null condition, here or from the body, is true. Returns the carried values, then the stacked ones.
  using LoopBody = std::function<Values(Value* iteration, const Values& carried)>;
  Values loop(Value* tripCount, Value* condition, const Values& initial, const LoopBody& body);

 protected:
  virtual void onCreated(Node& /*node*/) {}
  // The constants that a node's results are, or nothing when it is not to be folded.
  Constants fold(const Node& node) const;

 private:
  Value* materialize(Operand operand, Element element);
  Values finish(Node& node);
  void fillRegion(Region& region, const std::function<Values()>& build);

  Graph& graph_;
  Node* anchor_;
  Folding folding_;
};

// For an op that is defined by simpler ones: builds them for the node's attributes and these operands.
using Expansion = Values (*)(Builder& build, const Values& operands, const Attributes& attributes);

// Evaluates an op by folding its expansion. For OpDef::evaluate, use `evaluateBy<expansion>`.
Constants evaluateExpansion(Expansion expansion, const Call& call);

template <Expansion expansion>
Constants evaluateBy(const Call& call, const Types& /*results*/) {
  return evaluateExpansion(expansion, call);
}

}  // namespace tomnn
