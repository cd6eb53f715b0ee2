#include "ops/window.hpp"

#include <algorithm>

#include "ops/inference.hpp"
#include "support/bounds.hpp"
#include "support/checked.hpp"

namespace tomnn {
namespace {

constexpr int64_t kLongestStep = int64_t{1} << 20;

}  // namespace

Window Window::plain(int64_t axes) {
  const auto count = static_cast<size_t>(axes);
  return {Ints(count, 1), Ints(count, 1), Ints(2 * count, 0)};
}

Window Window::of(const Attributes& attributes, int64_t axes) {
  Window window = plain(axes);
  const auto take = [&](const Key<Ints>& key, Ints& list, int64_t lowest) {
    if (!attributes.has(key)) return;
    const Ints& given = attributes.get(key);
    require(given.size() == list.size() && std::ranges::all_of(given, [&](int64_t entry) { return entry >= lowest; }),
            "the ", key.name, " ", given, " do not fit ", axes, " spatial axes");
    for (const int64_t entry : given) requireAtMost(entry, kLongestStep, cat("elements in one of its ", key.name));
    list = given;
  };
  take(attr::strides, window.strides, 1);
  take(attr::dilations, window.dilations, 1);
  take(attr::pads, window.pads, 0);
  window.same = attributes.get(attr::same);
  return window;
}

Attributes Window::attributes() const {
  const auto isPlain = [](const Ints& list) { return std::ranges::count(list, 1) == std::ssize(list); };
  Attributes attributes;
  if (!isPlain(strides)) attributes.set({attr::strides, strides});
  if (!isPlain(dilations)) attributes.set({attr::dilations, dilations});
  if (same) {
    attributes.set({attr::same, true});
  } else if (hasPads()) {
    attributes.set({attr::pads, pads});
  }
  return attributes;
}

bool Window::hasPads() const { return std::ranges::count(pads, 0) != std::ssize(pads); }

bool Window::isPaddedUnevenly() const {
  const auto ends = pads.begin() + std::ssize(strides);
  return !std::equal(pads.begin(), ends, ends);
}

int64_t Window::span(size_t axis, int64_t kernel) const {
  return checkedAdd(checkedMul(kernel - 1, dilations[axis]), 1);
}

Dim Window::resultSize(size_t axis, const Dim& size, int64_t kernel) const {
  const int64_t stride = strides[axis];
  // The result is floor((size + shift) / stride).
  const int64_t shift = same ? stride - 1 : pads[axis] + pads[axes() + axis] - span(axis, kernel) + stride;
  if (size.isStatic()) {
    const int64_t count = floorDiv(checkedAdd(size.value(), shift), stride);
    require(count > 0 || size == 0, "a window of ", span(axis, kernel), " does not fit a size of ", size.value());
    return std::max<int64_t>(count, 0);
  }
  if (const std::optional<Dim> quotient = size.exactQuotient(stride); quotient && floorDiv(shift, stride) == 0)
    return *quotient;
  return Dim::opaque("window", {size, shift, stride});
}

Window Window::explicitFor(const Ints& sizes, const Ints& kernel) const {
  Window window = *this;
  if (!same) return window;
  window.same = false;
  window.pads.resize(2 * axes());
  for (size_t axis = 0; axis < axes(); ++axis) {
    const int64_t covered = (ceilDiv(sizes[axis], strides[axis]) - 1) * strides[axis] + span(axis, kernel[axis]);
    const int64_t total = std::max<int64_t>(covered - sizes[axis], 0);
    window.pads[axis] = total / 2;
    window.pads[axes() + axis] = total - total / 2;
  }
  return window;
}

}  // namespace tomnn
