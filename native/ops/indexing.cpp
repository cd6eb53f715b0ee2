// Ops that move elements by index, and those that make indexes.
#include <algorithm>
#include <cmath>

#include "ops/constants/recipes.hpp"
#include "ops/evaluation.hpp"
#include "ops/inference.hpp"
#include "ops/ops.hpp"

namespace tomnn::op {
namespace {

int64_t checkedIndex(int64_t index, int64_t size) {
  require(index >= -size && index < size, "index ", index, " is out of range for size ", size);
  return index < 0 ? index + size : index;
}

Types inferGather(const Call& call) {
  requireInteger(call, 1);
  const Type& x = call.type(0);
  const Type& indexes = call.type(1);
  if (!x.hasRank() || !indexes.hasRank()) return {Type{x.element}};
  const int64_t axis = checkedAxis(call.get(attr::axis), x.rank());
  Dims dims = x.dims();
  dims.insert(dims.erase(dims.begin() + axis), indexes.dims().begin(), indexes.dims().end());
  Type type{x.element, dims};
  const std::optional<Ints> known = indexes.contents ? toNumbers(*indexes.contents) : std::nullopt;
  if (x.contents && x.rank() == 1 && known) {
    type.contents.emplace();
    for (const int64_t index : *known) type.contents->push_back((*x.contents)[checkedIndex(index, x.dim(0).value())]);
  }
  return {type};
}

Constants evaluateGather(const Call& call, const Types& results) {
  const ConstantPtr& x = call.constant(0);
  const int64_t axis = checkedAxis(call.get(attr::axis), std::ssize(x->dims()));
  const AroundAxis around(x->dims(), axis);
  const Ints indexes = toInts(*call.constant(1));
  if (x->encoding() != nullptr && !indexes.empty() && indexes.size() <= 64) {
    Constants rows;
    for (const int64_t index : indexes) rows.push_back(recipe::sliced(x, axis, checkedIndex(index, around.extent), 1));
    return {recipe::reshaped(recipe::concatenated(rows, axis), results[0].staticDims())};
  }
  Ints offsets;
  for (int64_t outer = 0; outer < around.outer && around.inner > 0; ++outer) {
    for (const int64_t index : indexes)
      offsets.push_back((outer * around.extent + checkedIndex(index, around.extent)) * around.inner);
  }
  return {pick(x, offsets, around.inner, results[0].staticDims())};
}

void checkElementIndexes(const Call& call) {
  requireInteger(call, 1);
  if (!call.type(0).hasRank() || !call.type(1).hasRank()) return;
  require(call.type(0).rank() == call.type(1).rank(), "the indexes must have the data's rank");
  checkedAxis(call.get(attr::axis), call.type(0).rank());
}

// The offset in operand 0 that each element of operand 1 stands for.
Ints elementOffsets(const Call& call) {
  const Ints& dims = call.constant(0)->dims();
  const Ints strides = recipe::rowMajorStrides(dims);
  const auto axis = static_cast<size_t>(checkedAxis(call.get(attr::axis), std::ssize(dims)));
  Ints offsets = toInts(*call.constant(1));
  Ints position(dims.size(), 0);
  for (int64_t& offset : offsets) {
    const int64_t index = std::exchange(offset, 0);
    for (size_t i = 0; i < dims.size(); ++i)
      offset += checkedIndex(i == axis ? index : position[i], dims[i]) * strides[i];
    advance(position, call.constant(1)->dims());
  }
  return offsets;
}

Types inferGatherElements(const Call& call) {
  checkElementIndexes(call);
  return {call.type(1).withElement(call.type(0).element)};
}

Constants evaluateGatherElements(const Call& call, const Types& results) {
  return {pick(call.constant(0), elementOffsets(call), 1, results[0].staticDims())};
}

Types inferGatherND(const Call& call) {
  requireInteger(call, 1);
  const Type& x = call.type(0);
  const Type& indexes = call.type(1);
  if (!x.hasRank() || !indexes.hasRank() || !indexes.dim(-1).isStatic()) return {Type{x.element}};
  const int64_t depth = indexes.dim(-1).value();
  require(depth >= 1 && depth <= x.rank(), "indexes of ", depth, " coordinates do not fit ", describe(x));
  Dims dims(indexes.dims().begin(), indexes.dims().end() - 1);
  dims.insert(dims.end(), x.dims().begin() + depth, x.dims().end());
  return {Type{x.element, dims}};
}

// The offset in operand 0 of each block that operand 1 addresses, and the blocks' length.
std::pair<Ints, int64_t> blockOffsets(const Call& call) {
  const Ints& dims = call.constant(0)->dims();
  const Ints strides = recipe::rowMajorStrides(dims);
  const auto depth = static_cast<size_t>(call.constant(1)->dims().back());
  const Ints indexes = toInts(*call.constant(1));
  Ints offsets(indexes.size() / depth, 0);
  for (size_t i = 0; i < indexes.size(); ++i)
    offsets[i / depth] += checkedIndex(indexes[i], dims[i % depth]) * strides[i % depth];
  return {offsets, strides[depth - 1]};
}

Constants evaluateGatherND(const Call& call, const Types& results) {
  const auto [offsets, run] = blockOffsets(call);
  return {pick(call.constant(0), offsets, run, results[0].staticDims())};
}

Constants scatter(const Call& call, const Ints& offsets, int64_t run) {
  const std::string reduction = call.get(attr::reduction);
  std::vector<double> values = toDoubles(*call.constant(0));
  const std::vector<double> updates = toDoubles(*call.constant(2));
  require(std::ssize(updates) == std::ssize(offsets) * run, "the updates do not fit the indexes");
  auto update = updates.begin();
  for (const int64_t offset : offsets) {
    for (int64_t i = 0; i < run; ++i, ++update) {
      double& value = values[offset + i];
      value = reduction == "add"   ? value + *update
              : reduction == "mul" ? value * *update
              : reduction == "min" ? std::min(value, *update)
              : reduction == "max" ? std::max(value, *update)
                                   : *update;
    }
  }
  return {fromNumbers(call.type(0).element, call.constant(0)->dims(), values)};
}

Types inferScatterND(const Call& call) {
  requireSameElement(call, 0, 2);
  require(compatible(inferGatherND(call)[0], call.type(2)), "the updates do not fit the indexes");
  return inferLikeOperand(call);
}

Constants evaluateScatterND(const Call& call, const Types& /*results*/) {
  const auto [offsets, run] = blockOffsets(call);
  return scatter(call, offsets, run);
}

Types inferScatterElements(const Call& call) {
  requireSameElement(call, 0, 2);
  require(compatible(inferGatherElements(call)[0], call.type(2)), "the updates do not fit the indexes");
  return inferLikeOperand(call);
}

Constants evaluateScatterElements(const Call& call, const Types& /*results*/) {
  return scatter(call, elementOffsets(call), 1);
}

Types inferNonZero(const Call& call) {
  return {Type{Element::I64, Dims{Dim::unknown(), call.type(0).hasRank() ? Dim(call.type(0).rank()) : Dim::unknown()}}};
}

Constants evaluateNonZero(const Call& call, const Types& /*results*/) {
  const Ints& dims = call.constant(0)->dims();
  Ints found;
  int64_t count = 0;
  Ints position(dims.size(), 0);
  for (const double value : toDoubles(*call.constant(0))) {
    if (value != 0) {
      found.insert(found.end(), position.begin(), position.end());
      ++count;
    }
    advance(position, dims);
  }
  return {intConstant(Element::I64, {count, std::ssize(dims)}, found)};
}

Types inferRange(const Call& call) {
  for (size_t i = 0; i < 3; ++i) {
    requireSameElement(call, 0, i);
    require(call.type(i).count().value_or(1) == 1, "the bounds of a range must be scalars");
  }
  Dim count = Dim::unknown();
  const auto entry = [&](size_t operand) {
    return call.type(operand).contents.value_or(Dims{Dim::unknownSigned()})[0];
  };
  if (std::ranges::none_of(call.constants, [](const ConstantPtr& bound) { return bound == nullptr; })) {
    const auto number = [&](size_t operand) { return toDoubles(*call.constant(operand))[0]; };
    const double steps = std::ceil((number(1) - number(0)) / number(2));
    require(std::abs(steps) < 0x1p53, "a range has no end");
    count = std::max<int64_t>(static_cast<int64_t>(steps), 0);
  } else if (entry(0) == 0 && entry(2) == 1 && !entry(1).mayBeNegative()) {
    count = entry(1);
  } else {
    count = Dim::opaque("range", {entry(0), entry(1), entry(2)});
  }
  return {Type{call.type(0).element, Dims{count}}};
}

Constants evaluateRange(const Call& call, const Types& results) {
  const Tensor room(Element::I64, results[0].staticDims());  // Fails when there would be too many.
  const double start = toDoubles(*call.constant(0))[0];
  const double step = toDoubles(*call.constant(2))[0];
  std::vector<double> values(static_cast<size_t>(room.count()));
  for (size_t i = 0; i < values.size(); ++i) values[i] = start + static_cast<double>(i) * step;
  return {fromNumbers(results[0].element, room.dims(), values)};
}

}  // namespace

constexpr auto kGatherKeys = takes<attr::axis, attr::nonNegative>;
const OpDef Gather{"Gather", 2, 2, inferGather, evaluateGather, {}, kGatherKeys};
const OpDef GatherElements{"GatherElements", 2, 2, inferGatherElements, evaluateGatherElements, {}, kGatherKeys};
const OpDef GatherND{"GatherND", 2, 2, inferGatherND, evaluateGatherND, {}, takes<attr::nonNegative>};
constexpr auto kScatterNDKeys = takes<attr::reduction, attr::nonNegative>;
const OpDef ScatterND{"ScatterND", 3, 3, inferScatterND, evaluateScatterND, {}, kScatterNDKeys};
constexpr auto kScatterKeys = takes<attr::axis, attr::reduction, attr::nonNegative>;
const OpDef ScatterElements{"ScatterElements", 3, 3, inferScatterElements, evaluateScatterElements, {}, kScatterKeys};
const OpDef NonZero{"NonZero", 1, 1, inferNonZero, evaluateNonZero};
const OpDef Range{"Range", 3, 3, inferRange, evaluateRange};

}  // namespace tomnn::op
