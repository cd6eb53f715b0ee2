#include "ops/builders/strided_slice.hpp"

#include <algorithm>

#include "ops/builders/shapes.hpp"
#include "ops/inference.hpp"
#include "support/limits.hpp"

namespace tomnn::compose {
namespace {

// Collects the ranges of one Slice.
class Ranges {
 public:
  void add(int64_t axis, Value* start, Value* end, int64_t step) {
    if (step == 1 && knownInt(start) == 0 && knownInt(end) >= kEnd) return;
    axes_.push_back(axis);
    starts_.emplace_back(start);
    ends_.emplace_back(end);
    steps_.push_back(step);
  }

  Value* applyTo(Builder& build, Value* x) const {
    if (axes_.empty()) return x;
    return build.apply(op::Slice, {x, build.list(starts_), build.list(ends_)},
                       {{attr::axes, axes_}, {attr::steps, steps_}});
  }

 private:
  Ints axes_;
  Ints steps_;
  Operands starts_;
  Operands ends_;
};

void requireEntries(const Value* bounds, int64_t count) {
  require(!isFloat(bounds->type.element) && bounds->type.count().value_or(count) == count, "bounds of ",
          describe(bounds->type), " do not fit a slice of ", count, " axes");
}

}  // namespace

Value* entryOf(Builder& build, Value* vector, int64_t index) {
  const std::optional<Dims>& contents = vector->type.contents;
  if (contents && index < std::ssize(*contents) && (*contents)[index].isStatic())
    return build.scalar(Element::I64, (*contents)[index].value());
  return build.gather(build.list({vector}), index, 0);
}

Value* stridedSlice(Builder& build, Value* x, Value* begin, Value* end, const Ints& strides, const SliceMasks& masks) {
  const int64_t count = std::ssize(strides);
  require(count <= limits::kRank, "a slice has ", count, " entries");
  requireEntries(begin, count);
  requireEntries(end, count);
  const auto has = [](int64_t mask, int64_t entry) { return ((mask >> entry) & 1) != 0; };
  const auto number = [&](int64_t value) { return build.scalar(Element::I64, value); };

  Ranges ranges;
  Ints dropped;
  Ints added;
  // Past an ellipsis these count from the end, so that the rank need not be known.
  int64_t axis = 0;
  int64_t resultAxis = 0;
  bool sawEllipsis = false;
  for (int64_t i = 0; i < count; ++i) {
    if (has(masks.ellipsis, i)) {
      require(!std::exchange(sawEllipsis, true), "a slice has more than one ellipsis");
      axis = resultAxis = 0;
      for (int64_t later = i + 1; later < count; ++later) {
        axis -= has(masks.newAxis, later) ? 0 : 1;
        resultAxis -= has(masks.newAxis, later) || !has(masks.shrink, later) ? 1 : 0;
      }
    } else if (has(masks.newAxis, i)) {
      added.push_back(resultAxis++);
    } else if (has(masks.shrink, i)) {
      Value* index = has(masks.begin, i) ? number(0) : entryOf(build, begin, i);
      if (const std::optional<int64_t> known = knownInt(index)) {
        ranges.add(axis, index, number(*known == -1 ? kEnd : std::min(*known, kEnd) + 1), 1);
      } else {
        x = build.apply(op::Gather, {x, build.list({index})}, {{attr::axis, axis}});
      }
      dropped.push_back(axis++);
    } else {
      const int64_t step = strides[i];
      Value* first = has(masks.begin, i) ? number(step > 0 ? 0 : -1) : entryOf(build, begin, i);
      Value* last = has(masks.end, i) ? number(step > 0 ? kEnd : -kEnd) : entryOf(build, end, i);
      // Going backwards from before the first element takes nothing, where a Slice would take that element.
      if (step < 0 && knownInt(first).value_or(-kEnd) < -1)
        last = build.select(build.less(build.add(build.min(first, 0), build.dim(x, axis)), 0), 0, last);
      ranges.add(axis++, first, last, step);
      ++resultAxis;
    }
  }
  return build.unsqueeze(build.squeeze(ranges.applyTo(build, x), dropped), added);
}

Value* sliceBySize(Builder& build, Value* x, Value* begin, Value* size) {
  const std::optional<int64_t> entries = begin->type.count();
  const int64_t rank = x->type.hasRank() || !entries ? x->type.rank() : *entries;
  require(rank <= limits::kRank, "a slice has ", rank, " entries");
  requireEntries(begin, rank);
  requireEntries(size, rank);
  Ranges ranges;
  for (int64_t axis = 0; axis < rank; ++axis) {
    Value* first = entryOf(build, begin, axis);
    Value* count = entryOf(build, size, axis);
    const std::optional<int64_t> known = knownInt(count);
    const bool isWhole = x->type.hasRank() && size->type.contents && (*size->type.contents)[axis] == x->type.dim(axis);
    if (isWhole) continue;
    Value* last = known == -1 ? build.scalar(Element::I64, kEnd) : build.add(first, count);
    ranges.add(axis, first, known ? last : build.select(build.less(count, 0), kEnd, last), 1);
  }
  return ranges.applyTo(build, x);
}

}  // namespace tomnn::compose
