// Each point of the grid has a few taps on each axis. Every combination of them is one Gather from a table of pixels.
#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/expansions/sampling.hpp"
#include "ops/inference.hpp"

namespace tomnn {
namespace {

constexpr size_t kMostTaps = 256;

// For every point.
struct Tap {
  Value* index;   // i64
  Value* weight;  // Null for 1.
};

Value* times(Builder& build, Value* a, Value* b) {
  if (a && b) return build.mul(a, b);
  return a ? a : b;
}

// Mirrors whole positions at the centres of the outer pixels if the corners are aligned, else at their edges.
Value* reflected(Builder& build, Value* position, Value* size, bool alignCorners) {
  Value* period = alignCorners ? build.max(build.mul(build.sub(size, 1), 2), 1) : build.mul(size, 2);
  Value* phase = build.binary(op::FloorMod, position, period);
  return build.min(phase, build.sub(alignCorners ? period : build.sub(period, 1), phase));
}

std::vector<Tap> tapsOf(Builder& build, Value* coordinate, Value* size, const Attributes& attributes) {
  const std::string mode = attributes.get(attr::mode);
  const std::string padding = attributes.get(attr::padding);
  const bool alignCorners = attributes.get(attr::alignCorners);
  Value* extent = build.cast(size, Element::F32);
  Value* shifted = build.add(coordinate, 1);
  Value* position = alignCorners ? build.mul(build.mul(shifted, 0.5F), build.sub(extent, 1))
                                 : build.mul(build.sub(build.mul(shifted, extent), 1), 0.5F);
  constexpr float kFar = 1 << 30;
  position = build.clamp(position, -kFar, kFar);
  Value* whole = build.unary(mode == "nearest" ? op::Round : op::Floor, position);
  Value* fraction = build.sub(position, whole);
  Value* base = build.cast(whole, Element::I64);

  std::vector<Tap> taps;
  if (mode == "nearest") {
    taps = {{base, nullptr}};
  } else if (mode == "linear") {
    taps = {{base, build.sub(1, fraction)}, {build.add(base, 1), fraction}};
  } else {
    for (const int offset : {-1, 0, 1, 2}) {
      Value* distance = offset > 0 ? build.sub(offset, fraction) : build.sub(fraction, offset);
      taps.push_back({build.add(base, offset), cubicWeight(build, distance, -0.75F)});
    }
  }
  for (Tap& tap : taps) {
    Value* inside = padding == "reflection" ? reflected(build, tap.index, size, alignCorners)
                                            : build.max(build.min(tap.index, build.sub(size, 1)), 0);
    if (padding == "zeros")
      tap.weight = times(build, tap.weight, build.cast(build.equal(inside, tap.index), Element::F32));
    tap.index = inside;
  }
  return taps;
}

Types inferGridSample(const Call& call) {
  requireFloat(call, 0);
  requireFloat(call, 1);
  const std::string mode = call.get(attr::mode);
  const std::string padding = call.get(attr::padding);
  require(mode == "nearest" || mode == "linear" || mode == "cubic", "'", mode, "' is not a way to sample");
  require(padding == "zeros" || padding == "border" || padding == "reflection", "'", padding, "' is not a padding");
  if (!call.type(0).hasRank() || !call.type(1).hasRank()) return {{Element::F32}};
  const Dims& x = call.type(0).dims();
  const Dims& grid = call.type(1).dims();
  require(
      x.size() >= 3 && grid.size() == x.size() && !conflict(grid.back(), std::ssize(x) - 2) && !conflict(x[0], grid[0]),
      "the grid ", describe(call.type(1)), " does not fit ", describe(call.type(0)));
  Dims dims{unify(x[0], grid[0]), x[1]};
  dims.insert(dims.end(), grid.begin() + 1, grid.end() - 1);
  return {{Element::F32, dims}};
}

}  // namespace

Values expandGridSample(Builder& build, const Values& operands, const Attributes& attributes) {
  Value* x = operands[0];
  const int64_t rank = x->type.rank();
  std::vector<Tap> combined{{placeAt(build, build.iota(build.dim(x, 0)), 0, rank - 1), nullptr}};
  for (int64_t axis = 2; axis < rank; ++axis) {
    Value* size = build.dim(x, axis);
    const std::vector<Tap> taps =
        tapsOf(build, entryAt(build, operands[1], rank - 1, rank - 1 - axis), size, attributes);
    if (combined.size() * taps.size() > kMostTaps) {
      fail(Code::LimitExceeded, cat("sampling ", rank - 2, " axes reads more than ", kMostTaps, " pixels for a point"));
    }
    std::vector<Tap> longer;
    for (const Tap& outer : combined) {
      Value* row = build.mul(outer.index, size);
      for (const Tap& tap : taps) longer.push_back({build.add(row, tap.index), times(build, outer.weight, tap.weight)});
    }
    combined = std::move(longer);
  }
  Value* pixels = build.reshape(build.moveAxis(x, 1, rank - 1), {-1, build.dim(x, 1)});
  Value* sum = nullptr;
  for (const Tap& tap : combined) {
    Value* term = build.gather(pixels, tap.index, 0);
    if (tap.weight) term = build.mul(term, build.unsqueeze(tap.weight, {rank - 1}));
    sum = sum ? build.add(sum, term) : term;
  }
  return {build.moveAxis(sum, rank - 1, 1)};
}

constexpr auto kGridSampleKeys = takes<attr::mode, attr::padding, attr::alignCorners>;
const OpDef op::GridSample{"GridSample", 2, 2, inferGridSample, evaluateBy<expandGridSample>, {}, kGridSampleKeys};

}  // namespace tomnn
