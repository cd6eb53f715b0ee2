// Refuses a setting that asks for more work than any real model does. docs/limits.md lists these bounds.
#pragma once

#include <cstdint>
#include <string_view>

#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn {

// `what` is a plural, such as "partitions".
inline void requireAtMost(int64_t count, int64_t most, std::string_view what) {
  if (count > most) fail(Code::LimitExceeded, cat("the op has more than ", most, " ", what));
}

}  // namespace tomnn
