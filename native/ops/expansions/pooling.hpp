// The attributes of MaxPool and AveragePool, and what those ops mean.
#pragma once

#include "ops/builder.hpp"

namespace tomnn {

namespace attr {
inline constexpr Key<Ints> kernel{"kernel"};
inline constexpr Key<bool> ceil{"ceil"}, countPads{"countPads"};
}  // namespace attr

struct Pooling {
  Ints kernel;
  Window window;
  bool ceil = false;
  bool countPads = false;

  // Fails with Code::InvalidGraph when the attributes do not fit each other.
  static Pooling of(const Attributes& attributes);
  Attributes attributes() const;

  size_t axes() const { return kernel.size(); }
  int64_t span(size_t axis) const { return window.span(axis, kernel[axis]); }
  // The padding at the end of an axis with which rounding down gives the windows that `ceil` asks for.
  int64_t reach(size_t axis) const;
};

// Where the windows lie along one spatial axis of a value. All are i64 scalars.
struct WindowPlacement {
  Value* before;  // The padding.
  Value* after;
  Value* reach;  // At least `after`.
  Value* count;
};

// With `oddFirst`, a `same` window has its odd element of padding at the beginning.
WindowPlacement placeWindows(Builder& build, Value* x, const Pooling& pooling, size_t axis, bool oddFirst = false);
// Replaces a spatial axis with two: the place in the window, and the window. The padding is `filler`.
Value* takeWindows(Builder& build, Value* x, const Pooling& pooling, size_t axis, const WindowPlacement& placement,
                   Operand filler);

Values expandMaxPool(Builder& build, const Values& operands, const Attributes& attributes);
Values expandAveragePool(Builder& build, const Values& operands, const Attributes& attributes);

}  // namespace tomnn
