// Shapes, and ops that rearrange elements.
#include "ops/builders/movement.hpp"
#include "import/tflite/table.hpp"
#include "ops/builders/channels_last.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/builders/strided_slice.hpp"

namespace tomnn::tflite {
namespace {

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
  return compose::stack(build, node.inputs(), node.options("Pack").integer("axis"));
}

Values importUnpack(LiteNode& node, Builder& build) {
  return compose::unstack(build, node.input(0), node.options("Unpack").integer("axis"), node.outputCount());
}

Values importSplit(LiteNode& node, Builder& build) {
  return compose::splitEvenly(build, node.input(1), node.constantInt(0, "the axis"), node.outputCount());
}

Values importSplitV(LiteNode& node, Builder& build) {
  return compose::splitBySizes(build, node.input(0), node.constantInt(2, "the axis"), node.input(1),
                               node.outputCount());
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
  return compose::reverse(build, node.input(0), node.constantInts(1, "the axes"));
}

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

}  // namespace

OpRows movementOps() {
  using enum OpKind;
  constexpr std::string_view kAxis = "With constant axes.";
  return {
      {"BROADCAST_ARGS", importBroadcastArgs},
      {"BROADCAST_TO", compose::broadcastTo, Moves},
      {"CONCATENATION", importConcatenation, Moves},
      {"EXPAND_DIMS", importExpandDims, Moves, kAxis},
      {"FILL", importFill, Moves},
      {"MIRROR_PAD", importMirrorPad, Moves},
      {"PACK", importPack, Moves},
      {"PAD", importPad, Moves},
      {"PADV2", importPad, Moves},
      {"RANGE", compose::range},
      {"RANK", importRank, Complex},
      {"RESHAPE", importReshape, Moves},
      {"REVERSE_V2", importReverse, Moves, kAxis},
      {"SHAPE", importShape, Complex},
      {"SLICE", compose::sliceBySize, Moves},
      {"SPLIT", importSplit, Moves, kAxis},
      {"SPLIT_V", importSplitV, Moves, kAxis},
      {"SQUEEZE", importSqueeze, Moves},
      {"STRIDED_SLICE", importStridedSlice, Moves, "With constant strides."},
      {"TILE", compose::tile, Moves},
      {"TRANSPOSE", importTranspose, Moves, kAxis},
      {"UNPACK", importUnpack, Moves},
      {"ZEROS_LIKE", importZerosLike, Moves},
  };
}

}  // namespace tomnn::tflite
