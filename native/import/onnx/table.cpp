#include "import/onnx/table.hpp"

#include <algorithm>
#include <array>

namespace tomnn::onnx {
namespace {

const Table& opTable() {
  static const Table kTable{
      arithmeticOps, activationOps,   castOps,          generatorOps,    reshapeOps,         movementOps, indexingOps,
      reductionOps,  linearOps,       normalizationOps, controlFlowOps,  sequenceOps,        poolingOps,  resizeOps,
      samplingOps,   recurrentOps,    detectionOps,     attentionOps,    linearAttentionOps, signalOps,   lossOps,
      quantizedOps,  ortAttentionOps, ortLayerOps,      ortQuantizedOps, ortBlockOps};
  return kTable;
}

constexpr int64_t kNewestOpset = 29;

// Ops that are read as they were before the opset that changed their meaning. One that only gained types is not here.
constexpr std::array<std::pair<std::string_view, int64_t>, 10> kUnreadRevisions{{{"Mod", 28},
                                                                                 {"SpaceToDepth", 28},
                                                                                 {"CausalConvWithState", 29},
                                                                                 {"GatherND", 29},
                                                                                 {"Gemm", 29},
                                                                                 {"HammingWindow", 29},
                                                                                 {"LinearAttention", 29},
                                                                                 {"MeanVarianceNormalization", 29},
                                                                                 {"ScatterElements", 29},
                                                                                 {"ScatterND", 29}}};

int64_t firstUnreadOpset(std::string_view name) {
  const auto found = std::ranges::find(kUnreadRevisions, name, &std::pair<std::string_view, int64_t>::first);
  return found != kUnreadRevisions.end() ? found->second : kNewestOpset + 1;
}

Value* refuseRevision(OnnxNode& node, Builder& /*build*/) {
  const int64_t first = firstUnreadOpset(node.opType());
  fail(Code::UnsupportedOp,
       first > kNewestOpset
           ? cat("the newest known opset is ", kNewestOpset, ", and a later one may have changed the op")
           : cat("opset ", first, " changed the op, and that version is not supported"),
       "Export the model with opset 27 or older.");
}

}  // namespace

const OpRow* findOp(std::string_view domain, std::string_view name, int64_t opset) {
  static const OpRow kUnreadRevision{{}, refuseRevision};
  const OpRow* row = opTable().find(domain.empty() ? cat(name) : cat(domain, ".", name));
  if (row == nullptr || opset < row->traits.opset) return nullptr;
  return domain.empty() && opset >= firstUnreadOpset(name) ? &kUnreadRevision : row;
}

std::string whyUnsupported(std::string_view domain, std::string_view name) {
  if (findOp(domain, name, kEnd) != nullptr) return "the op is not supported in so old an opset";
  if (domain.ends_with("training")) return "the op is for training, and MNN's runtime only infers";
  if (domain == "ai.onnx.ml") return "the classical machine learning ops are not supported";
  if (!domain.empty()) return cat("the op is not supported; it is not standard ONNX, but of the domain '", domain, "'");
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
    std::string note(row.note);
    if (firstUnreadOpset(name) <= kNewestOpset)
      note += cat(note.empty() ? "" : " ", "Up to opset ", firstUnreadOpset(name) - 1, ".");
    ops.push_back({cat(name.substr(dot + 1)), note, cat(domain), row.traits.opset});
  }
  std::ranges::stable_sort(ops, {}, &ListedOp::domain);
  return ops;
}

}  // namespace tomnn::onnx
