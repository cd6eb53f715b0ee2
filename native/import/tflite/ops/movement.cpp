// Shapes, and ops that rearrange elements.
#include "import/tflite/table.hpp"
#include "ops/builders/channels_last.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/builders/strided_slice.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/inference.hpp"

namespace tomnn::tflite {
namespace {

using compose::entryOf;
using compose::toScalar;

Value* importShape(LiteNode& node, Builder& build) { return build.shapeOf(node.input(0)); }
Value* importRank(LiteNode& node, Builder& build) { return build.dim(build.shapeOf(node.input(0)), 0); }

Value* importReshape(LiteNode& node, Builder& build) {
  if (node.hasInput(1) && node.inputInfo(1).dims.size() == 1) return build.reshape(node.input(0), {node.input(1)});
  Ints shape = node.options("Reshape").ints("new_shape");
  // Old files spell a scalar so.
  if (shape == Ints{0}) shape.clear();
  return build.reshape(node.input(0), {build.ints(shape)});
}

Value* importSqueeze(LiteNode& node, Builder& build) {
  Value* x = node.input(0);
  Ints axes = node.options("Squeeze").ints("squeeze_dims");
  if (!axes.empty()) return build.squeeze(x, axes);
  for (int64_t axis = 0; axis < x->type.rank(); ++axis) {
    if (x->type.dim(axis) == 1) axes.push_back(axis);
  }
  // An open size stays only if the file says that no further axis goes.
  if (!x->type.isStatic() && x->type.rank() - std::ssize(axes) != std::ssize(node.outputInfo().dims))
    fail(Code::NeedsShape, "squeezing every axis of size 1 needs known sizes", "Give them with --inputShape.");
  return build.squeeze(x, axes);
}

Value* importExpandDims(LiteNode& node, Builder& build) {
  return build.unsqueeze(node.input(0), {node.constantInt(1, "the axis")});
}

Value* importTranspose(LiteNode& node, Builder& build) {
  Ints perm = node.constantInts(1, "the order of the axes");
  for (int64_t& axis : perm) axis = checkedAxis(axis, std::ssize(perm));
  return build.transpose(node.input(0), perm);
}

Value* importConcatenation(LiteNode& node, Builder& build) {
  const FlatTable options = node.options("Concatenation");
  return activate(build, build.concat(node.inputs(), options.integer("axis")), options);
}

Value* importPack(LiteNode& node, Builder& build) {
  const int64_t axis = node.options("Pack").integer("axis");
  Values parts = node.inputs();
  for (Value*& part : parts) part = build.unsqueeze(part, {axis});
  return build.concat(parts, axis);
}

Values importUnpack(LiteNode& node, Builder& build) {
  Value* x = node.input(0);
  const int64_t axis = checkedAxis(node.options("Unpack").integer("axis"), x->type.rank());
  const auto count = static_cast<int64_t>(node.outputCount());
  require(!conflict(x->type.dim(axis), count), describe(x->type), " does not have ", count, " entries on axis ", axis);
  Values parts;
  for (int64_t i = 0; i < count; ++i) parts.push_back(entryAt(build, x, axis, i));
  return parts;
}

Values splitBySizes(Builder& build, Value* x, int64_t axis, const Values& sizes) {
  Values parts;
  Value* start = build.scalar(Element::I64, 0);
  for (Value* size : sizes) {
    Value* end = build.add(start, size);
    parts.push_back(build.slice(x, axis, std::exchange(start, end), end));
  }
  return parts;
}

Values importSplit(LiteNode& node, Builder& build) {
  const int64_t axis = node.constantInt(0, "the axis");
  require(node.outputCount() > 0, "there must be at least one part");
  Value* size = build.div(build.dim(node.input(1), axis), node.outputCount());
  return splitBySizes(build, node.input(1), axis, Values(node.outputCount(), size));
}

// One size may be -1, and takes the rest.
Values importSplitV(LiteNode& node, Builder& build) {
  const int64_t axis = node.constantInt(2, "the axis");
  Value* given = build.list({node.input(1)});
  const auto count = static_cast<int64_t>(node.outputCount());
  require(given->type.count() == count, "there must be a size for each of the ", count, " parts");
  Value* rest = build.sub(build.dim(node.input(0), axis), build.reduce(op::ReduceSum, build.max(given, 0), {0}, false));
  Values sizes;
  for (int64_t i = 0; i < count; ++i) {
    Value* size = entryOf(build, given, i);
    const bool isGiven = compose::knownInts(size).value_or(Ints{-1})[0] >= 0;
    sizes.push_back(isGiven ? size : build.select(build.less(size, 0), rest, size));
  }
  return splitBySizes(build, node.input(0), axis, sizes);
}

Value* importSlice(LiteNode& node, Builder& build) {
  return compose::sliceBySize(build, node.input(0), node.input(1), node.input(2));
}

Value* importStridedSlice(LiteNode& node, Builder& build) {
  const FlatTable options = node.options("StridedSlice");
  Value* end = options.flag("offset") ? build.add(node.input(1), node.input(2)) : node.input(2);
  return compose::stridedSlice(
      build, node.input(0), node.input(1), end, node.constantInts(3, "the strides"),
      {options.integer("begin_mask"), options.integer("end_mask"), options.integer("ellipsis_mask"),
       options.integer("new_axis_mask"), options.integer("shrink_axis_mask")});
}

Value* importPad(LiteNode& node, Builder& build) {
  const Operand filler = node.hasInput(2) ? Operand(toScalar(build, node.input(2))) : Operand(0);
  return compose::padByPairs(build, node.input(0), node.input(1), filler);
}

Value* importMirrorPad(LiteNode& node, Builder& build) {
  const bool repeatsEdge = node.options("MirrorPad").flag("symmetric");
  return compose::padByPairs(build, node.input(0), node.input(1), 0, repeatsEdge ? "symmetric" : "reflect");
}

Value* importReverse(LiteNode& node, Builder& build) {
  Value* x = node.input(0);
  for (const int64_t axis : node.constantInts(1, "the axes")) x = build.reverse(x, axis);
  return x;
}

Value* importTile(LiteNode& node, Builder& build) {
  return build.apply(op::Tile, {node.input(0), build.list({node.input(1)})});
}

Value* importBroadcastTo(LiteNode& node, Builder& build) { return build.expand(node.input(0), {node.input(1)}); }
Value* importFill(LiteNode& node, Builder& build) {
  return build.expand(toScalar(build, node.input(1)), {node.input(0)});
}

Value* importZerosLike(LiteNode& node, Builder& build) {
  return build.fill({build.shapeOf(node.input(0))}, node.input(0)->type.element, 0);
}

Value* importBroadcastArgs(LiteNode& node, Builder& build) {
  Value* rank = build.max(build.dim(node.input(0), 0), build.dim(node.input(1), 0));
  const auto lengthened = [&](Value* shape) {
    return build.list({build.fill({build.sub(rank, build.dim(shape, 0))}, Element::I64, 1), shape});
  };
  Value* a = lengthened(node.input(0));
  return build.select(build.equal(a, 1), lengthened(node.input(1)), a);
}

Value* importRange(LiteNode& node, Builder& build) {
  Values bounds;
  for (size_t i = 0; i < 3; ++i) bounds.push_back(toScalar(build, node.input(i)));
  return build.apply(op::Range, bounds);
}

}  // namespace

OpRows movementOps() {
  using enum OpKind;
  constexpr std::string_view kAxis = "With constant axes.";
  return {
      {"BROADCAST_ARGS", importBroadcastArgs},
      {"BROADCAST_TO", importBroadcastTo, Moves},
      {"CONCATENATION", importConcatenation, Moves},
      {"EXPAND_DIMS", importExpandDims, Moves, kAxis},
      {"FILL", importFill, Moves},
      {"MIRROR_PAD", importMirrorPad, Moves},
      {"PACK", importPack, Moves},
      {"PAD", importPad, Moves},
      {"PADV2", importPad, Moves},
      {"RANGE", importRange},
      {"RANK", importRank, Complex},
      {"RESHAPE", importReshape, Moves},
      {"REVERSE_V2", importReverse, Moves, kAxis},
      {"SHAPE", importShape, Complex},
      {"SLICE", importSlice, Moves},
      {"SPLIT", importSplit, Moves, kAxis},
      {"SPLIT_V", importSplitV, Moves, kAxis},
      {"SQUEEZE", importSqueeze, Moves},
      {"STRIDED_SLICE", importStridedSlice, Moves, "With constant strides."},
      {"TILE", importTile, Moves},
      {"TRANSPOSE", importTranspose, Moves, kAxis},
      {"UNPACK", importUnpack, Moves},
      {"ZEROS_LIKE", importZerosLike, Moves},
  };
}

}  // namespace tomnn::tflite
