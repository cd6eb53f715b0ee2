#include "ops/expansions/parts.hpp"

#include <algorithm>

#include "ops/inference.hpp"

namespace tomnn {

Value* assumeRank(Builder& build, Value* x, int64_t rank) {
  if (!x->type.hasRank()) return build.reshapeKeeping(x, Ints(rank, 0));
  require(x->type.rank() == rank, "an operand of ", describe(x->type), " must have ", rank, " axes");
  return x;
}

Value* realDim(Builder& build, Value* x, int64_t axis) { return build.cast(build.dim(x, axis), Element::F32); }

Value* realIota(Builder& build, Operand count) { return build.cast(build.iota(count), Element::F32); }

Value* entryAt(Builder& build, Value* x, int64_t axis, int64_t index) {
  return build.squeeze(build.slice(x, axis, index, index == -1 ? kEnd : index + 1), {axis});
}

Value* placeAt(Builder& build, Value* x, int64_t axis, int64_t rank) {
  Ints added;
  for (int64_t i = 0; i < rank; ++i) {
    if (i < axis || i >= axis + x->type.rank()) added.push_back(i);
  }
  return added.empty() ? x : build.unsqueeze(x, added);
}

Value* padAxis(Builder& build, Value* x, int64_t axis, Operand before, Operand after, Operand value) {
  const int64_t rank = x->type.rank();
  Operands pads(2 * rank, 0);
  const int64_t at = checkedAxis(axis, rank);
  pads[at] = before;
  pads[rank + at] = after;
  return build.pad(x, pads, value);
}

Value* cubicWeight(Builder& build, Value* distance, float a) {
  Value* d = build.min(distance, 2);
  Value* square = build.mul(d, d);
  Value* inner = build.add(build.mul(build.sub(build.mul(d, a + 2), a + 3), square), 1);
  Value* toEnd = build.sub(d, 2);
  Value* outer = build.mul(build.mul(build.sub(d, 1), a), build.mul(toEnd, toEnd));
  return build.select(build.greater(d, 1), outer, inner);
}

Values scanSteps(Builder& build, Value* sequence, int64_t unrollLimit, bool backwards, Values states,
                 const ScanStep& step) {
  const Dim length = sequence->type.dim(0);
  if (length.isStatic() && length.value() > 0 && length.value() <= unrollLimit) {
    Values outputs(length.value());
    for (int64_t i = 0; i < length.value(); ++i) {
      const int64_t time = backwards ? length.value() - 1 - i : i;
      outputs[time] = build.unsqueeze(step(time, states), {0});
    }
    states.insert(states.begin(), build.concat(outputs, 0));
    return states;
  }
  Value* count = build.dim(sequence, 0);
  Value* last = backwards ? build.sub(count, 1) : nullptr;
  Values results = build.loop(count, nullptr, states, [&](Value* iteration, Values carried) {
    Value* output = step(backwards ? build.sub(last, iteration) : iteration, carried);
    carried.insert(carried.begin(), nullptr);
    carried.push_back(output);
    return carried;
  });
  std::rotate(results.begin(), results.end() - 1, results.end());
  if (backwards) results[0] = build.reverse(results[0], 0);
  return results;
}

Value* entryAtTime(Builder& build, Value* sequence, Operand time) {
  return time.value != nullptr ? build.gather(sequence, time, 0) : entryAt(build, sequence, 0, time.integer);
}

Values repeatSteps(Builder& build, Value* count, int64_t unrollLimit, Values carried, const Builder::LoopBody& step) {
  if (const ConstantPtr known = count->constant(); known && toInts(*known)[0] <= unrollLimit) {
    const int64_t steps = toInts(*known)[0];
    for (int64_t i = 0; i < steps; ++i) carried = step(build.scalar(Element::I64, i), carried);
    return carried;
  }
  return build.loop(count, nullptr, carried, [&](Value* iteration, const Values& current) {
    Values results = step(iteration, current);
    results.insert(results.begin(), nullptr);
    return results;
  });
}

}  // namespace tomnn
