// What the ops' evaluations share.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/op.hpp"

namespace tomnn {

// A shape seen as [outer, extent, inner] around one axis.
struct AroundAxis {
  AroundAxis(const Ints& dims, int64_t axis);
  int64_t outer;
  int64_t extent;
  int64_t inner;
};

// Steps a row-major index through `dims`; false once it wraps round.
bool advance(Ints& index, const Ints& dims);

// For each offset, `run` elements of the source from there.
ConstantPtr pick(const ConstantPtr& source, const Ints& offsets, int64_t run, Ints dims);

// Numbers of any element type as doubles, which hold every integer that the runtime can.
std::vector<double> toDoubles(const Constant& constant);
ConstantPtr fromNumbers(Element element, Ints dims, const std::vector<double>& numbers);

// The shape rule of an op whose result is like its first operand.
Types inferLikeOperand(const Call& call);
Types inferLikeFloatOperand(const Call& call);

}  // namespace tomnn
