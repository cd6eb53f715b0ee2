// The runtime's ops that read a shape, change it, or move elements by a fixed pattern.
#include <algorithm>
#include <array>

#include "mnn/emulate/op_call.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/evaluation.hpp"
#include "support/checked.hpp"

namespace tomnn::check {
namespace {

Values identity(OpCall& call) { return call.inputs(); }

Values bandPart(OpCall& call) {
  if (call.integerOr(1, 0) >= 0 || call.integerOr(2, 0) >= 0) call.refuse("a band that leaves elements out");
  require(call.rank() >= 2, "it needs a matrix, not ", call.dims());
  return {call.input()};
}

// The source is the operand's own tag, whatever the table says.
Values convert(OpCall& call) {
  call.resultLayout = layoutIn(call.parameter("TensorConvertInfo"), "dest");
  const bool toLast = call.resultLayout == Layout::NHWC;
  if (toLast == (call.layout() == Layout::NHWC) || call.rank() == 2) return {call.input()};
  if (call.rank() != 4 && call.rank() != (toLast ? 3 : 1)) call.refuse(cat("NHWC at a rank of ", call.rank()));
  return {call.build.constant(toLast ? channelsLast(call.tensor(0)) : channelsFirst(call.tensor(0)))};
}

Values measure(OpCall& call) {
  call.resultLayout = layoutIn(call.op, "defaultDimentionFormat");
  if (call.type != "Shape")
    return {call.build.scalar(Element::I32, call.type == "Size" ? call.tensor(0)->count() : call.rank())};
  const bool isTurned = call.resultLayout == Layout::NHWC && call.layout() == Layout::NC4HW4;
  Value* shape = call.build.ints(isTurned ? channelsLast(call.tensor(0))->dims() : call.dims());
  const Record* range = call.find("ShapeParam");
  if (range == nullptr) return {shape};
  return {call.build.slice(shape, 0, range->integer("hasStart") != 0 ? range->integer("start") : 0,
                           range->integer("hasEnd") != 0 ? range->integer("end") : kEnd)};
}

Values reshape(OpCall& call) {
  const bool hasShape = call.arity() > 1;
  Ints dims = hasShape ? call.ints(1) : call.parameter("Reshape").ints("dims");
  const bool isTurned = call.layout() == Layout::NC4HW4 && call.parameter("Reshape").member("dimType") == "NHWC";
  if (isTurned && (dims.size() != 4)) call.refuse("NHWC order at another rank than 4");
  if (isTurned && hasShape) std::rotate(dims.begin() + 1, dims.end() - 1, dims.end());
  for (size_t axis = 0; axis < dims.size() && !(hasShape && call.layout(1) == Layout::NHWC); ++axis) {
    if (dims[axis] == 0) dims[axis] = call.dims()[checkedAxis(static_cast<int64_t>(axis), call.rank())];
  }
  Builder& build = call.build;
  if (!isTurned) return {build.reshape(call.input(), {build.ints(dims)})};
  std::rotate(dims.begin() + 1, dims.begin() + 2, dims.end());
  return {build.moveAxis(build.reshape(build.constant(channelsLast(call.tensor(0))), {build.ints(dims)}), 3, 1)};
}

Values flatten(OpCall& call) {
  const Record& table = call.parameter("Flatten");
  if (table.integer("endAxis") != 0) call.refuse("a last axis");
  const AroundAxis around(call.dims(), table.integer("axis"));
  return {call.build.reshape(call.input(), {around.outer, around.extent * around.inner})};
}

Ints squeezedAxes(const OpCall& call) {
  const Record* table = call.find("SqueezeParam");
  if (table != nullptr && table->numbers("squeezeDims")) return table->ints("squeezeDims");
  return call.arity() > 1 ? call.ints(1) : Ints();
}

Values squeeze(OpCall& call) {
  Ints axes = squeezedAxes(call);
  const bool takesAll = axes.empty();
  for (int64_t axis = 0; takesAll && axis < call.rank(); ++axis) {
    if (call.dims()[axis] == 1) axes.push_back(axis);
  }
  return {call.build.squeeze(call.input(), axes)};
}

Values unsqueeze(OpCall& call) { return {call.build.unsqueeze(call.input(), squeezedAxes(call))}; }

Values expandDims(OpCall& call) {
  const int64_t axis = call.arity() > 1 ? call.integerOr(1, 0) : call.parameter("ExpandDims").integer("axis");
  return {call.build.unsqueeze(call.input(), {axis})};
}

Values permute(OpCall& call) {
  const Ints order = call.type == "Permute" ? call.parameter("Permute").ints("dims") : call.ints(1);
  if (order.empty()) call.refuse("no order of axes");
  return call.build.create(op::Transpose, {call.input()}, {{attr::perm, order}});
}

// Empty parts are passed over, whatever their shape.
Values concat(OpCall& call) {
  Values parts = call.inputs();
  const auto isEmpty = [](const Value* part) { return part->type.count() == 0; };
  if (!std::ranges::all_of(parts, isEmpty)) std::erase_if(parts, isEmpty);
  return {call.build.concat(parts, call.parameter("Axis").integer("axis"))};
}

Values pack(OpCall& call) {
  const int64_t axis = call.parameter("PackParam").integer("axis");
  Values parts = call.inputs();
  for (Value*& part : parts) part = call.build.unsqueeze(part, {axis});
  return {call.build.concat(parts, axis)};
}

Values unpack(OpCall& call) {
  const int64_t axis = checkedAxis(call.parameter("Axis").integer("axis"), call.rank());
  const int64_t count = std::min<int64_t>(call.dims()[axis], std::ssize(call.op.ints("outputIndexes")));
  Values parts;
  for (int64_t i = 0; i < count; ++i) parts.push_back(call.build.gather(call.input(), i, axis));
  return parts;
}

Values split(OpCall& call) {
  const Record& table = call.parameter("Slice");
  const int64_t axis = checkedAxis(table.integer("axis"), call.rank());
  const int64_t size = call.dims()[axis];
  const int64_t count = std::ssize(call.op.ints("outputIndexes"));
  const bool cutsAtPoints = table.member("sourceType") == "CAFFE";
  const Ints points = table.ints("slicePoints");
  const bool isEven = points.size() < (cutsAtPoints ? 1 : 2);
  if (call.arity() > 1 || (isEven && size % count != 0) || std::ranges::count(points, -1) > 0)
    call.refuse("parts of implied sizes");
  Values parts;
  for (int64_t i = 0, start = 0; i < count; ++i) {
    const int64_t end = isEven                    ? start + size / count
                        : i >= std::ssize(points) ? size
                                                  : points[i] + (cutsAtPoints ? 0 : start);
    parts.push_back(call.build.slice(call.input(), axis, std::exchange(start, end), end));
  }
  return parts;
}

// The runtime wraps a bound that lies before the start, and gives one element for an empty range with a step.
ConstantPtr cut(const ConstantPtr& x, int64_t axis, int64_t start, int64_t end, int64_t step) {
  const int64_t size = x->dims()[axis];
  start = std::min(start, size);
  if (start < 0) start = size > 0 ? start - floorDiv(start, size) * size : 0;
  end = std::clamp(end, -size - 1, size);
  if (end < 0) end += size;
  if (end > start) return recipe::sliced(x, axis, start, ceilDiv(end - start, step), step);
  if (step == 1) return recipe::sliced(x, axis, 0, 0);
  if (size > 0) return recipe::sliced(x, axis, std::clamp<int64_t>(end, 0, size - 1), 1);
  Ints dims = x->dims();
  dims[axis] = 1;
  return recipe::cast(recipe::filled(dims, 0), x->element());
}

Values stridedSlice(OpCall& call) {
  const Record& table = call.parameter("StridedSliceParam");
  const bool namesAxes = table.integer("fromType") == 1;
  if (table.integer("ellipsisMask") != 0 || table.integer("newAxisMask") != 0 || (!namesAxes && call.arity() > 4))
    call.refuse("an ellipsis, new axes or a value to store");
  const Ints starts = call.ints(1);
  const Ints ends = call.ints(2);
  const Ints axes = namesAxes && call.arity() > 3 ? call.ints(3) : Ints();
  const size_t stepsAt = namesAxes ? 4 : 3;
  const Ints steps = call.arity() > stepsAt ? call.ints(stepsAt) : Ints(starts.size(), 1);
  require(ends.size() == starts.size() && steps.size() == starts.size() && (axes.empty() || axes.size() == ends.size()),
          "the lists of a slice differ in length");
  ConstantPtr x = call.tensor(0);
  Ints dropped;
  for (size_t i = 0; i < starts.size(); ++i) {
    const int64_t axis = checkedAxis(axes.empty() ? static_cast<int64_t>(i) : axes[i], call.rank());
    const int64_t size = call.dims()[axis];
    const auto isSet = [&](const char* mask) { return (table.integer(mask) >> axis & 1) != 0; };
    const auto fromFront = [&](int64_t bound) { return bound < 0 && namesAxes ? bound + size : bound; };
    const int64_t start = isSet("beginMask") ? 0 : fromFront(starts[i]);
    if (isSet("shrinkAxisMask")) {
      x = recipe::sliced(x, axis, checkedAxis(start, x->dims()[axis]), 1);
      dropped.push_back(axis);
      continue;
    }
    if (steps[i] <= 0) call.refuse("a backward step");
    x = cut(x, axis, start, isSet("endMask") ? size : fromFront(ends[i]), steps[i]);
  }
  return {call.build.squeeze(call.build.constant(x), dropped)};
}

Values sliceBySizes(OpCall& call) {
  const Ints starts = call.ints(1);
  const Ints sizes = call.ints(2);
  require(starts.size() == sizes.size(), "the lists of a slice differ in length");
  Value* x = call.input();
  for (int64_t axis = 0; axis < std::ssize(starts); ++axis)
    x = call.build.slice(x, axis, starts[axis], sizes[axis] < 0 ? kEnd : starts[axis] + sizes[axis]);
  return {x};
}

Values padding(OpCall& call) {
  const Record* table = call.find("PadParam");
  const std::string_view mode = table != nullptr ? table->member("mode") : "CONSTANT";
  const Ints pairs = call.ints(1);
  require(std::ssize(pairs) == 2 * call.rank() && std::ranges::none_of(pairs, [](int64_t pad) { return pad < 0; }),
          "MNN's Padding cannot pad ", call.dims(), " by ", pairs);
  Builder& build = call.build;
  Value* pads = build.transpose(build.reshape(build.ints(pairs), {call.rank(), 2}), {1, 0});
  const bool hasValue = call.arity() > 2 && call.tensor(0)->count() > 0;
  return {build.pad(call.input(), {build.reshape(pads, {std::ssize(pairs)})}, hasValue ? Operand(call.input(2)) : 0,
                    mode == "REFLECT"     ? "reflect"
                    : mode == "SYMMETRIC" ? "symmetric"
                    : mode == "EDGE"      ? "edge"
                                          : "constant")};
}

// Flat, whatever its rank.
Value* listIn(OpCall& call, size_t operand) { return call.build.ints(call.ints(operand)); }

Values broadcastTo(OpCall& call) {
  const Record* table = call.find("Axis");
  if (table != nullptr && table->integer("axis") != 0) call.refuse("axes that line up at the front");
  return call.build.create(op::Expand, {call.input(), listIn(call, 1)});
}

Values fill(OpCall& call) {
  return call.build.create(op::Expand, {call.build.reshape(call.input(1), {}), listIn(call, 0)});
}

constexpr auto kMovementKernels = std::to_array<Kernel>({
    {"ConvertTensor", convert},
    {"Reshape", reshape},
    {"Squeeze", squeeze},
    {"Unsqueeze", unsqueeze},
    {"Permute", permute},
    {"Transpose", permute},
    {"Concat", concat},
    {"StridedSlice", stridedSlice},
    {"Identity", identity},
    {"MatrixBandPart", bandPart, Packing::Plain},
    {"Dropout", identity},
    {"Shape", measure},
    {"Size", measure},
    {"Rank", measure},
    {"Flatten", flatten},
    {"ExpandDims", expandDims},
    {"Pack", pack},
    {"Unpack", unpack},
    {"Slice", split},
    {"SliceTf", sliceBySizes},
    {"Padding", padding},
    {"BroadcastTo", broadcastTo},
    {"Fill", fill},
    {"Tile", [](OpCall& call) { return call.build.create(op::Tile, {call.input(), listIn(call, 1)}); }},
});

}  // namespace

std::span<const Kernel> movementKernels() { return kMovementKernels; }

}  // namespace tomnn::check
