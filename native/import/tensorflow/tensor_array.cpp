#include "import/tensorflow/tensor_array.hpp"

#include <algorithm>

#include "ops/builders/indexing.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/inference.hpp"

namespace tomnn::tensorflow {
namespace {

Value* padEnds(Builder& build, Value* x, const Operands& ends) {
  Operands pads(ends.size(), 0);
  pads.insert(pads.end(), ends.begin(), ends.end());
  return build.pad(x, pads);
}

Value* lengthenedBy(Builder& build, Value* x, Operand more) {
  Operands ends(x->type.dims().size(), 0);
  ends[0] = more;
  return padEnds(build, x, ends);
}

// Pads the axes after the first, so that x is no smaller there than `other`.
Value* paddedToFit(Builder& build, Value* x, Value* other) {
  Operands ends{0};
  for (int64_t axis = 1; axis < x->type.rank(); ++axis) {
    const bool agrees = x->type.dim(axis) == other->type.dim(axis);
    ends.push_back(agrees ? Operand(0) : build.max(build.sub(build.dim(other, axis), build.dim(x, axis)), 0));
  }
  Value* padded = padEnds(build, x, ends);
  for (size_t axis = 0; axis < ends.size() && padded->constant() == nullptr; ++axis) {
    if (ends[axis].value == nullptr) (*padded->type.shape)[axis] = x->type.dims()[axis];
  }
  return padded;
}

// Cuts the open axes from `first` on to `sizes`, which has an entry for each axis from `origin` on.
Value* cropped(Builder& build, Value* x, Value* sizes, int64_t first, int64_t origin, const Type& item) {
  for (int64_t axis = first; axis < x->type.rank(); ++axis) {
    if (!item.dim(axis - origin).isStatic()) x = build.slice(x, axis, 0, build.gather(sizes, axis - origin, 0));
  }
  return x;
}

Value* rowSizes(Builder& build, Value* rows) {
  const int64_t rank = rows->type.rank();
  return build.expand(build.shapeOf(rows, 1, rank), {build.dim(rows, 0), rank - 1});
}

Value* largest(Builder& build, Value* x) { return build.reduce(op::ReduceMax, lengthenedBy(build, x, 1), {0}, false); }

Value* replaceRows(Builder& build, Value* x, Value* positions, Value* rows) {
  return build.scatterND(x, build.unsqueeze(positions, {1}), rows);
}

Type itemOf(const Value* rows) {
  require(rows->type.rank() > 0, "a scalar has no rows to make a list of");
  return {rows->type.element, Dims(rows->type.dims().begin() + 1, rows->type.dims().end())};
}

Operand findSize(Builder& build, const Dim& size, const Values& witnesses) {
  if (size.isStatic()) return size.value();
  for (Value* witness : witnesses) {
    const Dims dims = witness->type.shape.value_or(Dims{});
    if (const auto axis = std::ranges::find(dims, size); axis != dims.end())
      return build.dim(witness, axis - dims.begin());
  }
  return 1;
}

}  // namespace

TensorArray TensorArray::blank(Builder& build, Value* length, Type item) {
  TensorArray array;
  array.length_ = build.cast(compose::toScalar(build, length), Element::I64);
  array.item_ = std::move(item);
  return array;
}

TensorArray TensorArray::ofRows(Value* rows) {
  TensorArray array;
  array.item_ = itemOf(rows);
  array.rows_ = rows;
  return array;
}

TensorArray TensorArray::declaring(const Type& item) const {
  TensorArray array = *this;
  if (isBlank() && compatible(item_, item)) array.item_ = intersect(item_, item);
  return array;
}

Value* TensorArray::length(Builder& build) const { return isBlank() ? length_ : build.dim(rows_, 0); }

Value* TensorArray::rows(Builder& build) const {
  if (!isBlank()) return rows_;
  if (!item_.isStatic()) fail(Code::NeedsShape, "a list is read before it is written, and its elements' shape is open");
  return build.fill({length_, build.ints(item_.staticDims())}, item_.element, 0);
}

Value* TensorArray::sizes(Builder& build) const { return sizes_ != nullptr ? sizes_ : rowSizes(build, rows_); }

Value* TensorArray::read(Builder& build, Value* position) const {
  position = compose::toScalar(build, position);
  Value* row = build.gather(rows(build), position, 0);
  return sizes_ != nullptr ? cropped(build, row, build.gather(sizes_, position, 0), 0, 0, itemOf(rows_)) : row;
}

Value* TensorArray::stacked(Builder& build) const {
  return sizes_ != nullptr ? cropped(build, rows_, largest(build, sizes_), 1, 1, itemOf(rows_)) : rows(build);
}

Value* TensorArray::concatenated(Builder& build) const {
  Value* all = rows(build);
  const int64_t rank = all->type.rank();
  require(rank >= 2, "scalars cannot be concatenated");
  if (sizes_ != nullptr) all = cropped(build, all, largest(build, sizes_), 2, 1, itemOf(rows_));
  Value* joined = build.reshape(all, {compose::countOf(build, all, 0, 2), build.shapeOf(all, 2, rank)});
  if (sizes_ == nullptr) return joined;
  Value* isReal = build.less(build.iota(build.dim(all, 1)), build.slice(sizes_, 1, 0, 1));
  return build.gather(joined, compose::placesOf(build, build.reshapeKeeping(isReal, {-1})), 0);
}

TensorArray TensorArray::picked(Builder& build, Value* positions) const {
  TensorArray array = ofRows(build.gather(rows(build), positions, 0));
  if (sizes_ != nullptr) array.sizes_ = build.gather(sizes_, positions, 0);
  return array;
}

TensorArray TensorArray::resized(Builder& build, Value* newLength) const {
  TensorArray array = *this;
  newLength = build.cast(compose::toScalar(build, newLength), Element::I64);
  if (isBlank()) {
    array.length_ = newLength;
    return array;
  }
  Value* more = build.sub(newLength, length(build));
  for (Value** part : {&array.rows_, &array.sizes_}) {
    if (*part == nullptr) continue;
    const Dims before = (*part)->type.dims();
    *part = lengthenedBy(build, *part, more);
    std::copy(before.begin() + 1, before.end(), (*part)->type.shape->begin() + 1);
  }
  return array;
}

TensorArray TensorArray::written(Builder& build, Value* position, Value* item) const {
  if (!item->type.hasRank())
    item->type.shape = item_.hasRank() ? std::optional(unknownDims(item_.rank())) : std::nullopt;
  return scattered(build, build.list({position}), build.unsqueeze(item, {0}));
}

TensorArray TensorArray::scattered(Builder& build, Value* positions, Value* items) const {
  positions = build.cast(positions, Element::I64);
  TensorArray array = *this;
  if (grows) {
    Value* ends = build.concat({build.add(positions, 1), build.list({length(build)})}, 0);
    array = resized(build, build.reduce(op::ReduceMax, ends, {0}, false));
  }
  const Type item = itemOf(items);
  if (isBlank()) {
    array.rows_ = build.fill({array.length_, build.shapeOf(items, 1, items->type.rank())}, item.element, 0);
  } else if (item.rank() != itemOf(rows_).rank()) {
    fail(Code::UnsupportedType, "the elements of a list must have one rank");
  } else if (sizes_ != nullptr || !sameShape(item, itemOf(array.rows_))) {
    array.sizes_ = replaceRows(build, array.sizes(build), positions, rowSizes(build, items));
    Value* before = std::exchange(array.rows_, paddedToFit(build, array.rows_, items));
    items = paddedToFit(build, items, before);
  }
  array.rows_ = replaceRows(build, array.rows_, positions, items);
  array.item_ = itemOf(array.rows_);
  return array;
}

Values TensorArray::parts() const {
  if (isBlank()) return {length_};
  return sizes_ != nullptr ? Values{rows_, sizes_} : Values{rows_};
}

TensorArray TensorArray::withParts(std::span<Value* const> parts) const {
  TensorArray array = *this;
  (isBlank() ? array.length_ : array.rows_) = parts[0];
  if (sizes_ != nullptr) array.sizes_ = parts[1];
  if (!isBlank()) array.item_ = itemOf(array.rows_);
  return array;
}

TensorArray TensorArray::widenedLike(Builder& build, const TensorArray& other, const Values& witnesses) const {
  TensorArray array = *this;
  if (other.isBlank()) return array;
  const Type& item = other.item_;
  if (isBlank()) {
    Operands shape{length_};
    for (const Dim& size : item.dims()) shape.push_back(findSize(build, size, witnesses));
    array.rows_ = build.fill(shape, item.element, 0);
    if (other.sizes_ != nullptr || !sameShape(item, itemOf(array.rows_))) {
      array.sizes_ = build.fill({length_, item.rank()}, Element::I64, 0);
    }
    array.item_ = itemOf(array.rows_);
  } else if (other.sizes_ != nullptr) {
    array.sizes_ = sizes(build);
  }
  return array;
}

}  // namespace tomnn::tensorflow
