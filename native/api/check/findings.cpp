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

Diagnostic overflowWarning(const FileRemarks& remarks, const Value* inSource, const SourceNode& node) {
  const size_t others = remarks.overflowing.size() - 1;
  const std::string& name = remarks.firstOverflowing->result()->name;
  // Any other name is one that the writer made up.
  const bool isTheUsers = inSource != nullptr && inSource->name == name;
  return {.code = Code::HalfOverflow,
          .message = cat(isTheUsers ? cat("The tensor '", name, "'") : "A tensor in this layer", " reaches ",
                         remarks.firstOverflow, " on these inputs, and fp16 ends at 65504.",
                         others > 0 ? cat(" ", others, " more go beyond it.") : ""),
          .hint = "Phones compute in fp16 at low precision: run this model at high precision.",
          .node = node.name,
          .op = node.op,
          .severity = Severity::Warning};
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
