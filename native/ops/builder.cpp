#include "ops/builder.hpp"

#include <algorithm>
#include <numeric>

#include "ops/baked_sizes.hpp"
#include "ops/folding_budget.hpp"
#include "ops/inference.hpp"
#include "support/limits.hpp"

namespace tomnn {
namespace {

// Axes count from the front once the rank is known, so that passes need not think of negative ones.
int64_t frontAxis(const Value* x, int64_t axis) { return x->type.hasRank() ? checkedAxis(axis, x->type.rank()) : axis; }

void countAxesFromFront(Node& node) {
  if (node.operands().empty() || !node.operand(0)->type.hasRank()) return;
  const int64_t rank = (node.is(op::Unsqueeze) ? node.result() : node.operand(0))->type.rank();
  if (node.attributes.has(attr::axis) && node.get(attr::axis) < 0)
    node.attributes.set({attr::axis, checkedAxis(node.get(attr::axis), rank)});
  if (node.attributes.has(attr::axes)) {
    Ints axes = node.get(attr::axes);
    for (int64_t& axis : axes) axis = axis < 0 ? checkedAxis(axis, rank) : axis;
    // Only for these is the order of no account.
    if (node.attributes.has(attr::keepDims) || node.is(op::Squeeze) || node.is(op::Unsqueeze)) std::ranges::sort(axes);
    node.attributes.set({attr::axes, axes});
  }
}

// For sizes of the axes [from, to) that have just become numbers.
void noteSizesRead(const Value* x, int64_t from, int64_t to, const Builder& build) {
  for (int64_t axis = from; axis < to && !x->constant(); ++axis) {
    if (isResizedByApps(*x, axis)) return remarkOnBakedSizes(build.graph(), build.origins);
  }
}

// Restores a builder's place when a body is done, or has failed.
class Excursion {
 public:
  Excursion(Builder& build, Node& anchor) : build_(build), anchor_(build.anchor()), origins_(build.origins) {
    build.insertBefore(anchor);
  }
  Excursion(const Excursion&) = delete;
  Excursion& operator=(const Excursion&) = delete;
  ~Excursion() {
    build_.insertBefore(anchor_);
    build_.origins = std::move(origins_);
  }

 private:
  Builder& build_;
  Node& anchor_;
  std::vector<uint32_t> origins_;
};

// Erases a node whose building failed, so that a graph is whole after a refusal.
class Draft {
 public:
  explicit Draft(Node& node) : node_(&node) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (node_ != nullptr && node_->parent() != nullptr && node_->isUnused()) node_->erase();
  }
  void keep() { node_ = nullptr; }

 private:
  Node* node_;
};

// A carried value's type for the next try, or nothing when `result` already fits `argument`. An axis on which
// the argument differs from the initial value has been opened before.
std::optional<Type> widened(const Type& initial, const Type& argument, const Type& result) {
  require(argument.element == result.element, "a carried value changes from ", describe(argument), " to ",
          describe(result));
  if (!argument.hasRank()) return std::nullopt;
  if (!result.hasRank() || result.rank() != argument.rank()) return Type{argument.element};
  Dims dims = argument.dims();
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] == initial.dims()[axis] && dims[axis] != result.dims()[axis]) dims[axis] = Dim::unknown();
  }
  return dims == argument.dims() ? std::nullopt : std::optional(Type{argument.element, dims});
}

}  // namespace

Values Builder::finish(Node& node) {
  Draft draft(node);
  node.origins = origins;
  for (Type& type : inferTypes(node)) node.addResult(std::move(type));
  countAxesFromFront(node);
  const Constants folded = fold(node);
  if (folded.empty()) {
    draft.keep();
    onCreated(node);
    return node.results();
  }
  if (node.is(op::Shape)) noteSizesRead(node.operand(0), 0, node.operand(0)->type.rank(), *this);
  Values results;
  for (const ConstantPtr& value : folded) results.push_back(constant(value));
  return results;
}

Values Builder::create(const OpDef& op, const Values& operands, Attributes attributes) {
  return finish(graph_.createNode(op, operands, std::move(attributes), *anchor_));
}

