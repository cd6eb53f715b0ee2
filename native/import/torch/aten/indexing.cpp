// Ops that read or write at computed positions.
#include <algorithm>

#include "import/torch/aten/table.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::torch {
namespace {

// x[indexes], taken apart as NumPy does.
struct Selection {
  Ints perm;         // Brings the indexed axes to the front.
  Values indexes;    // One for each of them.
  int64_t position;  // Where the indexes' axes go in the result.

  Selection(AtenCall& call, Builder& build) {
    int64_t axis = 0;
    const auto add = [&](Value* index) {
      perm.push_back(axis++);
      indexes.push_back(index);
    };
    for (const Object& item : itemsOf(call.at(1))) {
      Value* index = item.is(Kind::None) ? nullptr : call.tensors.read(item);
      if (index == nullptr) {
        ++axis;
      } else if (index->type.element == Element::Bool || index->type.element == Element::U8) {
        Value* places = build.unary(op::NonZero, index);
        for (int64_t i = 0; i < index->type.rank(); ++i) add(build.gather(places, i, 1));
      } else {
        add(call.demand(index, Element::I64));
      }
    }
    const int64_t rank = call.tensor(0)->type.rank();
    require(!perm.empty() && axis <= rank, "the indexes do not fit the tensor");
    position = perm.back() - perm.front() + 1 == std::ssize(perm) ? perm.front() : 0;
    for (axis = 0; axis < rank; ++axis) {
      if (std::ranges::count(perm, axis) == 0) perm.push_back(axis);
    }
  }

  // [broadcast shape..., indexed axes]
  Value* coordinates(Builder& build) const {
    Value* all = indexes[0];
    for (Value* index : std::span(indexes).subspan(1)) all = build.add(all, index);
    Values columns;
    for (Value* index : indexes) {
      if (!sameShape(index->type, all->type)) index = build.expand(index, {build.shapeOf(all)});
      columns.push_back(build.unsqueeze(index, {-1}));
    }
    return build.concat(columns, -1);
  }

