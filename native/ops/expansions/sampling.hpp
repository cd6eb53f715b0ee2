// What GridSample, RoiAlign and RoiMaxPool mean.
#pragma once

#include "ops/builder.hpp"

namespace tomnn {

Values expandGridSample(Builder& build, const Values& operands, const Attributes& attributes);
Values expandRoiAlign(Builder& build, const Values& operands, const Attributes& attributes);
Values expandRoiMaxPool(Builder& build, const Values& operands, const Attributes& attributes);

// The pixels [start, end) that each bin of a RoiMaxPool covers, before they are cut to the image: f32[boxes, bins].
struct BinBounds {
  Value* starts;
  Value* ends;
};

// Axis 0 is the rows, and 1 the columns.
BinBounds binBounds(Builder& build, Value* boxes, const Attributes& attributes, int64_t axis);

}  // namespace tomnn