Value* Builder::apply(const OpDef& op, const Values& operands, Attributes attributes) {
  return create(op, operands, std::move(attributes)).at(0);
}

Node& Builder::createTyped(const OpDef& op, const Values& operands, Attributes attributes, const Types& results) {
  Node& node = graph_.createNode(op, operands, std::move(attributes), *anchor_);
  node.origins = origins;
  for (const Type& type : results) node.addResult(type);
  onCreated(node);
  return node;
}

void Builder::remark(Severity severity, Code code, std::string message, std::string hint) {
  graph_.remark({.code = code, .message = std::move(message), .hint = std::move(hint), .severity = severity}, origins);
}

Value* Builder::constant(ConstantPtr value) {
  const Type type = typeOf(*value);
  return createTyped(op::Constant, {}, {{attr::value, std::move(value)}}, {type}).result();
}

Value* Builder::scalar(Element element, Operand number) {
  return number.value != nullptr ? cast(number.value, element) : materialize(number, element);
}

Value* Builder::materialize(Operand operand, Element element) {
  if (operand.value != nullptr) return operand.value;
  return isFloat(element) ? floats({}, {operand.real}) : constant(intConstant(element, {}, Ints{operand.integer}));
}

Value* Builder::ints(const Ints& values) { return constant(intConstant(Element::I64, {std::ssize(values)}, values)); }

Value* Builder::floats(Ints dims, const Floats& values) {
  // A long list is a table that was computed, most often of sines.
  constexpr int64_t kWorkOfAnEntry = 8;
  FoldingBudget::spend(kWorkOfAnEntry * std::ssize(values));
  return constant(floatConstant(std::move(dims), values));
}

Value* Builder::binary(const OpDef& op, Operand a, Operand b) {
  const Value* typed = a.value != nullptr ? a.value : b.value;
  const Element element = typed != nullptr ? typed->type.element : Element::I64;
  return apply(op, {materialize(a, element), materialize(b, element)});
}

Value* Builder::select(Value* condition, Operand a, Operand b) {
  const Value* typed = a.value != nullptr ? a.value : b.value;
  const Element element = typed != nullptr ? typed->type.element : Element::F32;
  return apply(op::Select, {condition, materialize(a, element), materialize(b, element)});
}

Value* Builder::clamp(Value* x, Operand low, Operand high) {
  const auto number = [](const Operand& bound) -> std::optional<float> {
    if (bound.value == nullptr) return bound.real;
    const ConstantPtr known = bound.value->constant();
    return known && known->dims().empty() ? std::optional(toFloats(*known)[0]) : std::nullopt;
  };
  const std::optional<float> lowest = number(low);
  const std::optional<float> highest = number(high);
  if (isFloat(x->type.element) && lowest && highest && *lowest <= *highest) {
    return apply(op::Clip, {x}, {{attr::min, *lowest}, {attr::max, *highest}});
  }
  return min(max(x, low), high);
}

Value* Builder::cast(Value* x, Element to) {
  return x->type.element == to ? x : apply(op::Cast, {x}, {{attr::to, std::string(nameOf(to))}});
}

Value* Builder::shapeOf(Value* x, int64_t from, int64_t to) {
  if (x->type.hasRank() && from >= 0 && from <= to && to <= x->type.rank()) {
    const Dims dims(x->type.dims().begin() + from, x->type.dims().begin() + to);
    if (const std::optional<Ints> numbers = toNumbers(dims)) {
      noteSizesRead(x, from, to, *this);
      return ints(*numbers);
    }
  }
  return slice(shapeOf(x), 0, from, to);
}

Value* Builder::dim(Value* x, int64_t axis) {
  if (x->type.hasRank() && x->type.dim(axis).isStatic()) {
    noteSizesRead(x, frontAxis(x, axis), frontAxis(x, axis) + 1, *this);
    return scalar(Element::I64, x->type.dim(axis).value());
  }
  Value* shape = shapeOf(x);
  if (!x->type.hasRank() && axis < 0) return gather(shape, add(dim(shape, 0), axis), 0);
  return apply(op::Gather, {shape, scalar(Element::I64, frontAxis(x, axis))}, {{attr::axis, 0}});
}

