// Ops that reshape, join, cut and pad.
#include "ops/builders/movement.hpp"
#include "import/tensorflow/table.hpp"
#include "ops/builders/channels_last.hpp"
#include "ops/builders/strided_slice.hpp"
#include "support/bounds.hpp"
#include "support/limits.hpp"

namespace tomnn::tensorflow {
namespace {

int64_t partCount(TfNode& node, std::string_view attribute) {
  constexpr int64_t kMostParts = 1 << 16;
  const int64_t count = node.integer(attribute);
  if (count < 1) node.refuse(attribute);
  requireAtMost(count, kMostParts, "parts");
  return count;
}

Value* importReshape(TfNode& node, Builder& build) { return build.reshape(node.input(0), {node.input(1)}); }

Value* importExpandDims(TfNode& node, Builder& build) { return build.unsqueeze(node.input(0), {node.intInput(1)}); }

Value* importSqueeze(TfNode& node, Builder& build) {
  const Ints axes = node.ints("squeeze_dims");
  return axes.empty() ? compose::squeezeAll(build, node.input(0)) : build.squeeze(node.input(0), axes);
}

Value* importTranspose(TfNode& node, Builder& build) {
  Ints perm = node.intsInput(1);
  for (int64_t& axis : perm) axis = checkedAxis(axis, std::ssize(perm));
  return build.transpose(node.input(0, std::ssize(perm)), perm);
}

Value* importConcat(TfNode& node, Builder& build) {
  return build.concat(node.inputs(1, node.inputCount()), node.intInput(0));
}

Value* importConcatV2(TfNode& node, Builder& build) {
  const size_t last = node.inputCount() - 1;
  const int64_t axis = node.intInput(last);
  return build.concat(node.inputs(0, last), axis);
}

Value* importPack(TfNode& node, Builder& build) {
  return compose::stack(build, node.inputs(0, node.inputCount()), node.integer("axis", 0));
}

Values importUnpack(TfNode& node, Builder& build) {
  return compose::unstack(build, node.input(0), node.integer("axis", 0), partCount(node, "num"));
}

Values importSplit(TfNode& node, Builder& build) {
  return compose::splitEvenly(build, node.input(1), node.intInput(0), partCount(node, "num_split"));
}

Values importSplitV(TfNode& node, Builder& build) {
  return compose::splitBySizes(build, node.input(0), node.intInput(2), node.input(1), partCount(node, "num_split"));
}

Value* importSlice(TfNode& node, Builder& build) {
  return compose::sliceBySize(build, node.input(0), node.input(1, 1), node.input(2, 1));
}

Value* importStridedSlice(TfNode& node, Builder& build) {
  const compose::SliceMasks masks{node.integer("begin_mask", 0), node.integer("end_mask", 0),
                                  node.integer("ellipsis_mask", 0), node.integer("new_axis_mask", 0),
                                  node.integer("shrink_axis_mask", 0)};
  return compose::stridedSlice(build, node.input(0), node.input(1, 1), node.input(2, 1), node.intsInput(3), masks);
}

Value* importReverse(TfNode& node, Builder& build) { return compose::reverse(build, node.input(0), node.intsInput(1)); }

Value* importRoll(TfNode& node, Builder& build) {
  Value* x = node.input(0);
  const Ints axes = node.intsInput(2);
  for (size_t i = 0; i < axes.size(); ++i) {
    Value* shift = compose::entryOf(build, build.list({node.input(1)}), static_cast<int64_t>(i));
    Value* size = build.dim(x, axes[i]);
    Value* cut = build.sub(size, build.binary(op::FloorMod, shift, build.max(size, 1)));
    x = build.concat({build.slice(x, axes[i], cut, kEnd), build.slice(x, axes[i], 0, cut)}, axes[i]);
  }
  return x;
}

Value* importBroadcastArgs(TfNode& node, Builder& build) {
  Values shapes{node.input(0, 1), node.input(1, 1)};
  const int64_t rank = std::max(shapes[0]->type.staticDims()[0], shapes[1]->type.staticDims()[0]);
  require(rank <= limits::kRank, "a shape has ", rank, " entries");
  for (Value*& shape : shapes) shape = build.list({build.ints(Ints(rank - shape->type.staticDims()[0], 1)), shape});
  return build.cast(build.select(build.equal(shapes[0], 1), shapes[1], shapes[0]), node.input(0)->type.element);
}

Value* importPad(TfNode& node, Builder& build) {
  return compose::padByPairs(build, node.input(0), node.input(1, 2),
                             node.op() == "PadV2" ? Operand(node.input(2, 0)) : 0);
}

Value* importMirrorPad(TfNode& node, Builder& build) {
  const std::string mode = node.text("mode");
  if (mode != "REFLECT" && mode != "SYMMETRIC") node.refuse("mode");
  return compose::padByPairs(build, node.input(0), node.input(1, 2), 0, mode == "REFLECT" ? "reflect" : "symmetric");
}

}  // namespace

OpRows movementOps() {
  constexpr std::string_view kAxis = "With a constant axis.";
  return {
      {"Reshape", importReshape},
      {"ExpandDims", importExpandDims, kAxis},
      {"Squeeze", importSqueeze, "Without axes, an open size leaves the result's rank unknown."},
      {"Transpose ConjugateTranspose", importTranspose, "With a constant permutation."},
      {"Concat", importConcat, kAxis},
      {"ConcatV2", importConcatV2, kAxis},
      {"Pack", importPack},
      {"Unpack", importUnpack},
      {"Split", importSplit, kAxis},
      {"SplitV", importSplitV, kAxis},
      {"Slice", importSlice},
      {"StridedSlice", importStridedSlice, "With constant strides."},
      {"ReverseV2", importReverse, kAxis},
      {"Roll", importRoll, kAxis},
      {"Tile", compose::tile},
      {"BroadcastTo", compose::broadcastTo},
      {"BroadcastArgs", importBroadcastArgs},
      {"Pad PadV2", importPad},
      {"MirrorPad", importMirrorPad},
  };
}

}  // namespace tomnn::tensorflow
