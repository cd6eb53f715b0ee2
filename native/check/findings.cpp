#include "check/findings.hpp"

#include <cmath>

#include "support/text.hpp"

namespace tomnn::check {

bool isFault(const Diagnostic& trouble) {
  return trouble.code == Code::InvalidGraph || trouble.code == Code::DamagedFile ||
         trouble.code == Code::MissingExternalData;
}

void failCheck(CheckReport& report, std::string message, const SourceNode& node, std::string hint) {
  report.verdict = CheckReport::Verdict::Failed;
  report.diagnostics.push_back({Code::CheckFailed, std::move(message), std::move(hint), node.name, node.op});
}

void leaveUnchecked(CheckReport& report, const Diagnostic& reason) {
  report.verdict = CheckReport::Verdict::NotChecked;
  report.diagnostics.push_back({Code::NotChecked, cat("Not checked: ", reason.message, "."), reason.hint, reason.node,
                                reason.op, Severity::Warning});
}

Diagnostic overflowWarning(const FileRemarks& remarks, const SourceNode& node) {
  const size_t others = remarks.overflowing.size() - 1;
  return {.code = Code::HalfOverflow,
          .message = cat("The tensor '", remarks.overflowing.front()->result()->name, "' reaches ",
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

}  // namespace tomnn::check
