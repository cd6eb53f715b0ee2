// gather(x, i)  ->  gather(x, i mod size), and likewise for scatters
// The runtime takes no negative index. It also measures a ScatterNd's blocks rightly only when the indexes have as many
// leading axes as coordinates, and finds single elements exactly only among 2^24. A Gather has no such limit.
// For the GPUs, single elements are addressed in the flat tensor.

#include "mnn/lower/exact_integers.hpp"
#include "mnn/ops/ops.hpp"
#include "mnn/target/target.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

// On x86 the runtime multiplies indexes by strides as floats.
constexpr int64_t kExactInFloats = 1 << 24;

bool wrapIndexes(Node& node, Rewriter& rewriter) {
  if (node.get(attr::nonNegative)) return false;
  node.attributes.set({attr::nonNegative, true});
  Value* x = node.operand(0);
  Value* indexes = node.operand(1);
  if (isNonNegative(indexes)) return false;
  Value* sizes = node.attributes.has(attr::axis) ? rewriter.dim(x, node.get(attr::axis))
                                                 : rewriter.slice(rewriter.shapeOf(x), 0, 0, rewriter.dim(indexes, -1));
  rewriter.setOperand(node, 1,
                      rewriter.binary(op::FloorMod, rewriter.cast(indexes, Element::I64), rewriter.max(sizes, 1)));
  return true;
}

// The runtime's code for a plain store is -1.
Attributes reductionOf(const Node& node) {
  const std::string reduction = node.get(attr::reduction);
  if (reduction == "none") return {{"opType", -1}};
  return {{"opType", reduction == "add" ? "ADD" : "MUL"}};
}

// Sends each update that a later one overwrites to `spare`.
Value* lastTargets(Value* targets, Value* spare, Value*& updates, Builder& build) {
  const Values sorted = build.topK(targets, build.dim(targets, 0), 0, false);
  updates = build.gather(updates, sorted[1], 0);
  Value* next = build.slice(build.concat({sorted[0], build.ints({-1})}, 0), 0, 1, kEnd);
  return build.select(build.notEqual(sorted[0], next), sorted[0], spare);
}

// The runtime's scatters have no minimum or maximum, but they store in order: so the extreme update is stored last.
Value* scatterExtremes(const Node& node, Rewriter& build, bool largest) {
  Value* x = node.operand(0);
  Value* elements = build.reshapeKeeping(x, {-1});
  Value* positions = build.reshape(build.iota(build.dim(elements, 0)), {build.shapeOf(x)});
  Attributes reading = node.attributes;
  reading.remove(attr::reduction);
  Value* targets =
      build.apply(node.is(op::ScatterND) ? op::GatherND : op::GatherElements, {positions, node.operand(1)}, reading);
  Value* updates = build.reshapeKeeping(node.operand(2), {-1});
  const Values sorted = build.topK(updates, build.dim(updates, 0), 0, !largest);
  targets = build.gather(build.reshapeKeeping(targets, {-1}), sorted[1], 0);
  updates = sorted[0];
  const bool isUnordered = targetOf(build.options()).suffers(fault::kUnorderedScatter);
  if (isUnordered) {
    targets = lastTargets(targets, build.dim(elements, 0), updates, build);
    elements = build.concat({elements, build.fill({1}, x->type.element, 0)}, 0);
  }
  Value* stored = build.scatter(elements, targets, updates, 0);
  if (isUnordered) stored = build.slice(stored, 0, 0, -1);
  return build.binary(largest ? op::Max : op::Min, x, build.reshape(stored, {build.shapeOf(x)}));
}

// The runtime's scatters add and multiply whatever they hold as floats.
Value* scatterAsFloats(const Node& node, Builder& build) {
  build.remark(Severity::Warning, Code::RuntimeLimit, "integers that a scatter accumulates are exact up to 2^24 only");
  const Values operands{build.cast(node.operand(0), Element::F32), node.operand(1),
                        build.cast(node.operand(2), Element::F32)};
  return build.cast(build.apply(*node.op, operands, node.attributes), node.result()->type.element);
}

