#include "ops/builders/tensor_list.hpp"

#include <algorithm>

#include "ops/builders/movement.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/inference.hpp"

namespace tomnn::compose {
namespace {

// A longer list is packed rather than spelt out.
constexpr int64_t kMostItems = 1024;

Value* flatten(Builder& build, Value* x) { return build.reshape(x, {countOf(build, x, 0, x->type.rank())}); }

// A symbol may stand for another size in each tensor, if they were made in a loop.
Type withoutSymbols(const Type& type) {
  Type general = type.withElement(type.element);
  if (!general.shape) return general;
  for (Dim& dim : *general.shape) dim = dim.isStatic() ? dim : Dim::unknown();
  return general;
}

// The vector without [from, to), and with `middle`, which may be null, in its place.
Value* splice(Builder& build, Value* vector, Value* from, Value* to, Value* middle) {
  Values pieces{build.slice(vector, 0, 0, from), build.slice(vector, 0, to, kEnd)};
  if (middle != nullptr) pieces.insert(pieces.begin() + 1, middle);
  return build.concat(pieces, 0);
}

}  // namespace

std::optional<Type> uniteItems(const std::optional<Type>& a, const std::optional<Type>& b) {
  return a && b ? unite(*a, *b) : a ? a : b;
}

TensorList::TensorList(std::span<Value* const> parts, std::optional<Type> itemType)
    : element_(parts[0]->type.element),
      data_(parts[0]),
      offsets_(parts[1]),
      shapes_(parts[2]),
      itemType_(std::move(itemType)) {}

std::optional<Type> TensorList::itemType() const {
  std::optional<Type> type = itemType_;
  for (const Value* item : items_) type = uniteItems(type, withoutSymbols(item->type));
  return type;
}

int64_t TensorList::itemRank() const {
  const std::optional<Type> type = itemType();
  if (!type || !type->hasRank()) {
    fail(Code::NeedsShape,
         "the tensors of a list that is built at run time must have one rank, known at conversion time");
  }
  return type->rank();
}

Values TensorList::pack(Builder& build) const {
  if (isPacked()) return {data_, offsets_, shapes_};
  if (items_.empty()) return {build.constant(intConstant(element_, {0}, {})), build.ints({0}), build.ints({})};
  const int64_t rank = itemRank();
  Values data;
  Operands offsets{build.scalar(Element::I64, 0)};
  Operands shapes;
  for (Value* item : items_) {
    data.push_back(flatten(build, item));
    offsets.emplace_back(build.add(offsets.back(), countOf(build, item, 0, rank)));
    shapes.emplace_back(build.shapeOf(item, 0, rank));
  }
  return {build.concat(data, 0), build.list(offsets), build.list(shapes)};
}

Value* TensorList::length(Builder& build) const {
  return isPacked() ? build.sub(build.dim(offsets_, 0), 1) : build.scalar(Element::I64, items_.size());
}

std::optional<ptrdiff_t> TensorList::knownIndex(const Value* position, int64_t slack) const {
  if (isPacked()) return std::nullopt;
  const int64_t length = std::ssize(items_);
  const std::optional<Ints> known = position != nullptr ? knownInts(position) : Ints{length};
  if (!known) return std::nullopt;
  require(known->size() == 1 && known->front() >= -length && known->front() < length + slack, "position ", *known,
          " is outside a list of ", length, " tensors");
  return static_cast<ptrdiff_t>(known->front() < 0 ? known->front() + length : known->front());
}

Value* TensorList::index(Builder& build, Value* position) const {
  return wrapNegative(build, build.cast(toScalar(build, position), Element::I64), length(build));
}

Value* TensorList::shapeAt(Builder& build, Operand index) const {
  const int64_t rank = itemRank();
  Operands sizes;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Dim& dim = itemType_->dim(axis);
    sizes.push_back(dim.isStatic() ? Operand(dim.value())
                                   : build.gather(shapes_, build.add(build.mul(index, rank), axis), 0));
  }
  return build.list(sizes);
}

