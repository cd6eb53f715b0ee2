#include "import/onnx/table.hpp"

#include <algorithm>

namespace tomnn::onnx {
namespace {

const Table& opTable() {
  static const Table kTable{
      arithmeticOps, activationOps,   castOps,          generatorOps,    reshapeOps,         movementOps, indexingOps,
      reductionOps,  linearOps,       normalizationOps, controlFlowOps,  sequenceOps,        poolingOps,  resizeOps,
      samplingOps,   recurrentOps,    detectionOps,     attentionOps,    linearAttentionOps, signalOps,   lossOps,
      quantizedOps,  ortAttentionOps, ortLayerOps,      ortQuantizedOps, ortBlockOps,        packingOps,  retiredOps,
      exporterOps,   featureOps,      predictorOps};
  return kTable;
}

constexpr int64_t kNewestOpset = 29;

Value* refuseRevision(OnnxNode& /*node*/, Builder& /*build*/) {
  fail(Code::UnsupportedOp,
       cat("the newest known opset is ", kNewestOpset, ", and a later one may have changed the op"),
       cat("Export the model with opset ", kNewestOpset, " or older."));
}

}  // namespace

const OpRow* findOp(std::string_view domain, std::string_view name, int64_t opset) {
  static const OpRow kUnreadRevision{{}, refuseRevision};
  const OpRow* row = opTable().find(domain.empty() ? cat(name) : cat(domain, ".", name));
  if (row == nullptr || opset < row->traits.opset) return nullptr;
  return domain.empty() && opset > kNewestOpset ? &kUnreadRevision : row;
}

std::string whyUnsupported(std::string_view domain, std::string_view name) {
  if (findOp(domain, name, kEnd) != nullptr) return "the op is not supported in so old an opset";
  if (domain.ends_with("training")) return "the op is for training, and MNN's runtime only infers";
  if (!domain.empty() && domain != "ai.onnx.ml")
    return cat("the op is not supported; it is not standard ONNX, but of the domain '", domain, "'");
  if (name.starts_with("String") || name == "RegexFullMatch" || name == "TfIdfVectorizer") {
    return "the op works on text, and MNN has no string tensors";
  }
  return name == "ImageDecoder" ? "MNN cannot decode images inside a model" : "the op is not supported";
}

std::vector<ListedOp> listOps() {
  std::vector<ListedOp> ops;
  for (const auto& [name, row] : opTable().byName()) {
    const size_t dot = name.rfind('.');
    const std::string_view domain = dot == std::string_view::npos ? "ai.onnx" : name.substr(0, dot);
    ops.push_back({cat(name.substr(dot + 1)), cat(row.note), cat(domain), row.traits.opset});
  }
  std::ranges::stable_sort(ops, {}, &ListedOp::domain);
  return ops;
}

}  // namespace tomnn::onnx
