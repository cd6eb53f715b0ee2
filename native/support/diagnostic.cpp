#include "support/diagnostic.hpp"

#include "support/json.hpp"

namespace tomnn {

std::string_view nameOf(Code code) {
  switch (code) {
    case Code::FileNotFound: return "file-not-found";
    case Code::EmptyFile: return "empty-file";
    case Code::UnknownFormat: return "unknown-format";
    case Code::DamagedFile: return "damaged-file";
    case Code::MissingExternalData: return "missing-external-data";
    case Code::UnsafePath: return "unsafe-path";
    case Code::InvalidGraph: return "invalid-graph";
    case Code::UnsupportedOp: return "unsupported-op";
    case Code::UnsupportedAttribute: return "unsupported-attribute";
    case Code::UnsupportedType: return "unsupported-type";
    case Code::UnsupportedModel: return "unsupported-model";
    case Code::UnsupportedTokenizer: return "unsupported-tokenizer";
    case Code::NeedsConstant: return "needs-constant";
    case Code::NeedsShape: return "needs-shape";
    case Code::ValueOutOfRange: return "value-out-of-range";
    case Code::LimitExceeded: return "limit-exceeded";
    case Code::ReadFailed: return "read-failed";
    case Code::WriteFailed: return "write-failed";
    case Code::OutOfMemory: return "out-of-memory";
    case Code::NeedsNewerRuntime: return "needs-newer-runtime";
    case Code::CheckFailed: return "check-failed";
    case Code::InvalidOption: return "invalid-option";
    case Code::Internal: return "internal";
    case Code::NarrowedType: return "narrowed-type";
    case Code::NeedsModuleApi: return "needs-module-api";
    case Code::TiedToSizes: return "tied-to-sizes";
    case Code::GeluApproximated: return "gelu-approximated";
    case Code::ForTraining: return "for-training";
    case Code::RuntimeLimit: return "runtime-limit";
    case Code::ExternalData: return "external-data";
    case Code::Compressed: return "compressed";
    case Code::HalfOverflow: return "half-overflow";
    case Code::MadeUpSamples: return "made-up-samples";
    case Code::UnusedSamples: return "unused-samples";
    case Code::FewSamples: return "few-samples";
    case Code::OverBudget: return "over-budget";
    case Code::NotRepaired: return "not-repaired";
    case Code::NotChecked: return "not-checked";
    case Code::CustomOp: return "custom-op";
    case Code::MergedSession: return "merged-session";
    case Code::NoWeights: return "no-weights";
    case Code::LeftOut: return "left-out";
    case Code::TokensMayDiffer: return "tokens-may-differ";
    case Code::ChatTemplate: return "chat-template";
    case Code::NeedsRuntimeFeature: return "needs-runtime-feature";
    case Code::Preprocessing: return "preprocessing";
  }
  return "internal";
}

std::string_view nameOf(Severity severity) {
  switch (severity) {
    case Severity::Error: return "error";
    case Severity::Warning: return "warning";
    case Severity::Note: return "note";
  }
  return "error";
}

std::string toJson(const Diagnostic& diagnostic) {
  json::Object object;
  object.addText("code", nameOf(diagnostic.code)).addText("severity", nameOf(diagnostic.severity));
  object.addText("message", diagnostic.message).addIfAny("hint", diagnostic.hint);
  return object.addIfAny("node", diagnostic.node).addIfAny("op", diagnostic.op).text();
}

void fail(Code code, std::string message, std::string hint) {
  throw Failure({Diagnostic{.code = code, .message = std::move(message), .hint = std::move(hint)}});
}

}  // namespace tomnn
