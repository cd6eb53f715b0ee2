// Ops whose results share their elements with an operand, so that a write to one shows in the other.
#include <algorithm>

#include "import/torch/aten/table.hpp"
#include "support/checked.hpp"

namespace tomnn::torch {
namespace {

using Getter = std::function<Value*(Value*)>;

bool isContiguous(AtenCall& call) { return call.peek(0).is(Kind::Tensor) && call.peek(0).cell->isContiguous; }

Object reshapedView(AtenCall& call, Builder& build, Getter get) {
  const auto put = [&build](Value* parent, Value* part) { return build.reshape(part, {build.shapeOf(parent)}); };
  return call.tensors.view(call.at(0), {std::move(get), put}, isContiguous(call));
}

// PyTorch copies here if the strides leave it no choice.
Object viewOrCopy(AtenCall& call, Builder& build, Getter get) {
  if (isContiguous(call)) return reshapedView(call, build, std::move(get));
  const Object result = call.tensors.fresh(get(call.tensor(0)), false);
  call.tensors.entangle(result, call.at(0));
  return result;
}

Object importContiguous(AtenCall& call, Builder& /*build*/) {
  const bool isPlain = call.keyword("memory_format").integer == 0;
  if (isPlain && isContiguous(call)) return call.at(0);
  const Object result = call.tensors.fresh(call.tensor(0), isPlain);
  call.tensors.entangle(result, call.at(0));
  return result;
}

template <bool mayCopy, bool takesTensor>
Object importReshape(AtenCall& call, Builder& build) {
  if (!takesTensor && !call.peek(1).isSequence() && call.peek(1).isNumber()) AtenCall::refuse("a view as another type");
  Value* shape = takesTensor ? build.shapeOf(call.tensor(1)) : build.list(call.sizes(1));
  return (mayCopy ? viewOrCopy : reshapedView)(call, build,
                                               [&build, shape](Value* x) { return build.reshape(x, {shape}); });
}

Object importFlatten(AtenCall& call, Builder& build) {
  return viewOrCopy(call, build, [&build, from = call.integer(1, 0), to = call.integer(2, -1)](Value* x) {
    if (to == -1 && from >= 0 && (from == 0 || !x->type.hasRank())) {
      require(from < 32, "there is no axis ", from);
      Ints shape(static_cast<size_t>(from), 0);
      shape.push_back(-1);
      return build.reshapeKeeping(x, shape);
    }
    const int64_t rank = x->type.rank();
    const int64_t first = checkedAxis(from, rank);
    const int64_t end = checkedAxis(to, rank) + 1;
    require(first < end, "the first axis comes after the last");
    if (end == rank) return compose::mergeAxesFrom(build, x, first);
    return build.reshape(
        x, {build.shapeOf(x, 0, first), compose::countOf(build, x, first, end), build.shapeOf(x, end, rank)});
  });
}

Object importUnflatten(AtenCall& call, Builder& build) {
  return reshapedView(call, build, [&build, given = call.integer(1), sizes = build.list(call.sizes(2))](Value* x) {
    const int64_t axis = checkedAxis(given, x->type.rank());
    return build.reshape(x, {build.shapeOf(x, 0, axis), sizes, build.shapeOf(x, axis + 1, x->type.rank())});
  });
}

Object importUnsqueeze(AtenCall& call, Builder& build) {
  return reshapedView(call, build, [&build, axis = call.integer(1)](Value* x) { return build.unsqueeze(x, {axis}); });
}

Object importSqueeze(AtenCall& call, Builder& build) {
  const Type& type = call.tensor(0)->type;
  Ints axes;
  for (const int64_t axis : call.has(1) ? call.ints(1) : compose::axisRange(0, type.rank())) {
    if (type.rank() == 0) break;
    if (!type.dim(axis).isStatic()) fail(Code::NeedsShape, cat("it is not known whether axis ", axis, " has size 1"));
    if (type.dim(axis) == 1) axes.push_back(axis);
  }
  return reshapedView(call, build, [&build, axes](Value* x) { return build.squeeze(x, axes); });
}

Object permuted(AtenCall& call, Builder& build, Ints perm) {
  for (int64_t& axis : perm) axis = checkedAxis(axis, std::ssize(perm));
  const Ints inverse = inverted(perm);
  return call.tensors.view(
      call.at(0),
      {[&build, perm](Value* x) { return build.transpose(x, perm); },
       [&build, inverse](Value* /*parent*/, Value* part) { return build.transpose(part, inverse); }},
      false);
}

Object swapped(AtenCall& call, Builder& build, int64_t a, int64_t b) {
  const int64_t rank = call.tensor(0)->type.rank();
  Ints perm = compose::axisRange(0, rank);
  std::swap(perm[checkedAxis(a, rank)], perm[checkedAxis(b, rank)]);
  return permuted(call, build, perm);
}

Object importPermute(AtenCall& call, Builder& build) { return permuted(call, build, call.ints(1)); }
Object importTranspose(AtenCall& call, Builder& build) {
  return swapped(call, build, call.integer(1), call.integer(2));
}
Object importMatrixTranspose(AtenCall& call, Builder& build) { return swapped(call, build, -2, -1); }

Object importReverseAxes(AtenCall& call, Builder& build) {
  Ints perm = compose::axisRange(0, call.tensor(0)->type.rank());
  std::ranges::reverse(perm);
  return permuted(call, build, perm);
}

Object importMoveDim(AtenCall& call, Builder& build) {
  const int64_t rank = call.tensor(0)->type.rank();
  const Ints from = call.ints(1);
  const Ints to = call.ints(2);
  require(checkedAxes(from, rank).size() == checkedAxes(to, rank).size(), "the lists of axes differ in length");
  Ints perm(static_cast<size_t>(rank), -1);
  for (size_t i = 0; i < from.size(); ++i) perm[checkedAxis(to[i], rank)] = checkedAxis(from[i], rank);
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (std::ranges::count(perm, axis) == 0) *std::ranges::find(perm, -1) = axis;
  }
  return permuted(call, build, perm);
}

bool isNumber(const Operand& operand, int64_t number) { return operand.value == nullptr && operand.integer == number; }

Object sliced(AtenCall& call, Builder& build, int64_t axis, Operand start, Operand end, int64_t step = 1) {
  axis = axisOf(call.tensor(0), axis);
  if (isNumber(start, 0) && isNumber(end, kEnd) && step == 1) return call.at(0);
  Lens lens{[=, &build](Value* x) { return build.slice(x, axis, start, end, step); }};
  if (step == 1)
    lens.put = [=, &build](Value* parent, Value* part) { return replaceRange(build, parent, axis, start, part); };
  return call.tensors.view(call.at(0), std::move(lens), axis == 0 && step == 1 && isContiguous(call));
}

Object importSlice(AtenCall& call, Builder& build) {
  if (call.peek(4).is(Kind::Number)) {
    const auto get = [&build, axis = call.integer(1, 0), start = call.operand(2, 0), end = call.operand(3, kEnd),
                      step = call.tensor(4)](Value* x) {
      Value* part = build.slice(x, axis, start, end);
      return build.gather(part, build.apply(op::Range, {build.scalar(Element::I64, 0), build.dim(part, axis), step}),
                          axis);
    };
    return call.tensors.view(call.at(0), {get}, false);
  }
  require(call.integer(4, 1) > 0, "a slice's step must be positive");
  return sliced(call, build, call.integer(1, 0), call.operand(2, 0), call.operand(3, kEnd), call.integer(4, 1));
}

Object importNarrow(AtenCall& call, Builder& build) {
  const int64_t axis = call.integer(1);
  Value* start =
      compose::wrapNegative(build, build.scalar(Element::I64, call.operand(2)), build.dim(call.tensor(0), axis));
  return sliced(call, build, axis, start, build.add(start, call.operand(3)));
}

Object selected(AtenCall& call, Builder& build, int64_t axis, Operand index) {
  Value* whole = call.tensor(0);
  axis = axisOf(whole, axis);
  if (index.value == nullptr && whole->type.hasRank() && whole->type.dim(axis).isStatic()) {
    const int64_t size = whole->type.dim(axis).value();
    require(index.integer >= -size && index.integer < size, "index ", index.integer, " is outside axis ", axis);
  }
  const auto get = [=, &build](Value* x) {
    if (index.value != nullptr) return build.apply(op::Gather, {x, index.value}, {{attr::axis, axis}});
    if (index.integer >= 0) return build.gather(x, index, axis);
    return build.squeeze(build.slice(x, axis, index, index.integer == -1 ? kEnd : index.integer + 1), {axis});
  };
  const auto put = [=, &build](Value* parent, Value* part) {
    return replaceRange(build, parent, axis, index, build.unsqueeze(part, {axis}));
  };
  return call.tensors.view(call.at(0), {get, put}, axis == 0 && isContiguous(call));
}

Object importSelect(AtenCall& call, Builder& build) { return selected(call, build, call.integer(1), call.operand(2)); }

int64_t knownSize(AtenCall& call, int64_t axis) {
  const Dim size = call.tensor(0)->type.dim(axis);
  if (!size.isStatic()) fail(Code::NeedsShape, cat("the number of pieces depends on the size of axis ", axis));
  return size.value();
}

Object pieces(AtenCall& call, int64_t count, const std::function<Object(int64_t)>& piece) {
  constexpr int64_t kMostPieces = 16384;
  if (count > kMostPieces) fail(Code::LimitExceeded, cat("a tensor is split into more than ", kMostPieces, " pieces"));
  Objects items;
  for (int64_t i = 0; i < count; ++i) items.push_back(piece(i));
  return call.heap.make(Kind::List, std::move(items));
}

Object importUnbind(AtenCall& call, Builder& build) {
  const int64_t axis = call.integer(1, 0);
  return pieces(call, knownSize(call, axis), [&](int64_t i) { return selected(call, build, axis, i); });
}

Object evenPieces(AtenCall& call, Builder& build, int64_t axis, int64_t count, Operand size) {
  return pieces(call, count, [&](int64_t i) {
    return sliced(call, build, axis, build.mul(size, i), i + 1 == count ? Operand(kEnd) : build.mul(size, i + 1));
  });
}

Object importSplit(AtenCall& call, Builder& build) {
  const int64_t axis = call.integer(2, 0);
  if (!call.peek(1).isSequence()) {
    const int64_t size = call.integer(1);
    require(size > 0, "the pieces have no size");
    return evenPieces(call, build, axis, std::max<int64_t>(ceilDiv(knownSize(call, axis), size), 1), size);
  }
  const Operands sizes = call.sizes(1);
  Operand end = 0;
  return pieces(call, std::ssize(sizes), [&](int64_t i) {
    const Operand start = std::exchange(end, build.add(end, sizes[i]));
    return sliced(call, build, axis, start, end);
  });
}

// An open axis is taken to be long enough for all the chunks.
Object importChunk(AtenCall& call, Builder& build) {
  const int64_t axis = call.integer(2, 0);
  int64_t count = call.integer(1);
  require(count > 0, "there is no chunk");
  Value* length = build.dim(call.tensor(0), axis);
  if (const std::optional<Ints> known = compose::knownInts(length); known && known->at(0) > 0) {
    count = ceilDiv(known->at(0), ceilDiv(known->at(0), count));
  }
  return evenPieces(call, build, axis, count, build.div(build.add(length, call.integer(1) - 1), call.integer(1)));
}

Object expanded(AtenCall& call, Builder& build, Value* shape) {
  return call.tensors.view(call.at(0), {[&build, shape](Value* x) { return build.expand(x, {shape}); }}, false);
}

Object importExpand(AtenCall& call, Builder& build) {
  Operands sizes = call.sizes(1);
  for (Operand& size : sizes) {
    const std::optional<Dims> entry = size.value != nullptr ? size.value->type.contents : std::nullopt;
    if (isNumber(size, -1)) size = 1;
    if (size.value != nullptr && (!entry || entry->at(0).mayBeNegative())) size = build.unary(op::Abs, size.value);
  }
  return expanded(call, build, build.list(sizes));
}

Object importExpandAs(AtenCall& call, Builder& build) { return expanded(call, build, build.shapeOf(call.tensor(1))); }

Object importUnfold(AtenCall& call, Builder& build) {
  const int64_t axis = checkedAxis(call.integer(1), call.tensor(0)->type.rank());
  const int64_t step = call.integer(3);
  require(step > 0, "the step must be positive");
  const auto get = [=, &build, size = call.operand(2)](Value* x) {
    Value* count = build.add(build.div(build.sub(build.dim(x, axis), size), step), 1);
    Value* starts = build.unsqueeze(build.mul(build.iota(count), step), {1});
    return build.moveAxis(build.gather(x, build.add(starts, build.iota(size)), axis), axis + 1, -1);
  };
  return call.tensors.view(call.at(0), {get}, false);
}

// At given positions, or into a number of pieces, of which the first may be one longer.
Object importTensorSplit(AtenCall& call, Builder& build) {
  const int64_t axis = call.integer(2, 0);
  const Object given = call.peek(1);
  Operands bounds;
  if (given.isSequence()) {
    bounds = call.sizes(1);
  } else if (given.is(Kind::Tensor) && call.tensor(1)->type.rank() == 1) {
    for (const Object& bound : itemsOf(call.apply("unbind", {given}))) bounds.push_back(call.operandOf(bound));
  } else {
    const std::optional<int64_t> count = compose::knownInt(call.tensor(1));
    if (!count) fail(Code::NeedsConstant, "the number of pieces must be known at conversion time");
    require(*count > 0, "there is no piece");
    Value* size = build.dim(call.tensor(0), axis);
    const auto boundOf = [&](int64_t i) {
      Value* longer = build.min(build.binary(op::Mod, size, *count), i);
      return build.add(build.mul(build.div(size, *count), i), longer);
    };
    return pieces(call, *count, [&](int64_t i) {
      Value* start = boundOf(i);
      return sliced(call, build, axis, start, boundOf(i + 1));
    });
  }
  bounds.insert(bounds.begin(), 0);
  bounds.emplace_back(kEnd);
  return pieces(call, std::ssize(bounds) - 1,
                [&](int64_t i) { return sliced(call, build, axis, bounds[i], bounds[i + 1]); });
}

Object importBroadcastAll(AtenCall& call, Builder& build) {
  const Values all = call.tensorList(0);
  Value* joint = build.scalar(Element::F32, 0);
  for (Value* x : all) joint = build.expand(joint, {build.shapeOf(x)});
  Value* shape = build.shapeOf(joint);
  return pieces(call, std::ssize(all), [&](int64_t i) {
    const Object x = call.at(0).cell->items[i];
    if (sameShape(all[i]->type, joint->type)) return x;
    return call.tensors.view(x, {[&build, shape](Value* part) { return build.expand(part, {shape}); }}, false);
  });
}

Object importAtLeast(AtenCall& call, Builder& build) {
  const int64_t rank = call.tensor(0)->type.rank();
  const int64_t wanted = call.name[8] - '0';
  Ints axes = compose::axisRange(0, wanted - rank);
  if (wanted == 3 && rank > 0 && rank < 3) axes.back() = 2;
  return reshapedView(call, build, [&build, axes](Value* x) { return build.unsqueeze(x, axes); });
}

// These two address the tensor's storage, which is known only if it holds just the tensor, in order.
void requireOwnStorage(AtenCall& call) {
  Cell* root = call.at(0).cell;
  const Dim count = product(call.tensor(0)->type.dims());
  while (root != nullptr && root->parent != nullptr) root = root->parent;
  if (!isContiguous(call) || product(call.tensors.read({.kind = Kind::Tensor, .cell = root})->type.dims()) != count)
    AtenCall::refuse("a tensor that may be a strided view, or a part of another,");
}

// (x, sizes, strides, offset)
Object importAsStrided(AtenCall& call, Builder& build) {
  requireOwnStorage(call);
  const Operands sizes = call.sizes(1);
  const Operands strides = call.sizes(2);
  require(sizes.size() == strides.size(), "there is not one stride for each axis");
  const auto entry = [&](const Operand& x) {
    const Value* number = build.scalar(Element::I64, x);
    return number->type.contents ? number->type.contents->at(0) : Dim::unknown();
  };
  bool keepsOrder = entry(call.operand(3)) == 0;
  Dim count = 1;
  for (size_t axis = sizes.size(); axis-- > 0; count = count * entry(sizes[axis]))
    keepsOrder &= entry(sizes[axis]) == 1 || entry(strides[axis]) == count;
  if (keepsOrder && count == product(call.tensor(0)->type.dims()))
    return reshapedView(call, build, [&build, sizes](Value* x) { return build.reshape(x, sizes); });
  Value* places = build.scalar(Element::I64, call.operand(3));
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    places = build.unsqueeze(places, {-1});
    places = build.add(places, build.mul(build.iota(sizes[axis]), strides[axis]));
  }
  return call.tensors.view(
      call.at(0), {[&build, places](Value* x) { return build.gather(build.reshape(x, {-1}), places, 0); }}, false);
}

