#include "ops/builders/rotary.hpp"

#include "ops/inference.hpp"

namespace tomnn::compose {

Value* rotatePairs(Builder& build, Value* x, Value* cos, Value* sin, bool interleaved) {
  const int64_t last = x->type.rank() - 1;
  const Dim size = x->type.dim(-1);
  const Dim rotated = cos->type.dim(-1) * 2;
  require(!size.isStatic() || !rotated.isStatic() || rotated.value() <= size.value(), "the cosines ",
          describe(cos->type), " are too many for ", describe(x->type));
  Value* pairs = build.dim(cos, cos->type.rank() - 1);
  Value* end = build.mul(pairs, 2);

  Value* a = interleaved ? build.slice(x, last, 0, end, 2) : build.slice(x, last, 0, pairs);
  Value* b = interleaved ? build.slice(x, last, 1, end, 2) : build.slice(x, last, pairs, end);
  Values parts = {build.sub(build.mul(a, cos), build.mul(b, sin)), build.add(build.mul(a, sin), build.mul(b, cos))};
  if (interleaved) {
    Value* both =
        build.concat({build.unsqueeze(parts[0], {last + 1}), build.unsqueeze(parts[1], {last + 1})}, last + 1);
    Ints shape(last, 0);
    shape.push_back(rotated.isStatic() ? rotated.value() : -1);
    parts = {build.reshapeKeeping(both, shape)};
  }
  if (rotated != size) parts.push_back(build.slice(x, last, end, kEnd));
  return build.concat(parts, last);
}

}  // namespace tomnn::compose
