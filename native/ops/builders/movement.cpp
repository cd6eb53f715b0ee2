#include "ops/builders/movement.hpp"

#include "ops/builders/indexing.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/builders/strided_slice.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/inference.hpp"

namespace tomnn::compose {
namespace {

void requireImageBlocks(const Value* x, int64_t block) {
  require(block > 0 && block <= kEnd && x->type.rank() == 4, "blocks of ", block, " do not fit ", describe(x->type));
}

}  // namespace

Value* broadcastTo(Builder& build, Value* x, Value* shape) { return build.expand(x, {shape}); }
Value* tile(Builder& build, Value* x, Value* repeats) { return build.apply(op::Tile, {x, build.list({repeats})}); }

Value* range(Builder& build, Value* start, Value* limit, Value* step) {
  return build.apply(op::Range, {toScalar(build, start), toScalar(build, limit), toScalar(build, step)});
}

Value* squeezeAll(Builder& build, Value* x) {
  if (!x->type.isStatic()) {
    Value* shape = build.shapeOf(x);
    return build.reshape(x, {build.gather(shape, placesOf(build, build.notEqual(shape, 1)), 0)});
  }
  Ints axes = axisRange(0, x->type.rank());
  std::erase_if(axes, [&](int64_t axis) { return x->type.dim(axis) != Dim(1); });
  return build.squeeze(x, axes);
}

Value* reverse(Builder& build, Value* x, const Ints& axes) {
  for (const int64_t axis : axes) x = build.reverse(x, axis);
  return x;
}

Value* stack(Builder& build, Values parts, int64_t axis) {
  for (Value*& part : parts) part = build.unsqueeze(part, {axis});
  return build.concat(parts, axis);
}

Values unstack(Builder& build, Value* x, int64_t axis, int64_t count) {
  require(!x->type.hasRank() || !conflict(x->type.dim(axis), count), describe(x->type), " does not have ", count,
          " entries on axis ", axis);
  Values parts;
  for (int64_t i = 0; i < count; ++i) parts.push_back(entryAt(build, x, axis, i));
  return parts;
}

Values splitEvenly(Builder& build, Value* x, int64_t axis, int64_t count) {
  require(count > 0, "there must be at least one part");
  Value* size = build.div(build.dim(x, axis), count);
  Values parts;
  for (int64_t i = 0; i < count; ++i) parts.push_back(build.slice(x, axis, build.mul(size, i), build.mul(size, i + 1)));
  return parts;
}

Values splitBySizes(Builder& build, Value* x, int64_t axis, Value* sizes, int64_t count) {
  sizes = build.list({sizes});
  require(sizes->type.count().value_or(count) == count, "there must be a size for each of the ", count, " parts");
  Value* rest = build.sub(build.dim(x, axis), build.reduce(op::ReduceSum, build.max(sizes, 0), {0}, false));
  Value* start = build.scalar(Element::I64, 0);
  Values parts;
  for (int64_t i = 0; i < count; ++i) {
    Value* size = entryOf(build, sizes, i);
    Value* end = build.add(start, knownInt(size) >= 0 ? size : build.select(build.less(size, 0), rest, size));
    parts.push_back(build.slice(x, axis, std::exchange(start, end), end));
  }
  return parts;
}

Value* depthToSpace(Builder& build, Value* x, int64_t block, bool blockFirst) {
  requireImageBlocks(x, block);
  Value* batch = build.dim(x, 0);
  Value* depth = build.div(build.dim(x, 1), block * block);
  Value* area = build.shapeOf(x, 2, 4);
  Value* blocks = blockFirst
                      ? build.transpose(build.reshape(x, {batch, block, block, depth, area}), {0, 3, 4, 1, 5, 2})
                      : build.transpose(build.reshape(x, {batch, depth, block, block, area}), {0, 1, 4, 2, 5, 3});
  return build.reshape(blocks, {batch, depth, build.mul(area, block)});
}

Value* spaceToDepth(Builder& build, Value* x, int64_t block, bool blockFirst) {
  requireImageBlocks(x, block);
  Value* height = build.div(build.dim(x, 2), block);
  Value* width = build.div(build.dim(x, 3), block);
  Value* blocks = build.reshape(x, {build.shapeOf(x, 0, 2), height, block, width, block});
  blocks = build.transpose(blocks, blockFirst ? Ints{0, 3, 5, 1, 2, 4} : Ints{0, 1, 3, 5, 2, 4});
  return build.reshape(blocks, {build.dim(x, 0), build.mul(build.dim(x, 1), block * block), height, width});
}

}  // namespace tomnn::compose