  // From the indexes' `count` axes first, to the result's order.
  Ints resultOrder(int64_t count, int64_t rank) const {
    Ints order = compose::axisRange(0, rank);
    std::rotate(order.begin(), order.begin() + count, order.begin() + count + position);
    return order;
  }
};

Value* importIndex(AtenCall& call, Builder& build) {
  const Selection selection(call, build);
  Value* x = call.tensor(0);
  if (selection.indexes.size() == 1)
    return build.apply(op::Gather, {x, selection.indexes[0]}, {{attr::axis, selection.perm[0]}});
  Value* coordinates = selection.coordinates(build);
  Value* y = build.apply(op::GatherND, {build.transpose(x, selection.perm), coordinates});
  return build.transpose(y, selection.resultOrder(coordinates->type.rank() - 1, y->type.rank()));
}

Value* importIndexPut(AtenCall& call, Builder& build) {
  Value* x = call.tensor(0);
  Value* values = build.cast(call.tensor(2), x->type.element);
  const bool adds = call.flag(3);
  const Objects& items = itemsOf(call.at(1));
  if (items.size() == 1 && !items[0].is(Kind::None) && !adds && values->type.count() == 1) {
    if (Value* mask = call.tensors.read(items[0]); mask->type.element == Element::Bool) {
      mask = build.unsqueeze(mask, compose::axisRange(mask->type.rank(), x->type.rank()));
      return build.select(mask, compose::toScalar(build, values), x);
    }
  }
  const Selection selection(call, build);
  Value* coordinates = selection.coordinates(build);
  Value* front = build.transpose(x, selection.perm);
  const int64_t count = coordinates->type.rank() - 1;
  Operands sizes;
  for (int64_t axis = 0; axis < count; ++axis) sizes.emplace_back(build.dim(coordinates, axis));
  for (int64_t axis = std::ssize(selection.indexes); axis < x->type.rank(); ++axis)
    sizes.emplace_back(build.dim(front, axis));
  const Ints order = selection.resultOrder(count, std::ssize(sizes));
  Operands shape;
  for (const int64_t axis : order) shape.push_back(sizes[axis]);
  Value* updates = build.transpose(build.expand(values, shape), inverted(order));
  Value* y = build.apply(op::ScatterND, {front, coordinates, updates}, {{attr::reduction, adds ? "add" : "none"}});
  return build.transpose(y, inverted(selection.perm));
}

Value* importEmbedding(AtenCall& call, Builder& build) {
  call.ignoreFrom(2);  // They concern gradients.
  return build.gather(call.tensor(0), call.indexes(1), 0);
}

Value* importIndexSelect(AtenCall& call, Builder& build) {
  return build.gather(call.tensor(0), build.reshape(call.indexes(2), {-1}), call.integer(1));
}

Value* importGather(AtenCall& call, Builder& build) {
  call.keyword("sparse_grad");
  return build.apply(op::GatherElements, {call.tensor(0), call.indexes(2)},
                     {{attr::axis, call.integer(1)}, {attr::nonNegative, true}});
}

// x with whole slices along an axis replaced, or added to: (x, axis, indexes, source or number).
template <bool adds>
Value* importIndexWrite(AtenCall& call, Builder& build) {
  const int64_t axis = call.integer(1);
  Value* x = build.moveAxis(call.tensor(0), axis, 0);
  Value* indexes = build.reshape(call.indexes(2), {-1, 1});
  Value* rows = build.cast(call.tensor(3), x->type.element);
  if (const Object alpha = call.keyword("alpha"); !alpha.is(Kind::None))
    rows = build.mul(rows, build.cast(call.tensors.read(alpha), x->type.element));
  rows = rows->type.rank() > 0 ? build.moveAxis(rows, axis, 0)
                               : build.expand(rows, {build.dim(indexes, 0), build.shapeOf(x, 1, x->type.rank())});
  return build.moveAxis(build.apply(op::ScatterND, {x, indexes, rows}, {{attr::reduction, adds ? "add" : "none"}}), 0,
                        axis);
}

// Each marked element takes the source's next one. The source is padded, so that it is never empty.
Value* importMaskedScatter(AtenCall& call, Builder& build) {
  Value* x = build.expand(call.tensor(0), {build.shapeOf(call.mask(1))});
  Value* marks = build.reshape(build.cast(build.expand(call.mask(1), {build.shapeOf(x)}), Element::I64), {-1});
  Value* counts = build.reshape(build.apply(op::CumSum, {marks}, {{attr::axis, 0}}), {build.shapeOf(x)});
  Value* source = build.concat({build.fill({1}, x->type.element, 0), build.reshape(call.tensor(2), {-1})}, 0);
  return build.select(call.mask(1), build.gather(source, counts, 0), x);
}

// How many of the boundaries, along their last axis, come before each value.
template <size_t values>
Value* importSearch(AtenCall& call, Builder& build) {
  const Values x = promotedOperands(call, {values, 1 - values});
  Value* value = build.unsqueeze(x[0], {-1});
  Value* bounds = x[1]->type.rank() > 1 ? build.unsqueeze(x[1], {-2}) : x[1];
  const std::string_view side = call.keyword("side").text;
  const bool isRight = call.keyword("right").integer != 0 || side == "right";
  Value* isBefore = isRight ? build.lessOrEqual(bounds, value) : build.less(bounds, value);
  const Element element = call.keyword("out_int32").integer != 0 ? Element::I32 : Element::I64;
  return build.reduce(op::ReduceSum, build.cast(isBefore, element), {-1}, false);
}

// (boxes, scores, overlap) -> the boxes that stay, best first.
Value* importSuppression(AtenCall& call, Builder& build) {
  Value* boxes = call.floats(0);
  Value* kept = build.apply(op::NonMaxSuppression,
                            {build.unsqueeze(boxes, {0}), build.unsqueeze(call.floats(1), {0, 1}), build.dim(boxes, 0),
                             call.floats(2), build.scalar(Element::F32, -kFloatInfinity)});
  return build.gather(kept, 2, 1);
}

Value* importNonZero(AtenCall& call, Builder& build) { return build.unary(op::NonZero, call.tensor(0)); }

Value* importMaskedSelect(AtenCall& call, Builder& build) {
  Value* x = build.expand(call.tensor(0), {build.shapeOf(call.mask(1))});
  Value* places = build.unary(op::NonZero, build.expand(call.mask(1), {build.shapeOf(x)}));
  return build.apply(op::GatherND, {x, places}, {{attr::nonNegative, true}});
}

Object importPlaces(AtenCall& call, Builder& build) {
  Value* places = build.unary(op::NonZero, call.tensor(0));
  Objects columns;
  for (int64_t axis = 0; axis < call.tensor(0)->type.rank(); ++axis)
    columns.push_back(call.result(build.gather(places, axis, 1)));
  return call.heap.make(Kind::List, std::move(columns));
}

// Along an axis, x and the indexes broadcast on the others. Without one, both are flat.
Value* importTake(AtenCall& call, Builder& build) {
  Value* x = call.tensor(0);
  Value* indexes = call.indexes(1);
  if (!call.has(2)) {
    if (call.name != "take") indexes = build.reshape(indexes, {-1});
    return build.apply(op::Gather, {build.reshape(x, {-1}), indexes}, {{attr::axis, 0}});
  }
  const int64_t axis = axisOf(x, call.integer(2));
  const auto spread = [&](Value* own, Value* other) {
    return build.expand(own, {build.shapeOf(other, 0, axis), 1, build.shapeOf(other, axis + 1, other->type.rank())});
  };
  return build.apply(op::GatherElements, {spread(x, indexes), spread(indexes, x)}, {{attr::axis, axis}});
}

// (x, part, the view's arguments): a copy of x, whose view of that kind holds the part.
Object importViewScatter(AtenCall& call, Builder& /*build*/) {
  Objects arguments = call.leading(call.size());
  require(arguments.size() >= 2, "the source is missing");
  const Object copy = arguments[0] = call.apply("clone", {arguments[0]});
  arguments.erase(arguments.begin() + 1);
  call.apply("copy_", {call.apply(call.name.substr(0, call.name.rfind('_')), arguments), call.at(1)});
  return copy;
}

}  // namespace

OpRows indexingOps() {
  return {
      {"index _unsafe_index", importIndex},
      {"index_put _unsafe_index_put", importIndexPut},
      {"embedding", importEmbedding},
      {"index_select", importIndexSelect},
      {"gather", importGather},
      {"index_add", importIndexWrite<true>},
      {"index_copy index_fill", importIndexWrite<false>},
      {"masked_scatter", importMaskedScatter},
      {"bucketize", importSearch<0>},
      {"searchsorted", importSearch<1>},
      {"torchvision::nms", importSuppression, "Needs the Module API."},
      {"nonzero argwhere", importNonZero},
      {"masked_select", importMaskedSelect},
      {"nonzero_numpy", importPlaces},
      {"take take_along_dim", importTake},
      {"slice_scatter select_scatter diagonal_scatter", importViewScatter},
  };
}

}  // namespace tomnn::torch
