// topK(x, k)  ->  the runtime's TopKV2 along the last axis, with equal elements put in order
// The runtime sorts equal elements anyhow. Where the indexes are read, two more sorts on distinct integers settle which
// of them are taken and in what order.
// The GPUs' kernels are right for short rows of floats and a fixed k only. They leave a packed operand to the CPU, and
// one row is the same packed as plain. So for them every other sort is of a single row.

#include "mnn/lower/exact_integers.hpp"
#include "mnn/ops/ops.hpp"
#include "mnn/target/target.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"
#include "support/checked.hpp"

namespace tomnn {
namespace {

// A GPU's kernel misses nothing in a row of this length, nor in a longer one for a k of up to 8.
constexpr int64_t kKernelRow = 1024;
constexpr int64_t kKernelFewest = 8;
// What one image holds on any Vulkan device.
constexpr int64_t kImageRow = 16384;
constexpr int64_t kUnrolledRows = 8;
// A little below 2^31, so that a key still fits after a division that is rounded as a float.
constexpr int64_t kKeys = 0x7FFF0000;

struct Sorted {
  Value* values;
  Value* indexes;
};

Sorted unstableTop(Value* x, Value* k, bool largest, Builder& build) {
  // The runtime's own path for the one largest reads past short rows.
  const bool negates = largest && numberOf(k).value_or(1) == 1;
  Type type = x->type.withElement(x->type.element);
  type.shape = Dims(x->type.dims().begin(), x->type.dims().end() - 1);
  type.shape->push_back(k->type.contents && !k->type.contents->front().mayBeNegative() ? k->type.contents->front()
                                                                                       : Dim::unknown());
  const Node& top =
      build.createTyped(mnn_op::TopKV2, {negates ? build.unary(op::Neg, x) : x, k},
                        {{"sorted", true}, {"largest", largest && !negates}}, {type, type.withElement(Element::I64)});
  return {negates ? build.unary(op::Neg, top.result(0)) : top.result(0), top.result(1)};
}

Value* picked(Value* x, Value* indexes, Builder& build) {
  return build.apply(op::GatherElements, {x, indexes}, {{attr::axis, -1}, {attr::nonNegative, true}});
}

Value* asIntegers(Value* flags, Builder& build) { return build.cast(flags, Element::I64); }

// The indexes of the k best, of which those equal to the last are the first such; ascending among equals.
Value* chosenIndexes(Value* x, Value* k, bool largest, Builder& build) {
  Value* size = build.dim(x, -1);
  Value* last = build.slice(unstableTop(x, build.min(build.max(k, 1), size), largest, build).values, -1, -1, kEnd);
  Value* isNoBetter = build.unary(op::Not, largest ? build.greater(x, last) : build.less(x, last));
  Value* tier = build.binary(op::And, isNoBetter, build.notEqual(x, last));
  tier = build.add(asIntegers(isNoBetter, build), asIntegers(tier, build));
  return unstableTop(build.add(build.mul(tier, size), build.iota(size)), k, false, build).indexes;
}

// Numbers the runs of equal neighbours.
Value* runsOf(Value* sorted, Value* count, Builder& build) {
  Value* previous = build.gather(sorted, build.max(build.sub(build.iota(count), 1), 0), -1);
  return build.apply(op::CumSum, {asIntegers(build.notEqual(sorted, previous), build)}, {{attr::axis, -1}});
}

// The indexes of `count` sorted elements, with those of equal ones ascending. They are below `span`. A key of 32 bits
// may tell indexes apart only coarsely, and then a further sort settles the rest. With open sizes there are
// `openSorts`.
Value* inOrderOfIndex(Sorted order, Value* count, Value* span, int openSorts, Rewriter& build) {
  const bool addsInFloats = targetOf(build.options()).suffers(fault::kIntegersThroughFloats);
  Value* slots = build.max(build.min(span, build.div(kKeys, build.max(count, 1))), 2);
  for (int sorts = 1;; ++sorts) {
    Value* coarseness = build.add(build.div(build.sub(span, 1), slots), 1);
    Value* place = build.div(sorts == 1 ? order.indexes : build.binary(op::FloorMod, order.indexes, span), coarseness);
    Value* start = build.mul(runsOf(order.values, count, build), slots);
    Value* key = addsInFloats ? reducedPair(op::ReduceSum, start, place, build) : build.add(start, place);
    const Sorted byKey = unstableTop(key, count, false, build);
    order = {byKey.values, picked(order.indexes, byKey.indexes, build)};
    if (coarseness->constant() ? numberOf(coarseness) == 1 : sorts == openSorts) return order.indexes;
    span = coarseness;
  }
}

Sorted stableTop(Value* x, Value* k, bool largest, Rewriter& build) {
  const Dim size = x->type.dim(-1);
  const int openSorts = size.isStatic() && size.value() <= kKeys / std::max<int64_t>(size.value(), 1) ? 1 : 2;
  Value* chosen = k->type.contents == Dims{size} ? nullptr : chosenIndexes(x, k, largest, build);
  const Sorted sorted = unstableTop(chosen != nullptr ? picked(x, chosen, build) : x, k, largest, build);
  Value* order = inOrderOfIndex(sorted, k, build.max(k, 1), openSorts, build);
  return {sorted.values, chosen != nullptr ? picked(chosen, order, build) : order};
}

struct Request {
  Value* k;
  bool largest;
  bool needsIndexes;

