#include "import/torch/tensors.hpp"

#include <set>

#include "ops/builders/shapes.hpp"
#include "support/text.hpp"

namespace tomnn::torch {
namespace {

Object holding(Value* value) { return {.kind = Kind::Number, .value = value}; }

Cell& rootOf(Cell* cell) {
  while (cell->parent != nullptr) cell = cell->parent;
  return *cell;
}

// The view of a tensor of positions says where each of its elements belongs.
Value* scatterBack(Builder& build, const Lens& lens, Value* parent, Value* part) {
  Value* shape = build.shapeOf(parent);
  Value* positions = build.reshape(build.iota(compose::countOf(build, parent, 0, parent->type.rank())), {shape});
  const Values operands{build.reshape(parent, {-1}), build.reshape(lens.get(positions), {-1, 1}),
                        build.reshape(part, {-1})};
  return build.reshape(build.apply(op::ScatterND, operands, {{attr::reduction, "none"}, {attr::nonNegative, true}}),
                       {shape});
}

}  // namespace

void failStateful(std::string_view what) {
  fail(Code::UnsupportedOp, cat("the model keeps state between calls that cannot become an input, in ", what),
       "Export a module whose forward takes the state as an argument and returns the new state.");
}

Object Tensors::fresh(Value* value, bool isContiguous) {
  const Object tensor = heap.make(Kind::Tensor, {holding(value)});
  tensor.cell->isContiguous = isContiguous;
  return tensor;
}

Object Tensors::current(Object object) {
  while (object.isTensor() && object.cell->successor != nullptr) object.cell = object.cell->successor;
  return object;
}

void Tensors::become(const Object& tensor, const Object& view) {
  Cell& cell = *current(tensor).cell;
  if (view.cell == &cell) return;
  if (cell.isSaved) failStateful("a tensor whose shape changes");
  if (heap.outlivesTrial(cell)) {
    fail(Code::UnsupportedOp, "a tensor's shape is changed in place in a branch or a loop that is decided at run time",
         "Assign the result of the op without the underscore.");
  }
  heap.spend(64);  // Each later use follows the chain.
  cell.successor = view.cell;
}

Object Tensors::view(const Object& given, Lens lens, bool isContiguous) {
  const Object parent = current(given);
  if (!parent.is(Kind::Tensor)) failKind(parent, "a tensor");
  Value* whole = read(parent);
  Value* part = lens.get(whole);
  if (part == whole) return parent;
  const Object tensor = heap.make(Kind::Tensor, {holding(part), holding(whole)});
  tensor.cell->parent = parent.cell;
  tensor.cell->lens = std::move(lens);
  tensor.cell->grid = parent.cell->grid;
  tensor.cell->isContiguous = isContiguous;
  return tensor;
}

void Tensors::entangle(const Object& a, const Object& b) {
  if (!a.is(Kind::Tensor) || !b.is(Kind::Tensor)) return;
  rootOf(a.cell).twins.push_back(&rootOf(b.cell));
  rootOf(b.cell).twins.push_back(&rootOf(a.cell));
}

Value* Tensors::readRoot(Cell& root) {
  root.wasRead = true;
  if (const auto state = states.find(root.path); root.items.empty() && state != states.end()) {
    root.items = {holding(addInput(state->first, {root.stored->element(), toDims(root.stored->dims())}))};
    root.isSaved = false;
    state->second.tensor = &root;
  } else if (root.items.empty()) {
    // A weight is made at the very start, where every body sees it, and so stays when a trial is undone.
    Node& anchor = build.anchor();
    build.insertBefore(build.graph().main().front());
    root.items = {holding(build.constant(root.stored))};
    root.items[0].value->name = root.path;
    build.insertBefore(anchor);
  }
  if (!root.items[0].is(Kind::Number)) failKind(root.items[0], "a tensor");
  return root.items[0].value;
}

Value* Tensors::read(const Object& object) {
  switch (object.kind) {
    case Kind::Bool: return build.scalar(Element::Bool, object.integer);
    case Kind::Int: return build.scalar(Element::I64, object.integer);
    case Kind::Float: return doubles.constant(object.real);
    case Kind::Number: return object.value;
    case Kind::Tensor: break;
    default: failKind(object, "a tensor");
  }
  std::vector<Cell*> views;
  for (Cell* cell = current(object).cell; cell->parent != nullptr; cell = cell->parent) views.push_back(cell);
  heap.spend(views.size());
  Value* value = readRoot(rootOf(object.cell));
  for (; !views.empty(); views.pop_back()) {
    Cell& cell = *views.back();
    if (cell.items[1].value != value) heap.edit(cell) = {holding(cell.lens.get(value)), holding(value)};
    value = cell.items[0].value;
  }
  return value;
}

void Tensors::spoilTwins(Cell& root) {
  std::set<Cell*> seen{&root};
  for (std::vector<Cell*> pending = root.twins; !pending.empty();) {
    heap.spend(1);
    Cell* twin = pending.back();
    pending.pop_back();
    if (!seen.insert(twin).second) continue;
    if (twin->isSaved) failStateful("a parameter or buffer that it may change in place");
    heap.edit(*twin) = {
        Object::lost("the tensor may share its memory with another that was changed in place; "
                     "clone() that one first")};
    pending.insert(pending.end(), twin->twins.begin(), twin->twins.end());
  }
}

void Tensors::write(const Object& tensor, Value* value) {
  if (!tensor.is(Kind::Tensor)) failKind(tensor, "a tensor");
  Cell& root = rootOf(tensor.cell);
  if (read(tensor) == value) return;
  if (root.isSaved && root.path.empty()) failStateful("a constant");
  if (root.isSaved) throw NeedsState{std::string(root.path)};
  for (Cell* cell = current(tensor).cell; cell != &root; cell = cell->parent) {
    Value* parent = cell->items[1].value;
    Value* whole = cell->lens.put ? cell->lens.put(parent, value) : scatterBack(build, cell->lens, parent, value);
    heap.edit(*cell) = {holding(value), holding(whole)};
    value = whole;
  }
  heap.edit(root) = {holding(value)};
  spoilTwins(root);
}

void Tensors::block(const Object& tensor) {
  if (tensor.is(Kind::Tensor)) heap.edit(rootOf(tensor.cell)) = {Object{Kind::Blocked}};
}

}  // namespace tomnn::torch
