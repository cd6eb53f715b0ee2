// Ops that join, pad, repeat or reorder elements.
#include <algorithm>

#include "import/torch/aten/table.hpp"
#include "ops/builders/indexing.hpp"
#include "ops/builders/movement.hpp"
#include "ops/builders/scans.hpp"

namespace tomnn::torch {
namespace {

// What a loop appended: [iterations, ...] with the iterations moved to, or merged into, the axis.
Value* placeRows(Builder& build, Value* rows, int64_t axis, bool stacks) {
  const int64_t rank = rows->type.rank();
  if (stacks) return build.moveAxis(rows, 0, axis);
  axis = checkedAxis(axis, rank - 1);
  if (!rows->type.dim(axis + 1).isStatic())
    fail(Code::NeedsShape, "the tensors that a loop appends may differ in size");
  Value* moved = build.moveAxis(rows, 0, axis);
  return build.reshape(moved, {build.shapeOf(moved, 0, axis), -1, build.shapeOf(moved, axis + 2, rank)});
}

template <bool stacks>
Value* importJoin(AtenCall& call, Builder& build) {
  const Object list = call.at(0);
  if (!list.isSequence()) failKind(list, "a list");
  const int64_t axis = call.integer(1, 0);
  Values parts;
  Objects kinds;
  for (const Object& item : list.cell->items) {
    if (item.is(Kind::Rows) && item.value == nullptr) itemsOf(list);
    Value* part = item.is(Kind::Rows) ? placeRows(build, item.value, axis, stacks) : call.tensors.read(item);
    kinds.push_back(call.result(part));
    if (stacks && !item.is(Kind::Rows)) part = build.unsqueeze(part, {axis});
    // An empty vector joins tensors of any rank.
    if (part->type.shape != Dims{0} || (parts.empty() && &item == &list.cell->items.back())) parts.push_back(part);
  }
  require(!parts.empty(), "there is nothing to join");
  const Element element = promoted(call, kinds);
  for (Value*& part : parts) part = build.cast(part, element);
  return build.concat(parts, axisOf(parts[0], axis));
}

// The amounts go from the last axis backwards, each as its beginning and its end.
Value* padded(AtenCall& call, Builder& build, std::string_view mode, size_t filler) {
  Value* x = call.tensor(0);
  const Operands amounts = call.sizes(1);
  const auto rank = static_cast<size_t>(x->type.rank());
  require(amounts.size() % 2 == 0 && amounts.size() <= 2 * rank, "the padding does not fit ", describe(x->type));
  Operands pads(2 * rank, 0);
  for (size_t i = 0; i < amounts.size(); ++i) pads[rank - 1 - i / 2 + i % 2 * rank] = amounts[i];
  return build.pad(x, pads, call.has(filler) ? Operand(build.cast(call.tensor(filler), x->type.element)) : 0, mode);
}

Value* importPad(AtenCall& call, Builder& build) {
  const std::string_view mode = call.text(2, "constant");
  if (mode == "constant" || mode == "reflect") return padded(call, build, mode, 3);
  require(mode == "replicate" || mode == "circular", "the mode '", mode, "' is not known");
  return padded(call, build, mode == "replicate" ? "edge" : "wrap", 3);
}

Value* importConstantPad(AtenCall& call, Builder& build) { return padded(call, build, "constant", 2); }
Value* importReflectionPad(AtenCall& call, Builder& build) { return padded(call, build, "reflect", 2); }
Value* importReplicationPad(AtenCall& call, Builder& build) { return padded(call, build, "edge", 2); }

Value* importRepeat(AtenCall& call, Builder& build) {
  Value* x = call.tensor(0);
  Operands repeats = call.sizes(1);
  while (std::ssize(repeats) < x->type.rank()) repeats.insert(repeats.begin(), 1);
  x = build.unsqueeze(x, compose::axisRange(0, std::ssize(repeats) - x->type.rank()));
  return build.apply(op::Tile, {x, build.list(repeats)});
}

Value* importRepeatInterleave(AtenCall& call, Builder& build) {
  call.keyword("output_size");
  if (!call.has(1)) return compose::repeatedPositions(build, call.indexes(0));
  Value* x = call.has(2) ? call.tensor(0) : build.reshape(call.tensor(0), {-1});
  const int64_t rank = x->type.rank();
  const int64_t axis = checkedAxis(call.integer(2, 0), rank);
  if (call.tensor(1)->type.count() != 1) {
    Value* counts = build.expand(call.indexes(1), {build.dim(x, axis)});
    return build.gather(x, compose::repeatedPositions(build, counts), axis);
  }
  Operands repeats(static_cast<size_t>(rank + 1), 1);
  repeats[axis + 1] = call.operand(1);
  Value* size = build.mul(build.dim(x, axis), call.operand(1));
  return build.reshape(build.expand(build.unsqueeze(x, {axis + 1}), repeats),
                       {build.shapeOf(x, 0, axis), size, build.shapeOf(x, axis + 1, rank)});
}

Value* importFlip(AtenCall& call, Builder& build) { return compose::reverse(build, call.tensor(0), call.ints(1)); }

Value* importRoll(AtenCall& call, Builder& build) {
  const Operands shifts = call.sizes(1);
  Ints axes = call.ints(2);
  const bool isFlat = axes.empty();
  Value* x = isFlat ? build.reshape(call.tensor(0), {-1}) : call.tensor(0);
  if (isFlat) axes = {0};
  require(shifts.size() == axes.size(), "there is not one shift for each axis");
  for (size_t i = 0; i < axes.size(); ++i) {
    Value* cut = build.binary(op::FloorMod, build.sub(0, shifts[i]), build.dim(x, axes[i]));
    x = build.concat({build.slice(x, axes[i], cut, kEnd), build.slice(x, axes[i], 0, cut)}, axes[i]);
  }
  return sameShape(x->type, call.tensor(0)->type) ? x : build.reshape(x, {build.shapeOf(call.tensor(0))});
}

// (x, order, axis, what to prepend, what to append)
Value* importDiff(AtenCall& call, Builder& build) {
  const int64_t order = call.integer(1, 1);
  const int64_t axis = call.integer(2, -1);
  Values parts{call.optionalTensor(3), call.tensor(0), call.optionalTensor(4)};
  std::erase(parts, nullptr);
  Value* x = order > 0 ? build.concat(parts, axis) : call.tensor(0);
  for (int64_t i = 0; i < order; ++i) {
    call.heap.spend(64);
    Value* later = build.slice(x, axis, 1, kEnd);
    x = build.binary(x->type.element == Element::Bool ? op::Xor : op::Sub, later, build.slice(x, axis, 0, -1));
  }
  return x;
}

template <bool upper>
Value* importTriangle(AtenCall& call, Builder& build) {
  return compose::triangle(build, call.tensor(0), call.operand(1), upper);
}

Value* importPixelShuffle(AtenCall& call, Builder& build) {
  const auto shuffle = call.name == "pixel_shuffle" ? compose::depthToSpace : compose::spaceToDepth;
  Value* x = call.tensor(0);
  const int64_t rank = x->type.rank();
  if (rank <= 4) return shuffle(build, call.batch(2), call.integer(1), false);
  call.tensors.addedBatchAxis = true;  // A search for ranks prefers images.
  Value* y = shuffle(build, build.reshape(x, {-1, build.shapeOf(x, rank - 3, rank)}), call.integer(1), false);
  return build.reshape(y, {build.shapeOf(x, 0, rank - 3), build.shapeOf(y, 1, 4)});
}

Value* importChannelShuffle(AtenCall& call, Builder& build) {
  Value* x = call.tensor(0);
  const int64_t groups = call.integer(1);
  require(groups > 0, "there is no group");
  Value* grouped = build.reshape(x, {build.dim(x, 0), groups, build.div(build.dim(x, 1), groups), -1});
  return build.reshape(build.transpose(grouped, {0, 2, 1, 3}), {build.shapeOf(x)});
}

Object importMeshGrid(AtenCall& call, Builder& build) {
  const Objects vectors = itemsOf(call.at(0));
  Ints axes = compose::axisRange(0, std::ssize(vectors));
  if (call.keyword("indexing").text == "xy" && axes.size() > 1) std::swap(axes[0], axes[1]);
  Operands sizes;
  for (const int64_t axis : axes)
    sizes.emplace_back(build.dim(build.reshape(call.tensors.read(vectors[axis]), {-1}), 0));
  Objects grids;
  for (size_t i = 0; i < vectors.size(); ++i) {
    Operands line(axes.size(), 1);
    line[axes[i]] = -1;
    const auto get = [=, &build](Value* x) { return build.expand(build.reshape(x, line), sizes); };
    grids.push_back(call.tensors.view(vectors[i], {get}, false));
  }
  return call.heap.make(Kind::List, std::move(grids));
}

Object importNamedStack(AtenCall& call, Builder& /*build*/) {
  const char kind = call.name[0];
  Objects parts = itemsOf(call.at(0));
  require(!parts.empty(), "there is nothing to join");
  for (Object& part : parts) {
    part = call.apply(kind == 'v' ? "atleast_2d" : kind == 'd' ? "atleast_3d" : "atleast_1d", {part});
    if (kind == 'c' && call.tensors.read(part)->type.rank() == 1)
      part = call.apply("unsqueeze", {part, Object::ofInt(1)});
  }
  const int64_t axis = kind == 'd' ? 2 : kind == 'v' || call.tensors.read(parts[0])->type.rank() == 1 ? 0 : 1;
  return call.apply("cat", {call.heap.make(Kind::List, parts), Object::ofInt(axis)});
}

Value* importNamedFlip(AtenCall& call, Builder& build) {
  return build.reverse(call.tensor(0), call.name == "fliplr" ? 1 : 0);
}

Value* importQuarterTurns(AtenCall& call, Builder& build) {
  Value* x = call.tensor(0);
  const Ints axes = call.perAxis(2, 2, {0, 1});
  const int64_t turns = call.integer(1, 1) & 3;
  if (turns % 2 == 0) return turns == 0 ? x : compose::reverse(build, x, axes);
  Ints perm = compose::axisRange(0, x->type.rank());
  std::swap(perm[axisOf(x, axes[0])], perm[axisOf(x, axes[1])]);
  return build.transpose(build.reverse(x, axes[turns == 1 ? 1 : 0]), perm);
}

}  // namespace

OpRows movementOps() {
  return {
      {"cat concat concatenate", importJoin<false>},
      {"stack", importJoin<true>},
      {"pad", importPad},
      {"constant_pad_nd", importConstantPad},
      {"reflection_pad1d reflection_pad2d reflection_pad3d", importReflectionPad},
      {"replication_pad1d replication_pad2d replication_pad3d", importReplicationPad},
      {"repeat tile", importRepeat},
      {"repeat_interleave", importRepeatInterleave},
      {"flip", importFlip},
      {"roll", importRoll},
      {"diff", importDiff},
      {"triu", importTriangle<true>},
      {"tril", importTriangle<false>},
      {"pixel_shuffle pixel_unshuffle", importPixelShuffle},
      {"channel_shuffle", importChannelShuffle},
      {"meshgrid", importMeshGrid},
      {"hstack vstack dstack column_stack", importNamedStack},
      {"fliplr flipud", importNamedFlip},
      {"rot90", importQuarterTurns},
  };
}

}  // namespace tomnn::torch
