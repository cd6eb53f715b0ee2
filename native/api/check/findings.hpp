// Words a check's findings.
#pragma once

#include <string>

#include "api/check/check.hpp"
#include "api/check/comparison.hpp"

namespace tomnn::check {

inline constexpr const char* kOwnInputsHint = "Check on inputs of your own, with checkInputs.";

// Sets the verdict, and says why.
void failCheck(CheckReport& report, std::string message, const SourceNode& node = {}, std::string hint = {});
void leaveUnchecked(CheckReport& report, const Diagnostic& reason);
// With two or three digits, such as "0.52%".
std::string percentOf(double share);
// What follows "differs", such as "by 0.52% of its largest value".
std::string describeError(double error);

}  // namespace tomnn::check
