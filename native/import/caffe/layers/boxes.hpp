// What the detection layers share. A box is x1, y1, x2, y2 along the last axis.
#pragma once

#include "import/caffe/layer.hpp"

namespace tomnn::caffe {

// Stands for the score of a box that is out of the running.
inline constexpr float kNoScore = -3e38F;

Value* firstHalf(Builder& build, Value* boxes);
Value* secondHalf(Builder& build, Value* boxes);
// [height, width, 1, 4]: (x + offset) * stepX and (y + offset) * stepY, twice, for each pixel of the feature map.
Value* cellPositions(Builder& build, Value* features, float offset, Operand stepX, Operand stepY);
// The box whose centre is moved by the first two deltas times the size, and whose size grows by exp of the others.
Value* moveAndScale(Builder& build, Value* boxes, Value* deltas);

// Lists of boxes with the best first.
struct Ranking {
  Value* scores;  // [lists, count]
  Value* boxes;   // [lists, count, 4]
};

// The `limit` best of each list, or all for a negative limit.
Ranking rank(Builder& build, const Ranking& unsorted, int64_t limit);
// bool[lists, count]: the boxes that score above `threshold` and that no better survivor overlaps, at most `limit`.
Value* survivors(Builder& build, const Ranking& ranking, float threshold, float overlap, int64_t limit);
// The rows of a table where the mask, which has as many elements, is set.
Value* rowsWhere(Builder& build, Value* table, Value* mask);

Values importProposal(Layer& layer, Builder& build);
Values importPython(Layer& layer, Builder& build);

}  // namespace tomnn::caffe
