#include <limits>

#include "kernels/elementwise.hpp"
#include "kernels/lanes.hpp"
#include "kernels/matrix.hpp"

namespace tomnn::kernels {
namespace {

// Longer runs are halved, so that a sum's rounding error grows with the logarithm of the length.
constexpr size_t kLongestRun = 256 * kLanes;

template <class Combine>
float reduceRun(const float* in, size_t count, float neutral, Combine combine) {
  if (count > kLongestRun) {
    const size_t half = count / 2;
    return combine(reduceRun(in, half, neutral, combine), reduceRun(in + half, count - half, neutral, combine));
  }
  FloatLanes lanes(neutral);
  size_t at = 0;
  for (; at + kLanes <= count; at += kLanes) lanes = combine(lanes, load(in + at));
  float result = combineLanes(lanes, combine);
  for (; at < count; ++at) result = combine(result, in[at]);
  return result;
}

}  // namespace

void reduce(Reduction function, const float* in, float* out, size_t outer, size_t extent, size_t inner) {
  const auto run = [&](float neutral, Binary combineRows, auto combine) {
    for (size_t slab = 0; slab < outer; ++slab, in += extent * inner, out += inner) {
      if (inner == 1) {
        *out = reduceRun(in, extent, neutral, combine);
        continue;
      }
      std::fill_n(out, inner, neutral);
      for (size_t row = 0; row < extent; ++row)
        binary(combineRows, {out, false}, {in + row * inner, false}, out, inner);
    }
  };
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  switch (function) {
    case Reduction::Sum: return run(0.0f, Binary::Add, [](auto a, auto b) { return a + b; });
    case Reduction::Product: return run(1.0f, Binary::Mul, [](auto a, auto b) { return a * b; });
    case Reduction::Min: return run(kInfinity, Binary::Min, [](auto a, auto b) { return smaller(a, b); });
    case Reduction::Max: return run(-kInfinity, Binary::Max, [](auto a, auto b) { return larger(a, b); });
  }
}

}  // namespace tomnn::kernels
