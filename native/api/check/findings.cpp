#include "api/check/findings.hpp"

#include <cmath>

#include "support/text.hpp"

namespace tomnn::check {

void failCheck(CheckReport& report, std::string message, const SourceNode& node, std::string hint) {
  report.verdict = CheckReport::Verdict::Failed;
  report.diagnostics.push_back({Code::CheckFailed, std::move(message), std::move(hint), node.name, node.op});
}

void leaveUnchecked(CheckReport& report, const Diagnostic& reason) {
  report.verdict = CheckReport::Verdict::NotChecked;
  report.diagnostics.push_back({Code::NotChecked, cat("Not checked: ", reason.message, "."), reason.hint, reason.node,
                                reason.op, Severity::Warning});
}

std::string percentOf(double share) {
  double unit = 1;
  while (share > 0 && share * unit < 0.1) unit *= 10;
  return cat(std::round(100 * share * unit) / unit, "%");
}

std::string describeError(double error) {
  return error == kIncomparable ? "in its shape, its NaNs or its infinities"
                                : cat("by ", percentOf(error), " of its largest value");
}

}  // namespace tomnn::check
