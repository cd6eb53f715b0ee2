// Looks for inputs that the source takes.
#pragma once

#include <functional>
#include <optional>

#include "eval/inputs/input_guess.hpp"
#include "eval/run.hpp"

namespace tomnn::check {

// Gives `attempt` one guess after another, until it no longer throws Failure. If it always does, returns what was wrong
// with the first.
std::optional<Diagnostic> searchInputs(const Program& source, const KnownInputs& known, int64_t seed,
                                       const std::function<void(const InputPlans&)>& attempt);

}  // namespace tomnn::check
