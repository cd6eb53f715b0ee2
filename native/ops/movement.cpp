// Ops that move elements by a fixed pattern.
#include <algorithm>

#include "ops/builder.hpp"
#include "ops/constants/recipe.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/evaluation.hpp"
#include "ops/inference.hpp"
#include "ops/slice_range.hpp"
#include "support/checked.hpp"
#include "support/limits.hpp"

namespace tomnn::op {
namespace {

// Open entries when the list's length is not known.
Dims entriesOf(const Call& call, size_t operand, int64_t length) {
  requireInteger(call, operand);
  std::optional<Dims> entries = entriesOf(call.type(operand));
  if (!entries) entries = entriesOf(Type{Element::I64, Dims{length}});
  require(entries && std::ssize(*entries) == length, call.node.op->name, " needs a list of ", length, " numbers");
  return entries.value_or(Dims{});
}

Types inferTranspose(const Call& call) {
  const Type& x = call.type(0);
  const Ints& perm = call.get(attr::perm);
  const int64_t rank = x.hasRank() ? x.rank() : std::ssize(perm);
  require(
      std::ssize(checkedAxes(perm, rank)) == rank && std::ranges::none_of(perm, [](int64_t axis) { return axis < 0; }),
      perm, " is not an order of ", rank, " axes");
  if (!x.hasRank()) return {Type{x.element, unknownDims(rank)}};
  Dims dims;
  for (const int64_t axis : perm) dims.push_back(x.dim(axis));
  return {Type{x.element, dims}};
}

Constants evaluateTranspose(const Call& call, const Types& /*results*/) {
  return {recipe::transposed(call.constant(0), call.get(attr::perm))};
}

std::optional<Dims> concatenatedContents(const Call& call, const Type& result) {
  const bool anyKnown = std::ranges::any_of(call.types, [](const Type* part) { return part->contents.has_value(); });
  if (!anyKnown || result.rank() != 1 || result.count().value_or(kTrackedElements + 1) > kTrackedElements)
    return std::nullopt;
  Dims contents;
  for (const Type* part : call.types) {
    for (const Dim& entry : entriesOf(*part).value_or(Dims{})) contents.push_back(entry);
  }
  return contents;
}

Types inferConcat(const Call& call) {
  const auto ranked = std::ranges::find_if(call.types, &Type::hasRank);
  for (size_t i = 1; i < call.arity(); ++i) requireSameElement(call, 0, i);
  if (ranked == call.types.end()) return {Type{call.type(0).element}};
  Dims dims = (*ranked)->dims();
  const auto axis = static_cast<size_t>(checkedAxis(call.get(attr::axis), std::ssize(dims)));
  dims[axis] = 0;
  for (const Type* part : call.types) {
    if (!part->hasRank()) {
      dims[axis] = Dim::unknown();
      continue;
    }
    require(part->dims().size() == dims.size(), "the parts of a concatenation differ in rank");
    for (size_t i = 0; i < dims.size(); ++i)
      dims[i] = i == axis ? dims[i] + part->dims()[i] : unify(dims[i], part->dims()[i]);
  }
  Type type{call.type(0).element, dims};
  type.contents = concatenatedContents(call, type);
  return {type};
}

Constants evaluateConcat(const Call& call, const Types& results) {
  const int64_t axis = checkedAxis(call.get(attr::axis), results[0].rank());
  return {recipe::concatenated({call.constants.begin(), call.constants.end()}, axis)};
}

Dim sliceSize(const Dim& size, const Dim& start, const Dim& end, int64_t step) {
  if (size.isStatic() && start.isStatic() && end.isStatic())
    return SliceRange(size.value(), start.value(), end.value(), step).count;
  if (step == 1 && start == 0 && (end == size || (end.isStatic() && end.value() >= kEnd))) return size;
  if (step == -1 && start == -1 && end.isStatic() && end.value() <= -kEnd) return size;
  return Dim::opaque("slice", {size, start, end, step});
}

Types inferSlice(const Call& call) {
  const Type& x = call.type(0);
  const Ints& axes = call.get(attr::axes);
  const Ints& steps = call.get(attr::steps);
  require(steps.size() == axes.size() && std::ranges::count(steps, 0) == 0,
          "a slice needs a step other than 0 for each axis");
  const Dims starts = entriesOf(call, 1, std::ssize(axes));
  const Dims ends = entriesOf(call, 2, std::ssize(axes));
  if (!x.hasRank()) return {Type{x.element}};
  checkedAxes(axes, x.rank());
  Dims dims = x.dims();
  for (size_t i = 0; i < axes.size(); ++i) {
    Dim& dim = dims[checkedAxis(axes[i], x.rank())];
    dim = sliceSize(dim, starts[i], ends[i], steps[i]);
  }
  Type type{x.element, dims};
  if (x.contents && x.rank() == 1 && axes.size() == 1 && starts[0].isStatic() && ends[0].isStatic()) {
    const SliceRange range(x.dim(0).value(), starts[0].value(), ends[0].value(), steps[0]);
    type.contents.emplace();
    for (int64_t i = 0; i < range.count; ++i) type.contents->push_back((*x.contents)[range.first + i * steps[0]]);
  }
  return {type};
}

Constants evaluateSlice(const Call& call, const Types& results) {
  const Ints starts = toInts(*call.constant(1));
  const Ints ends = toInts(*call.constant(2));
  ConstantPtr x = call.constant(0);
  for (size_t i = 0; i < starts.size(); ++i) {
    const int64_t axis = checkedAxis(call.get(attr::axes)[i], results[0].rank());
    const int64_t step = call.get(attr::steps)[i];
    const SliceRange range(x->dims()[axis], starts[i], ends[i], step);
    x = recipe::sliced(x, axis, range.first, range.count, step);
  }
  return {x};
}

Types inferExpand(const Call& call) {
  requireInteger(call, 1);
  const Type& x = call.type(0);
  std::optional<Dims> target = entriesOf(call.type(1));
  if (target) std::ranges::transform(*target, target->begin(), asSize);
  return {Type{x.element, broadcast(x.shape, target), x.contents}};
}

Constants evaluateExpand(const Call& call, const Types& results) {
  return {recipe::broadcasted(call.constant(0), results[0].staticDims())};
}

Types inferTile(const Call& call) {
  const Type& x = call.type(0);
  if (!x.hasRank()) return {Type{x.element}};
  Dims dims = entriesOf(call, 1, x.rank());
  for (size_t axis = 0; axis < dims.size(); ++axis) dims[axis] = asSize(dims[axis]) * x.dims()[axis];
  return {Type{x.element, dims}};
}

Constants evaluateTile(const Call& call, const Types& results) {
  const ConstantPtr& x = call.constant(0);
  const Ints repeats = toInts(*call.constant(1));
  const Ints own = recipe::rowMajorStrides(x->dims());
  Ints dims;
  Ints strides;
  for (size_t axis = 0; axis < repeats.size(); ++axis) {
    dims.insert(dims.end(), {repeats[axis], x->dims()[axis]});
    strides.insert(strides.end(), {0, own[axis]});
  }
  return {recipe::reshaped(recipe::strided(x, dims, 0, strides), results[0].staticDims())};
}

Types inferPad(const Call& call) {
  requireSameElement(call, 0, 2);
  require(call.type(2).count().value_or(1) == 1, "the value to pad with must be a scalar");
  const Type& x = call.type(0);
  if (!x.hasRank()) return {Type{x.element}};
  const Dims pads = entriesOf(call, 1, 2 * x.rank());
  Dims dims = x.dims();
  for (size_t axis = 0; axis < dims.size(); ++axis)
    dims[axis] = asSize(dims[axis] + (pads[axis] + pads[dims.size() + axis]));
  return {Type{x.element, dims}};
}

// Where position `at` of a padded axis takes its element from; -1 for the padding value.
int64_t padSource(const std::string& mode, int64_t at, int64_t size) {
  if (at >= 0 && at < size) return at;
  if (mode == "constant") return -1;
  require(size > 0, "an empty axis cannot be padded with its own elements");
  if (mode == "edge" || size == 1) return std::clamp<int64_t>(at, 0, size - 1);
  const int64_t period = mode == "wrap" ? size : mode == "reflect" ? 2 * size - 2 : 2 * size;
  const int64_t phase = at - floorDiv(at, period) * period;
  return phase < size ? phase : period - phase - (mode == "symmetric" ? 1 : 0);
}

// Whole runs at a time, where nothing is cropped or mirrored.
ConstantPtr bordered(ConstantPtr x, const Ints& pads, const ConstantPtr& value) {
  const size_t rank = x->dims().size();
  for (size_t axis = 0; axis < rank; ++axis) {
    Constants parts{x};
    for (const size_t side : {axis, rank + axis}) {
      Ints dims = x->dims();
      dims[axis] = pads[side];
      if (pads[side] > 0) parts.insert(side == axis ? parts.begin() : parts.end(), recipe::broadcasted(value, dims));
    }
    if (parts.size() > 1) x = load(recipe::plainConcatenated(parts, static_cast<int64_t>(axis)));
  }
  return x;
}

Constants evaluatePad(const Call& call, const Types& results) {
  const Ints pads = toInts(*call.constant(1));
  const Ints dims = results[0].staticDims();
  if (product(dims) * 8 > limits::kTensorBytes) fail(Code::LimitExceeded, "a padded constant is too large");
  ConstantPtr x = call.constant(0);
  const std::string mode = call.get(attr::mode);
  if (mode == "constant" && x->count() > 0 && !pads.empty() && std::ranges::min(pads) >= 0)
    return {bordered(x, pads, recipe::reshaped(call.constant(2), {}))};
  const Ints strides = recipe::rowMajorStrides(x->dims());
  Ints offsets;
  for (Ints index(dims.size(), 0); std::ssize(offsets) < product(dims); advance(index, dims)) {
    int64_t offset = 0;
    for (size_t axis = 0; axis < dims.size() && offset < x->count(); ++axis) {
      // Cropping comes first, so that nothing is mirrored from what was cut off.
      const int64_t cut = std::max<int64_t>(-pads[axis], 0);
      const int64_t size = x->dims()[axis] - cut + std::min<int64_t>(pads[dims.size() + axis], 0);
      const int64_t at = padSource(mode, index[axis] - pads[axis] - cut, size);
      offset = at < 0 ? x->count() : offset + (at + cut) * strides[axis];
    }
    offsets.push_back(offset);
  }
  x = recipe::concatenated({recipe::reshaped(x, {x->count()}), recipe::reshaped(call.constant(2), {1})}, 0);
  return {pick(x, offsets, 1, dims)};
}

}  // namespace

const OpDef Transpose{"Transpose", 1, 1, inferTranspose, evaluateTranspose, kLazy, takes<attr::perm>};
const OpDef Concat{"Concat", 1, OpDef::kMany, inferConcat, evaluateConcat, kLazy, takes<attr::axis>};
const OpDef Slice{"Slice", 3, 3, inferSlice, evaluateSlice, kLazy, takes<attr::axes, attr::steps>};
const OpDef Expand{"Expand", 2, 2, inferExpand, evaluateExpand, kLazy};
const OpDef Tile{"Tile", 2, 2, inferTile, evaluateTile, kLazy};
const OpDef Pad{"Pad", 3, 3, inferPad, evaluatePad, {}, takes<attr::mode>};

}  // namespace tomnn::op
