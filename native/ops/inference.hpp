// What the shape rules share.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ir/call.hpp"
#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn {

// Fails with Code::InvalidGraph and the parts as its message.
template <class... Parts>
void require(bool holds, const Parts&... parts) {
  if (!holds) fail(Code::InvalidGraph, cat(parts...));
}

void requireFloat(const Call& call, size_t operand);
void requireInteger(const Call& call, size_t operand);
void requireSameElement(const Call& call, size_t a, size_t b);

// NumPy's rule. Empty when a rank is unknown.
std::optional<Dims> broadcast(const std::optional<Dims>& a, const std::optional<Dims>& b);
// Two dimensions that must be equal: the better known one.
Dim unify(const Dim& a, const Dim& b);
// The entries of an integer vector, open where they are not known. Empty when its length is.
std::optional<Dims> entriesOf(const Type& vector);
// An entry used as a size.
Dim asSize(const Dim& entry);
// Sorted and not negative; fails on a repeated axis.
Ints checkedAxes(const Ints& axes, int64_t rank);

}  // namespace tomnn