Value* TensorList::at(Builder& build, Value* position) const {
  if (const auto known = knownIndex(position, 0)) return items_[*known];
  if (!isPacked()) return packed(build).at(build, position);
  if (!itemType_) return placeholder(build);
  Value* i = index(build, position);
  Value* shape = shapeAt(build, i);
  if (itemType_->isStatic()) return build.gather(stacked(build, 0), i, 0);
  Value* elements = build.slice(data_, 0, build.gather(offsets_, i, 0), build.gather(offsets_, build.add(i, 1), 0));
  return build.reshape(elements, {shape});
}

TensorList TensorList::inserted(Builder& build, Value* tensor, Value* position) const {
  require(tensor->type.element == element_, "a list of ", nameOf(element_), " cannot take ", describe(tensor->type));
  if (const auto known = knownIndex(position, 1); known && std::ssize(items_) < kMostItems) {
    TensorList longer = *this;
    longer.items_.insert(longer.items_.begin() + *known, tensor);
    return longer;
  }
  TensorList list = packed(build);
  list.itemType_ = uniteItems(list.itemType_, withoutSymbols(tensor->type));
  const int64_t rank = list.itemRank();
  Value* elements = flatten(build, tensor);
  Value* shape = build.shapeOf(tensor, 0, rank);
  if (position == nullptr) {
    list.data_ = build.concat({list.data_, elements}, 0);
    list.offsets_ = build.list({list.offsets_, build.dim(list.data_, 0)});
    list.shapes_ = build.list({list.shapes_, shape});
    return list;
  }
  Value* i = index(build, position);
  Value* start = build.gather(list.offsets_, i, 0);
  Value* row = build.mul(i, rank);
  Value* later = build.add(build.slice(list.offsets_, 0, i, kEnd), build.dim(elements, 0));
  list.data_ = splice(build, list.data_, start, start, elements);
  list.offsets_ = build.list({build.slice(list.offsets_, 0, 0, build.add(i, 1)), later});
  list.shapes_ = splice(build, list.shapes_, row, row, shape);
  return list;
}

TensorList TensorList::erased(Builder& build, Value* position) const {
  if (const auto known = knownIndex(position, 0)) {
    TensorList shorter = *this;
    shorter.items_.erase(shorter.items_.begin() + *known);
    return shorter;
  }
  TensorList list = packed(build);
  Value* i = index(build, position);
  Value* next = build.add(i, 1);
  Value* start = build.gather(list.offsets_, i, 0);
  Value* end = build.gather(list.offsets_, next, 0);
  Value* later = build.sub(build.slice(list.offsets_, 0, next, kEnd), build.sub(end, start));
  list.data_ = splice(build, list.data_, start, end, nullptr);
  list.offsets_ = build.list({build.slice(list.offsets_, 0, 0, i), later});
  list.shapes_ = splice(build, list.shapes_, build.mul(i, itemRank()), build.mul(next, itemRank()), nullptr);
  return list;
}

Value* TensorList::stacked(Builder& build, int64_t axis) const {
  if (isPacked() && !itemType_) return placeholder(build);
  if (isPacked()) return build.moveAxis(build.reshape(data_, {length(build), shapeAt(build, 0)}), 0, axis);
  require(!items_.empty(), "an empty list cannot be stacked");
  return stack(build, items_, axis);
}

