// For tests of what is refused.
#pragma once

#include <optional>

#include "support/diagnostic.hpp"

namespace tomnn::test {

// Empty when the action does not fail.
template <class Action>
std::optional<Code> failureCodeOf(Action action) {
  try {
    action();
  } catch (const Failure& failure) {
    return failure.diagnostics.front().code;
  }
  return std::nullopt;
}

}  // namespace tomnn::test
