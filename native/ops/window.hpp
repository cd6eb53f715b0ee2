// The sliding window that convolutions and pools share.
#pragma once

#include "ir/op.hpp"

namespace tomnn {

namespace attr {
inline constexpr Key<Ints> strides{"strides", {}}, dilations{"dilations", {}}, pads{"pads", {}};
inline constexpr Key<bool> same{"same"};
}  // namespace attr

template <const auto&... others>
inline constexpr auto takesWindowAnd = takes<attr::strides, attr::dilations, attr::pads, attr::same, others...>;

struct Window {
  // One entry for each spatial axis.
  Ints strides;
  Ints dilations;
  // All the beginnings, then all the ends. None is negative.
  Ints pads;
  // In place of `pads`: pad so that a result's size is ceil(size / stride), with the odd element at the end.
  bool same = false;

  // Strides and dilations of 1, and no padding.
  static Window plain(int64_t axes);
  // Fails with Code::InvalidGraph when the lists do not fit `axes`.
  static Window of(const Attributes& attributes, int64_t axes);
  Attributes attributes() const;

  size_t axes() const { return strides.size(); }
  bool hasPads() const;
  // Whether the two ends of an axis have different pads.
  bool isPaddedUnevenly() const;
  // The distance from the first element that a window covers to its last, plus one.
  int64_t span(size_t axis, int64_t kernel) const;
  Dim resultSize(size_t axis, const Dim& size, int64_t kernel) const;
  // The same window with `same` spelt out as pads, for an input of these spatial sizes.
  Window explicitFor(const Ints& sizes, const Ints& kernel) const;
};

}  // namespace tomnn