Value* Builder::list(const Operands& parts) {
  Values pieces;
  Ints numbers;
  for (const Operand& part : parts) {
    const ConstantPtr known = part.value != nullptr ? part.value->constant() : nullptr;
    if (part.value == nullptr) {
      numbers.push_back(part.integer);
    } else if (known) {
      for (const int64_t number : toInts(*known)) numbers.push_back(number);
    } else {
      if (!numbers.empty()) pieces.push_back(ints(std::exchange(numbers, {})));
      Value* piece = cast(part.value, Element::I64);
      pieces.push_back(piece->type.hasRank() && piece->type.rank() == 1 ? piece : reshapeKeeping(piece, {-1}));
    }
  }
  if (!numbers.empty() || pieces.empty()) pieces.push_back(ints(numbers));
  return concat(pieces, 0);
}

Value* Builder::reshape(Value* x, const Operands& shape) {
  Value* target = list(shape);
  const std::optional<Ints> known = target->type.contents ? toNumbers(*target->type.contents) : std::nullopt;
  if (known && x->type.shape == toDims(*known)) return x;
  if (known && std::ranges::count(*known, 0) == 0) return apply(op::Reshape, {x, target});
  return apply(op::Reshape, {x, target}, {{attr::allowZero, true}});
}

Value* Builder::reshapeKeeping(Value* x, const Ints& shape) { return apply(op::Reshape, {x, ints(shape)}); }

Value* Builder::squeeze(Value* x, Ints axes) {
  return axes.empty() ? x : apply(op::Squeeze, {x}, {{attr::axes, std::move(axes)}});
}
Value* Builder::unsqueeze(Value* x, Ints axes) {
  return axes.empty() ? x : apply(op::Unsqueeze, {x}, {{attr::axes, std::move(axes)}});
}

Value* Builder::transpose(Value* x, const Ints& perm) {
  const bool keepsOrder =
      x->type.hasRank() && x->type.rank() == std::ssize(perm) &&
      std::ranges::all_of(perm, [next = int64_t{0}](int64_t axis) mutable { return axis == next++; });
  return keepsOrder ? x : apply(op::Transpose, {x}, {{attr::perm, perm}});
}

Value* Builder::moveAxis(Value* x, int64_t from, int64_t to) {
  const int64_t rank = x->type.rank();
  Ints perm(static_cast<size_t>(rank));
  std::iota(perm.begin(), perm.end(), 0);
  perm.erase(perm.begin() + checkedAxis(from, rank));
  perm.insert(perm.begin() + checkedAxis(to, rank), checkedAxis(from, rank));
  return transpose(x, perm);
}

Value* Builder::concat(const Values& parts, int64_t axis) {
  return parts.size() == 1 ? parts[0] : apply(op::Concat, parts, {{attr::axis, axis}});
}

Value* Builder::slice(Value* x, int64_t axis, Operand start, Operand end, int64_t step) {
  return apply(op::Slice, {x, list({start}), list({end})}, {{attr::axes, Ints{axis}}, {attr::steps, Ints{step}}});
}

Value* Builder::expand(Value* x, const Operands& shape) { return apply(op::Expand, {x, list(shape)}); }

Value* Builder::pad(Value* x, const Operands& pads, Operand value, std::string_view mode) {
  return apply(op::Pad, {x, list(pads), materialize(value, x->type.element)}, {{attr::mode, std::string(mode)}});
}

Value* Builder::gather(Value* x, Operand indexes, int64_t axis) {
  return apply(op::Gather, {x, materialize(indexes, Element::I64)}, {{attr::axis, axis}, {attr::nonNegative, true}});
}

Value* Builder::scatter(Value* x, Value* indexes, Value* updates, int64_t axis, const std::string& reduction) {
  return apply(op::ScatterElements, {x, indexes, updates},
               {{attr::axis, axis}, {attr::reduction, reduction}, {attr::nonNegative, true}});
}

