// Words a check's findings.
#pragma once

#include <string>

#include "check/check.hpp"
#include "check/comparison.hpp"

namespace tomnn::check {

// Whether the file is at fault, rather than beyond the check.
bool isFault(const Diagnostic& trouble);
// Sets the verdict, and says why.
void failCheck(CheckReport& report, std::string message, const SourceNode& node = {}, std::string hint = {});
void leaveUnchecked(CheckReport& report, const Diagnostic& reason);
// Of the first node whose results fp16 cannot hold.
Diagnostic overflowWarning(const FileRemarks& remarks, const SourceNode& node);
// With two or three digits, such as "0.52%".
std::string percentOf(double share);

}  // namespace tomnn::check