Object importResize(AtenCall& call, Builder& build) {
  requireOwnStorage(call);
  Value* shape = build.list(call.sizes(1));
  Value* count = build.reduce(op::ReduceProd, build.list({1, shape}), {0}, false);
  const auto get = [=, &build](Value* x) {
    return build.reshape(build.slice(build.reshape(x, {-1}), 0, 0, count), {shape});
  };
  return call.tensors.view(call.at(0), {get}, true);
}

}  // namespace

Value* replaceRange(Builder& build, Value* x, int64_t axis, Operand start, Value* part) {
  Value* before = isNumber(start, 0) ? nullptr : build.slice(x, axis, 0, start);
  Value* length = build.dim(part, axis);
  Value* after = build.slice(x, axis, before != nullptr ? build.add(build.dim(before, axis), length) : length, kEnd);
  Values parts{before, part, after};
  std::erase_if(parts, [&](Value* piece) {
    return piece == nullptr || (piece != part && piece->type.hasRank() && piece->type.dim(axis) == 0);
  });
  Value* joined = build.concat(parts, axis);
  return sameShape(joined->type, x->type) ? joined : build.reshape(joined, {build.shapeOf(x)});
}

OpRows viewOps() {
  constexpr std::string_view kNeedsSize = "Needs the size of the axis.";
  return {
      {"contiguous", importContiguous},
      {"view _unsafe_view", importReshape<false, false>},
      {"view_as", importReshape<false, true>},
      {"reshape", importReshape<true, false>},
      {"reshape_as", importReshape<true, true>},
      {"flatten ravel", importFlatten},
      {"unflatten", importUnflatten},
      {"unsqueeze", importUnsqueeze},
      {"squeeze", importSqueeze, kNeedsSize},
      {"permute", importPermute},
      {"transpose swapaxes swapdims", importTranspose},
      {"mT", importMatrixTranspose},
      {"t numpy_T", importReverseAxes},
      {"movedim moveaxis", importMoveDim},
      {"slice", importSlice},
      {"narrow", importNarrow},
      {"select", importSelect},
      {"unbind", importUnbind, kNeedsSize},
      {"split split_with_sizes unsafe_split", importSplit, "With one size for all pieces, needs the size of the axis."},
      {"chunk unsafe_chunk", importChunk, "An open axis must be long enough to give every chunk."},
      {"expand broadcast_to", importExpand},
      {"expand_as", importExpandAs},
      {"unfold", importUnfold},
      {"tensor_split", importTensorSplit},
      {"broadcast_tensors", importBroadcastAll},
      {"atleast_1d atleast_2d atleast_3d", importAtLeast},
      {"as_strided", importAsStrided, "Of a contiguous tensor."},
      {"resize", importResize, "Of a contiguous tensor, to no more elements."},
  };
}

}  // namespace tomnn::torch