Value* Builder::scatterND(Value* x, Value* indexes, Value* updates, const std::string& reduction) {
  return apply(op::ScatterND, {x, indexes, updates}, {{attr::reduction, reduction}, {attr::nonNegative, true}});
}

Value* Builder::iota(Operand count) {
  return apply(op::Range, {scalar(Element::I64, 0), scalar(Element::I64, count), scalar(Element::I64, 1)});
}

Value* Builder::reduce(const OpDef& op, Value* x, Ints axes, bool keepDims) {
  return axes.empty() ? x : apply(op, {x}, {{attr::axes, std::move(axes)}, {attr::keepDims, keepDims}});
}

Values Builder::topK(Value* x, Value* k, int64_t axis, bool largest) {
  return create(op::TopK, {x, k}, {{attr::axis, axis}, {attr::largest, largest}});
}

Value* Builder::softmax(Value* x, int64_t axis) { return apply(op::Softmax, {x}, {{attr::axis, axis}}); }

Value* Builder::conv(Value* x, Value* weight, Value* bias, const Window& window, int64_t group) {
  Attributes attributes = window.attributes();
  if (group != 1) attributes.set({attr::group, group});
  return apply(op::Conv, bias != nullptr ? Values{x, weight, bias} : Values{x, weight}, std::move(attributes));
}

void Builder::fillRegion(Region& region, const std::function<Values()>& build) {
  int depth = 0;
  for (const Node* owner = region.owner(); owner != nullptr; owner = owner->parent()->owner()) ++depth;
  if (depth > limits::kNesting)
    fail(Code::LimitExceeded, cat("bodies are nested more than ", limits::kNesting, " deep"));
  const Excursion excursion(*this, region.terminator());
  region.terminator().origins = origins;
  region.terminator().setOperands(build());
}

Values Builder::branch(Value* condition, const std::function<Values()>& ifTrue,
                       const std::function<Values()>& ifFalse) {
  if (const ConstantPtr known = condition->constant(); known && known->count() == 1) {
    return toInts(*known)[0] != 0 ? ifTrue() : ifFalse();
  }
  Node& node = graph_.createNode(op::If, {condition}, {}, *anchor_);
  Draft draft(node);
  for (const auto* build : {&ifTrue, &ifFalse}) {
    node.addRegion(graph_.createRegion());
    fillRegion(*node.regions().back(), *build);
  }
  draft.keep();
  return finish(node);
}

Values Builder::loop(Value* tripCount, Value* condition, const Values& initial, const LoopBody& body) {
  Values operands{tripCount != nullptr ? tripCount : scalar(Element::I64, kEnd),
                  condition != nullptr ? condition : scalar(Element::Bool, 1)};
  operands.insert(operands.end(), initial.begin(), initial.end());
  Node& node = graph_.createNode(op::Loop, operands, {}, *anchor_);
  Draft draft(node);
  Region& region = graph_.createRegion();
  node.addRegion(region);
  Value* iteration = region.addArgument({Element::I64, Dims{}, Dims{Dim::unknown()}});
  Values carried;
  for (const Value* value : initial)
    carried.push_back(region.addArgument(value->type.withElement(value->type.element)));

  for (bool isSettled = false; !isSettled;) {
    clear(region);
    fillRegion(region, [&] {
      Values results = body(iteration, carried);
      require(results.size() > carried.size(), "a loop's body gives too few results");
      if (results[0] == nullptr) results[0] = scalar(Element::Bool, 1);
      return results;
    });
    std::vector<std::optional<Type>> wider;
    for (size_t i = 0; i < carried.size(); ++i)
      wider.push_back(widened(initial[i]->type, carried[i]->type, region.results()[i + 1]->type));
    isSettled = std::ranges::none_of(wider, [](const auto& type) { return type.has_value(); });
    for (size_t i = 0; i < carried.size(); ++i) carried[i]->type = wider[i].value_or(carried[i]->type);
  }
  draft.keep();
  return finish(node);
}

}  // namespace tomnn