Value* TensorList::concatenated(Builder& build, int64_t axis) const {
  if (!isPacked()) {
    require(!items_.empty(), "an empty list cannot be concatenated");
    return build.concat(items_, axis);
  }
  if (!itemType_) return placeholder(build);
  const int64_t rank = itemRank();
  axis = checkedAxis(axis, rank);
  const Dims& dims = itemType_->dims();
  const bool isContiguous =
      std::all_of(dims.begin(), dims.begin() + axis, [](const Dim& dim) { return dim == Dim(1); });
  if (isContiguous || dims[axis].isStatic()) {
    Value* shape = shapeAt(build, 0);
    Value* total = build.reduce(op::ReduceSum, build.slice(shapes_, 0, axis, kEnd, rank), {0}, true);
    return build.reshape(isContiguous ? data_ : stacked(build, axis),
                         {build.slice(shape, 0, 0, axis), total, build.slice(shape, 0, axis + 1, rank)});
  }
  const auto append = [&](Value* iteration, const Values& joined) -> Values {
    return {nullptr, build.concat({joined[0], at(build, build.add(iteration, 1))}, axis)};
  };
  return build.loop(build.sub(length(build), 1), nullptr, {at(build, build.scalar(Element::I64, 0))}, append)[0];
}

TensorList TensorList::unstack(Builder& build, Value* x, int64_t axis, bool keepAxis) {
  const int64_t rank = x->type.rank();
  axis = checkedAxis(axis, rank);
  if (const Dim count = x->type.dim(axis); count.isStatic() && count.value() > 0 && count.value() <= kMostItems) {
    Values items;
    for (int64_t i = 0; i < count.value(); ++i) {
      Value* item = build.slice(x, axis, i, i + 1);
      items.push_back(keepAxis ? item : build.squeeze(item, {axis}));
    }
    return {x->type.element, std::move(items)};
  }
  Value* stack = build.moveAxis(x, axis, 0);
  if (keepAxis) stack = build.unsqueeze(stack, {axis + 1});
  const int64_t end = stack->type.rank();
  Value* count = build.dim(stack, 0);
  Value* offsets = build.mul(build.iota(build.add(count, 1)), countOf(build, stack, 1, end));
  Value* shapes =
      end == 1 ? build.ints({}) : build.apply(op::Tile, {build.shapeOf(stack, 1, end), build.list({count})});
  const Type item{x->type.element, Dims(stack->type.dims().begin() + 1, stack->type.dims().end())};
  return {Values{flatten(build, stack), offsets, shapes}, withoutSymbols(item)};
}

TensorList TensorList::split(Builder& build, Value* x, int64_t axis, Value* sizes) {
  sizes = build.cast(sizes, Element::I64);
  const bool isEven = sizes->type.rank() == 0;
  if (const std::optional<Ints> known = knownInts(sizes)) {
    require(std::ranges::all_of(*known, [&](int64_t size) { return size >= (isEven ? 1 : 0); }), "cannot split into ",
            *known);
    if (isEven && known->front() == 1) return unstack(build, x, axis, true);
  }
  Value* count = isEven ? build.div(build.add(build.dim(x, axis), build.sub(sizes, 1)), sizes) : build.dim(sizes, 0);
  TensorList list(x->type.element, {});
  Value* start = build.scalar(Element::I64, 0);
  // Appends piece i, and returns where it ends.
  const auto append = [&](TensorList& pieces, Value* from, Operand i) {
    Value* to = build.add(from, isEven ? sizes : build.gather(sizes, i, 0));
    pieces = pieces.inserted(build, build.slice(x, axis, from, to), nullptr);
    return to;
  };
  if (const std::optional<Ints> known = knownInts(count); known && known->front() <= kMostItems) {
    for (int64_t i = 0; i < known->front(); ++i) start = append(list, start, i);
    return list;
  }
  Type item = withoutSymbols(x->type);
  (*item.shape)[checkedAxis(axis, item.rank())] = Dim::unknown();
  Values state = list.pack(build);
  state.push_back(start);
  state = build.loop(count, nullptr, state, [&](Value* iteration, const Values& carried) -> Values {
    TensorList pieces(carried, item);
    Value* end = append(pieces, carried.back(), iteration);
    return {nullptr, pieces.data_, pieces.offsets_, pieces.shapes_, end};
  });
  return {state, item};
}

}  // namespace tomnn::compose
