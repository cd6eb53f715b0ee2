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

// Plans for the inputs that are not given, with which the source runs for a few seconds without refusing them. Nothing
// is evaluated when all inputs are floats of fixed sizes.
std::optional<InputPlans> workingPlans(const Program& source, const Constants& given, int64_t seed);

}  // namespace tomnn::check
