// Non-maximum suppression into a fixed number of places, each of which takes the best box that is left. No shape then
// depends on a value, and a detector runs in a Session.
#pragma once

#include "ops/builder.hpp"

namespace tomnn::compose {

// The score of a box that is out of the running.
inline constexpr float kDropped = -1e30F;

struct Suppression {
  Value* starts;  // [2, boxes]
  Value* ends;
  Value* scores;  // [classes, boxes], with kDropped for those below the threshold.
  Value* places;  // An i64 scalar.
  // The scores of a class, [1, boxes], once a box of it with these overlaps has been taken.
  std::function<Value*(Value* scores, Value* overlaps)> lowered;
  // 0 is no limit.
  int64_t mostOfOneClass = 0;
};

// Vectors with an entry for each place, and zeros in those that stay empty.
struct Picks {
  Value* boxes;
  Value* classes;
  Value* scores;
  Value* isFilled;
  Value* count;  // A scalar.
};

Picks suppress(Builder& build, const Suppression& task);
// Of one class. `given` are the boxes [n, 4], their scores, and as scalars the number of places, the overlap that drops
// a box, and the score that a box must exceed. With a `sigma` above 0, a smaller overlap costs some of the score.
Picks suppressSoftly(Builder& build, const Values& given, Value* sigma);

}  // namespace tomnn::compose
