// Framework-neutral ops that the runtime has a kernel for, with all of their semantics. Each but NonMaxSuppression is
// defined by an expansion into the ops of ops/ops.hpp, which evaluates it and replaces it where that kernel is wrong.
#pragma once

#include "ops/declaration.hpp"
#include "ops/ops.hpp"

namespace tomnn {

// Those that a Pooling, a Resampling or a Recurrence holds are declared beside it.
namespace attr {
inline constexpr Key<std::string> padding{"padding"};
inline constexpr Key<Ints> size{"size"};
inline constexpr Key<int64_t> samples{"samples"};
inline constexpr Key<bool> alignCorners{"alignCorners"}, aligned{"aligned"}, takesMax{"max"};
}  // namespace attr

namespace op {

// pooling.cpp. Floats, over any number of spatial axes. The attributes are a Window's, and `kernel`. With `ceil` a last
// window may stick out of the padding, unless it would start past the input.
TOMNN_OPS(MaxPool);      // (x){kernel, strides, dilations, pads, same, ceil}
TOMNN_OPS(AveragePool);  // The same, with {countPads}: whether the padding counts towards the divisor.

// resize.cpp. (x, target[, region]), with the attributes of a Resampling. The target has an entry for each of `axes`:
// integer sizes or float scales. The region, for "crop" alone, has their starts and then their ends, from 0 to 1.
TOMNN_OPS(Resize);

// recurrent.cpp. Recurrence in recurrent.hpp describes the operands and attributes.
TOMNN_OPS(Rnn, Gru);  // -> y[time, directions, batch, hidden], last h[directions, batch, hidden]
TOMNN_OPS(Lstm);      // -> y, last h, last c

// grid_sample.cpp. (x[N, C, ...], grid[N, ..., axes]){mode, padding, alignCorners}. A point of the grid goes from -1
// to 1 and lists the last axis first. Modes: "nearest", "linear", "cubic". Paddings: "zeros", "border", "reflection".
TOMNN_OPS(GridSample);

// roi.cpp. (x[N, C, H, W], boxes[R, 4], images[R]){size, scale} -> [R, C, size...]. A box is x1, y1, x2, y2.
TOMNN_OPS(RoiMaxPool);
// The same, with {samples, aligned, takesMax}. With 0 `samples`, a bin has one for each pixel that it spans. As in
// ONNX, the maximum is the largest weighted corner of any sample.
TOMNN_OPS(RoiAlign);

// suppression.cpp. (boxes[batch, n, 4], scores[batch, classes, n], limit, overlap, threshold), the last three scalars,
// -> i64[count, 3]: batch, class and box. A box is two opposite corners; the first of equal scores wins.
TOMNN_OPS(NonMaxSuppression);

}  // namespace op

}  // namespace tomnn
