// Ops that move elements by a fixed pattern.
#include <algorithm>

#include "import/onnx/table.hpp"
#include "ops/builders/indexing.hpp"
#include "ops/builders/movement.hpp"
#include "ops/builders/shapes.hpp"
#include "support/checked.hpp"

namespace tomnn::onnx {
namespace {

using compose::axisRange;
using compose::knownInts;

Value* importTranspose(OnnxNode& node, Builder& build) {
  if (node.has("perm")) return build.transpose(node.input(0), node.ints("perm"));
  const Ints axes = axisRange(0, node.input(0)->type.rank());
  return build.transpose(node.input(0), {axes.rbegin(), axes.rend()});
}

Value* importConcat(OnnxNode& node, Builder& build) {
  return build.concat(node.inputs(), node.opset() < 4 ? node.integer("axis", 1) : node.integer("axis"));
}

// Exporters write the ends of the 64-bit range for "all the way".
Value* sliceBounds(Builder& build, Value* bounds) {
  std::optional<Ints> known = knownInts(bounds);
  if (!known) return build.list({bounds});
  for (int64_t& bound : *known) bound = std::clamp(bound, -kEnd, kEnd);
  return build.ints(*known);
}

// With steps that are known only at run time, each axis is gathered. The three lists have an entry for every axis.
Value* sliceByGathering(Builder& build, Value* x, Value* starts, Value* ends, Value* steps) {
  Value* shape = build.shapeOf(x);
  Value* isForward = build.cast(build.greater(steps, 0), Element::I64);
  Value* lowest = build.sub(isForward, 1);
  Value* highest = build.add(shape, lowest);
  Value* first = build.clamp(compose::wrapNegative(build, starts, shape), 0, highest);
  Value* last = build.clamp(compose::wrapNegative(build, ends, shape), lowest, highest);
  Value* distance = build.mul(build.sub(last, first), build.unary(op::Sign, steps));
  Value* beyondFirst = build.div(build.sub(distance, 1), build.unary(op::Abs, steps));
  Value* counts = build.select(build.greater(distance, 0), build.add(beyondFirst, 1), 0);
  for (int64_t axis = 0; axis < x->type.rank(); ++axis) {
    Value* offsets = build.mul(build.iota(build.gather(counts, axis, 0)), build.gather(steps, axis, 0));
    x = build.gather(x, build.add(offsets, build.gather(first, axis, 0)), axis);
  }
  return x;
}

Value* importSlice(OnnxNode& node, Builder& build) {
  Value* x = node.input(0);
  Value* starts = sliceBounds(build, node.has("starts") ? build.ints(node.ints("starts")) : node.input(1));
  Value* ends = sliceBounds(build, node.has("ends") ? build.ints(node.ints("ends")) : node.input(2));
  Value* axes = attributeOrInput(node, build, "axes", 3);
  if (axes == nullptr) axes = build.iota(build.dim(starts, 0));
  Value* steps = node.hasInput(4) ? sliceBounds(build, node.input(4)) : nullptr;
  if (const std::optional<Ints> knownAxes = knownInts(axes)) {
    if (const std::optional<Ints> known = steps != nullptr ? knownInts(steps) : Ints(knownAxes->size(), 1)) {
      return build.apply(op::Slice, {x, starts, ends}, {{attr::axes, *knownAxes}, {attr::steps, *known}});
    }
  }
  const int64_t rank = x->type.rank();
  starts = compose::spreadOverAxes(build, starts, axes, rank, 0);
  ends = compose::spreadOverAxes(build, ends, axes, rank, kEnd);
  if (steps != nullptr)
    return sliceByGathering(build, x, starts, ends, compose::spreadOverAxes(build, steps, axes, rank, 1));
  return build.apply(op::Slice, {x, starts, ends}, {{attr::axes, axisRange(0, rank)}, {attr::steps, Ints(rank, 1)}});
}

Values importSplit(OnnxNode& node, Builder& build) {
  Value* x = node.input(0);
  const int64_t axis = node.integer("axis", 0);
  const auto count = static_cast<int64_t>(node.outputCount());
  require(count > 0 && node.integer("num_outputs", count) == count, "num_outputs is not the number of outputs");
  Value* sizes = attributeOrInput(node, build, "split", 1);
  if (sizes != nullptr && sizes->type.count() == 0) sizes = nullptr;
  if (sizes != nullptr) {
    require(sizes->type.count().value_or(count) == count, "there are ", count, " outputs for the sizes ",
            describe(sizes->type));
    sizes = build.list({sizes});
  }
  const std::optional<Ints> known = sizes != nullptr ? knownInts(sizes) : std::nullopt;
  if (known) {
    int64_t total = 0;
    for (const int64_t size : *known) total = checkedAdd(total, size);
    require(std::ranges::min(*known) >= 0 && (!x->type.hasRank() || !conflict(x->type.dim(axis), total)), "the sizes ",
            *known, " do not add up to axis ", axis, " of ", describe(x->type));
  }
  Value* even = sizes != nullptr ? nullptr : build.div(build.add(build.dim(x, axis), count - 1), count);
  Values parts;
  Value* start = build.scalar(Element::I64, 0);
  for (int64_t i = 0; i < count; ++i) {
    Value* end = build.add(start, known ? Operand((*known)[i]) : sizes != nullptr ? build.gather(sizes, i, 0) : even);
    parts.push_back(node.wantsOutput(i) ? build.slice(x, axis, start, end) : nullptr);
    start = end;
  }
  return parts;
}

Value* padsOverAxes(Builder& build, Value* pads, Value* axes, int64_t rank) {
  Value* count = build.dim(axes, 0);
  return build.list({compose::spreadOverAxes(build, build.slice(pads, 0, 0, count), axes, rank, 0),
                     compose::spreadOverAxes(build, build.slice(pads, 0, count, kEnd), axes, rank, 0)});
}

Value* importPad(OnnxNode& node, Builder& build) {
  const std::string mode = node.text("mode", "constant");
  if (mode != "constant" && mode != "reflect" && mode != "edge" && mode != "wrap") node.refuse("mode");
  Value* x = node.input(0);
  Value* pads = node.opset() < 11 ? build.ints(node.ints(node.opset() < 2 ? "paddings" : "pads")) : node.input(1);
  if (node.hasInput(3)) {
    if (node.isConstant(3)) checkedAxes(node.intsInput(3), x->type.rank());
    pads = padsOverAxes(build, pads, node.input(3), x->type.rank());
  }
  const bool hasValue = node.hasInput(2) && node.input(2)->type.count() != 0;
  return build.pad(x, {pads}, hasValue ? Operand(compose::toScalar(build, node.input(2))) : node.real("value", 0),
                   mode);
}

Value* importCenterCropPad(OnnxNode& node, Builder& build) {
  Value* x = node.input(0);
  const int64_t rank = x->type.rank();
  const Ints axes = node.ints("axes", axisRange(0, rank));
  checkedAxes(axes, rank);
  Operands pads(static_cast<size_t>(2 * rank), 0);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = checkedAxis(axes[i], rank);
    Value* growth = build.sub(build.gather(build.list({node.input(1)}), i, 0), build.dim(x, axis));
    pads[axis] = build.div(growth, 2);
    pads[rank + axis] = build.sub(growth, pads[axis]);
  }
  return build.pad(x, pads);
}

Value* importDepthToSpace(OnnxNode& node, Builder& build) {
  const std::string mode = node.text("mode", "DCR");
  if (mode != "DCR" && mode != "CRD") node.refuse("mode");
  return compose::depthToSpace(build, node.input(0), node.integer("blocksize"), mode == "DCR");
}

Value* importSpaceToDepth(OnnxNode& node, Builder& build) {
  const std::string mode = node.text("mode", "DCR");
  if (mode != "DCR" && mode != "CRD") node.refuse("mode");
  return compose::spaceToDepth(build, node.input(0), node.integer("blocksize"), mode == "DCR");
}

Value* importTrilu(OnnxNode& node, Builder& build) {
  const Operand offset = node.hasInput(1) ? Operand(compose::toScalar(build, node.input(1))) : 0;
  return compose::triangle(build, node.input(0), offset, node.flag("upper", true));
}

}  // namespace

OpRows movementOps() {
  return {
      {"Transpose", importTranspose},
      {"Concat", importConcat},
      {"Expand", compose::broadcastTo, Since{8}},
      {"Tile", compose::tile, Since{6}},
      {"Slice", importSlice},
      {"Split", importSplit, Since{2}},
      {"Pad", importPad},
      {"CenterCropPad", importCenterCropPad, Since{18}},
      {"DepthToSpace", importDepthToSpace},
      {"SpaceToDepth", importSpaceToDepth},
      {"Trilu", importTrilu, Since{14}},
  };
}

}  // namespace tomnn::onnx