// A column of x's elements and then zeros. The scatter copies only as many as it needs, and in images it is left to the
// CPU.
Value* longerThanAnImage(Value* x, Builder& build) {
  constexpr int64_t kTallestImage = 1 << 16;
  Value* flat = build.reshapeKeeping(x, {-1, 1});
  Value* missing = build.max(build.sub(kTallestImage + 1, build.dim(flat, 0)), 0);
  return isFilledWith(missing, 0) ? flat : build.concat({flat, build.fill({missing, 1}, x->type.element, 0)}, 0);
}

Value* scatterBlocks(const Node& node, Rewriter& build) {
  Value* x = node.operand(0);
  const int64_t depth = Type{Element::I64, Dims{node.operand(1)->type.dim(-1)}}.staticDims()[0];
  Ints leading(static_cast<size_t>(depth), 1);
  leading[0] = -1;
  Value* indexes = build.reshape(node.operand(1), {build.ints(leading), depth});
  // A Session first sizes an open batch as 1, and so x[1] as empty. It survives a Reshape that fails, but not a scatter
  // with indexes and no updates.
  Value* counts = build.shapeOf(indexes, 0, depth);
  Value* updates = build.reshape(node.operand(2), {counts, build.slice(build.shapeOf(x), 0, depth, kEnd)});
  const std::string reduction = node.get(attr::reduction);
  Value* initial = x;
  if (reduction != "none" && targetOf(build.options()).suffers(fault::kShortScatterBuffer)) {
    initial = longerThanAnImage(x, build);
    // Updates that change nothing make its buffer large enough.
    Value* blocks = build.reduce(op::ReduceProd, build.slice(build.shapeOf(x), 0, 0, depth), {0}, false);
    Value* missing = build.max(build.sub(build.div(build.add(blocks, 1), 2), build.dim(indexes, 0)), 0);
    const auto lengthened = [&](Value* rows, int filler) {
      if (isFilledWith(missing, 0)) return rows;
      const Operands shape{missing, build.slice(build.shapeOf(rows), 0, 1, kEnd)};
      return build.concat({rows, build.fill(shape, rows->type.element, filler)}, 0);
    };
    indexes = lengthened(indexes, 0);
    updates = lengthened(updates, reduction == "mul" ? 1 : 0);
  }
  return build
      .createTyped(mnn_op::ScatterNd, {indexes, updates, build.shapeOf(x), initial}, reductionOf(node),
                   {node.result()->type})
      .result();
}

// Given no index, the runtime's GatherND always answers with the shape [0, x's last size].
Value* gatherBlocks(const Node& node, Builder& build) {
  Value* x = node.operand(0);
  Value* indexes = node.operand(1);
  Value* gathered = build.createTyped(mnn_op::GatherND, node.operands(), {}, {Type{x->type.element}}).result();
  return build.reshape(gathered, {build.slice(build.shapeOf(indexes), 0, 0, -1),
                                  build.slice(build.shapeOf(x), 0, build.dim(indexes, -1), kEnd)});
}

// Where the elements or blocks lie in x, once its first `depth` axes are merged.
Value* flatIndexes(const Node& node, int64_t depth, Rewriter& build) {
  const bool passesFloats = node.operand(0)->type.count() > kExactInFloats &&
                            targetOf(build.options()).suffers(fault::kIntegersThroughFloats);
  Value* indexes = build.cast(node.operand(1), Element::I64);
  const auto coordinates = [&](int64_t axis) {
    if (node.is(op::GatherND)) return depth == 1 ? build.squeeze(indexes, {-1}) : build.gather(indexes, axis, -1);
    if (axis == node.get(attr::axis)) return indexes;
    return build.unsqueeze(build.iota(build.dim(indexes, axis)), compose::axisRange(1, depth - axis));
  };
  Value* flat = coordinates(depth - 1);
  Value* stride = nullptr;
  for (int64_t axis = depth - 1; axis > 0; --axis) {
    Value* size = build.dim(node.operand(0), axis);
    stride = stride == nullptr ? size : build.mul(stride, size);
    Value* skipped = build.mul(coordinates(axis - 1), stride);
    flat = passesFloats ? reducedPair(op::ReduceSum, flat, skipped, build) : build.add(flat, skipped);
  }
  return flat;
}