  Sorted of(Value* x, Rewriter& build) const {
    return needsIndexes ? stableTop(x, k, largest, build) : unstableTop(x, k, largest, build);
  }
};

Sorted rowByRow(Value* matrix, const Request& request, Rewriter& build) {
  const auto sortRow = [&](Value* row) {
    const Sorted top = request.of(build.gather(matrix, build.unsqueeze(row, {0}), 0), build);
    return request.needsIndexes ? Values{top.values, top.indexes} : Values{top.values};
  };
  const Dim rows = matrix->type.dim(0);
  if (!rows.isStatic() || rows.value() > kUnrolledRows) {
    const Values stacked = build.loop(build.dim(matrix, 0), nullptr, {}, [&](Value* row, const Values&) {
      Values results = sortRow(row);
      results.insert(results.begin(), nullptr);
      return results;
    });
    return {stacked.front(), stacked.back()};
  }
  Values values;
  Values indexes;
  for (int64_t row = 0; row < rows.value(); ++row) {
    const Values top = sortRow(build.scalar(Element::I64, row));
    values.push_back(top.front());
    indexes.push_back(top.back());
  }
  Value* allValues = build.concat(values, 0);
  return {allValues, request.needsIndexes ? build.concat(indexes, 0) : allValues};
}

bool suitsGpuKernel(const Type& matrix, const Value* k) {
  const std::optional<int64_t> count = k->constant() ? compose::knownInt(k) : std::nullopt;
  if (!count || !isFloat(matrix.element)) return false;
  if (!matrix.dim(1).isStatic()) return *count <= kKernelFewest;
  return matrix.dim(1).value() <= kKernelRow || *count <= kKernelRow / 2;
}

// The k largest of each row. A long row is cut into pieces, whose largest make a shorter one.
Value* largestByPieces(Value* matrix, int64_t k, Builder& build) {
  Value* count = build.scalar(Element::I64, k);
  const Dim size = matrix->type.dim(1);
  if (!size.isStatic() || size.value() <= (k <= kKernelFewest ? kImageRow : kKernelRow))
    return unstableTop(matrix, count, true, build).values;
  const int64_t pieces = ceilDiv(size.value(), kKernelRow);
  Value* rows = build.dim(matrix, 0);
  Value* filler = build.fill({rows, pieces * kKernelRow - size.value()}, Element::F32, -kFloatInfinity);
  Value* padded = size.value() % kKernelRow == 0 ? matrix : build.concat({matrix, filler}, 1);
  Value* best = unstableTop(build.reshape(padded, {build.mul(rows, pieces), kKernelRow}), count, true, build).values;
  return largestByPieces(build.reshape(best, {rows, pieces * k}), k, build);
}

// Where the k largest of each row lie in the flat matrix, ascending. Of those equal to the last, the first are taken.
Value* chosenPositions(Value* matrix, int64_t k, Builder& build) {
  Value* last = build.slice(largestByPieces(matrix, k, build), 1, k - 1, k);
  Value* isBetter = build.greater(matrix, last);
  Value* isTied = build.unary(op::Not, build.binary(op::Or, isBetter, build.less(matrix, last)));
  Value* room = build.sub(k, build.reduce(op::ReduceSum, asIntegers(isBetter, build), {1}, true));
  Value* ties = build.apply(op::CumSum, {asIntegers(isTied, build)}, {{attr::axis, 1}});
  Value* isChosen = build.binary(op::Or, isBetter, build.binary(op::And, isTied, build.lessOrEqual(ties, room)));
  Value* rows = build.dim(matrix, 0);
  Value* count = build.mul(rows, build.dim(matrix, 1));
  Value* isLeft = build.reshape(asIntegers(build.unary(op::Not, isChosen), build), {1, count});
  Value* keys = build.binary(op::BitOr, build.binary(op::ShiftLeft, isLeft, 30), build.iota(count));
  return build.reshape(unstableTop(keys, build.mul(rows, k), false, build).indexes, {rows, k});
}

// The floats are sorted by the GPU's kernel, and the integers that settle ties as one row.
Sorted allRowsAtOnce(Value* matrix, const Request& request, Rewriter& build) {
  const int64_t k = compose::knownInt(request.k).value_or(0);
  const auto oriented = [&](Value* x) { return request.largest ? x : build.unary(op::Neg, x); };
  if (!request.needsIndexes) return {oriented(largestByPieces(oriented(matrix), k, build)), nullptr};
  // The kernel's unused candidates would outrank minus infinity.
  Value* scores = build.max(oriented(matrix), std::numeric_limits<float>::lowest());
  Value* positions = matrix->type.dim(1) == k ? nullptr : chosenPositions(scores, k, build);
  if (positions != nullptr) scores = build.gather(build.reshapeKeeping(scores, {-1}), positions, 0);
  const Sorted sorted = unstableTop(scores, request.k, true, build);

  Value* rows = build.dim(matrix, 0);
  Value* count = build.mul(rows, k);
  Value* firstRuns = build.unsqueeze(build.mul(build.iota(rows), k), {1});
  Value* runs = build.reshape(build.add(runsOf(sorted.values, request.k, build), firstRuns), {1, count});
  Value* order = inOrderOfIndex({runs, build.reshape(sorted.indexes, {1, count})}, count, request.k, 1, build);
  Value* indexes = build.reshape(order, {rows, k});
  if (positions != nullptr)
    indexes = build.binary(op::FloorMod, picked(positions, indexes, build), build.dim(matrix, 1));
  return {picked(matrix, indexes, build), indexes};
}

Sorted topForGpus(Value* x, const Request& request, Rewriter& build) {
  const int64_t last = x->type.rank() - 1;
  Value* matrix = last == 1 ? x : build.reshape(x, {compose::countOf(build, x, 0, last), build.dim(x, last)});
  const Sorted top = matrix->type.dim(0) == 1                  ? request.of(matrix, build)
                     : suitsGpuKernel(matrix->type, request.k) ? allRowsAtOnce(matrix, request, build)
                                                               : rowByRow(matrix, request, build);
  const auto shaped = [&](Value* rows) {
    return last == 1 && rows->type.rank() == 2 ? rows : build.reshape(rows, {build.shapeOf(x, 0, last), request.k});
  };
  Value* values = shaped(top.values);
  return {values, request.needsIndexes ? shaped(top.indexes) : nullptr};
}

Sorted theBest(Value* x, bool largest, Builder& build) {
  Value* best = build.apply(largest ? op::ArgMax : op::ArgMin, {x}, {{attr::axis, -1}});
  return {build.reduce(largest ? op::ReduceMax : op::ReduceMin, x, {-1}, true), build.unsqueeze(best, {-1})};
}

}  // namespace

bool lowerTopK(Node& node, Rewriter& rewriter) {
  if (!node.is(op::TopK)) return false;
  const int64_t axis = node.get(attr::axis);
  Value* x = rewriter.moveAxis(node.operand(0), axis, -1);
  const Request request{rewriter.reshape(rewriter.cast(node.operand(1), Element::I64), {}), node.get(attr::largest),
                        !node.result(1)->uses().empty()};
  const bool isEmpty = numberOf(request.k) == 0 || x->type.count() == 0;
  const bool mindsGpus = targetOf(rewriter.options()).suffers(fault::kNarrowTopK) && !isEmpty;
  const Sorted top = numberOf(request.k) == 1 ? theBest(x, request.largest, rewriter)
                     : mindsGpus              ? topForGpus(x, request, rewriter)
                                              : request.of(x, rewriter);
  Value* values = rewriter.moveAxis(top.values, -1, axis);
  Value* unread = request.needsIndexes ? nullptr : rewriter.cast(values, node.result(1)->type.element);
  return rewriter.replace(node, {values, unread != nullptr ? unread : rewriter.moveAxis(top.indexes, -1, axis)});
}

}  // namespace tomnn