// Null when the number of axes that the indexes address is not known.
Value* gatherFlat(const Node& node, Rewriter& build) {
  Value* x = node.operand(0);
  const Type& indexes = node.operand(1)->type;
  if (!x->type.hasRank() || !indexes.hasRank() || (node.is(op::GatherND) && !indexes.dim(-1).isStatic()))
    return nullptr;
  const int64_t rank = x->type.rank();
  const int64_t depth = node.is(op::GatherND) ? indexes.dim(-1).value() : rank;
  if (depth == 0) return nullptr;
  Value* flat = flatIndexes(node, depth, build);
  if (depth == rank && depth > 1) x = build.reshapeKeeping(x, {-1});
  if (depth < rank && depth > 1)
    x = build.reshape(x, {compose::countOf(build, x, 0, depth), build.shapeOf(x, depth, rank)});
  return build.gather(x, flat, 0);
}

Value* scatterFlat(const Node& node, Rewriter& build) {
  Value* x = node.operand(0);
  Value* indexes = build.reshapeKeeping(flatIndexes(node, x->type.rank(), build), {-1});
  Value* stored = build.scatterND(build.reshapeKeeping(x, {-1}), build.unsqueeze(indexes, {1}),
                                  build.reshapeKeeping(node.operand(2), {-1}), node.get(attr::reduction));
  return build.reshape(stored, {build.shapeOf(x)});
}

void checkExactness(const Type& x, Builder& build) {
  if (x.count() > kExactInFloats)
    fail(Code::LimitExceeded, "the runtime cannot index single elements of a tensor of more than 2^24 exactly");
  build.remark(Severity::Note, Code::RuntimeLimit,
               "A tensor of open size is indexed by element. The runtime does that exactly up to 2^24 elements.",
               "With --inputShape, the size is checked.");
}

}  // namespace

bool lowerIndexing(Node& node, Rewriter& rewriter) {
  if (!isOneOf(node, {&op::Gather, &op::GatherElements, &op::GatherND, &op::ScatterND, &op::ScatterElements}))
    return false;
  if (node.attributes.has(attr::reduction) && node.get(attr::reduction) != "none") {
    const std::string reduction = node.get(attr::reduction);
    if (reduction == "min" || reduction == "max") {
      return rewriter.replace(node, scatterExtremes(node, rewriter, reduction == "max"));
    }
    if (!isFloat(node.result()->type.element)) return rewriter.replace(node, scatterAsFloats(node, rewriter));
  }
  const bool isWrapped = wrapIndexes(node, rewriter);
  if (isOneOf(node, {&op::GatherElements, &op::ScatterElements}) && node.operand(0)->type.hasRank() &&
      node.operand(1)->type.hasRank() && targetOf(rewriter.options()).suffers(fault::kElementIndexing)) {
    return rewriter.replace(node,
                            node.is(op::GatherElements) ? gatherFlat(node, rewriter) : scatterFlat(node, rewriter));
  }
  if (!node.is(op::Gather) && node.operand(0)->type.count().value_or(kEnd) > kExactInFloats) {
    if (Value* gathered = node.attributes.has(attr::reduction) ? nullptr : gatherFlat(node, rewriter))
      return rewriter.replace(node, gathered);
    checkExactness(node.operand(0)->type, rewriter);
  }
  if (node.is(op::GatherND) && node.operand(1)->type.count().value_or(0) == 0) {
    return rewriter.replace(node, gatherBlocks(node, rewriter));
  }
  if (node.is(op::ScatterND)) return rewriter.replace(node, scatterBlocks(node, rewriter));
  if (!node.is(op::ScatterElements)) return isWrapped;
  Values operands = node.operands();
  if (!operands[2]->type.isStatic()) operands[2] = rewriter.reshape(operands[2], {rewriter.shapeOf(operands[1])});
  operands.push_back(rewriter.scalar(Element::I32, node.get(attr::axis)));
  return rewriter.replace(
      node, rewriter.createTyped(mnn_op::ScatterElements, operands, reductionOf(node), {node.result()->type}).result());
}

}  // namespace tomnn
