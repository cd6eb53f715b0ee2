#include "import/onnx/registry.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "import/onnx/basic/families.hpp"
#include "import/onnx/onnx.hpp"

namespace tomnn::onnx {
namespace {

auto keyOf(const OpRow& row) { return std::tuple(row.domain, row.name, int64_t{row.firstOpset}); }

const OpRows& allRows() {
  static const OpRows kRows = [] {
    OpRows rows = joinRows({arithmeticOps(), activationOps(), castOps(), generatorOps(), reshapeOps(), movementOps(),
                            indexingOps(), reductionOps(), linearOps(), normalizationOps(), controlFlowOps(),
                            sequenceOps(), windowOps(), fusedOps()});
    std::ranges::sort(rows, {}, keyOf);
    return rows;
  }();
  return kRows;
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
  static const OpRow kUnreadRevision{kOnnx, {}, 0, refuseRevision};
  const OpRows& rows = allRows();
  const auto after = std::ranges::upper_bound(rows, std::tuple(domain, name, opset), {}, keyOf);
  if (after == rows.begin()) return nullptr;
  const OpRow& row = *(after - 1);
  if (row.domain != domain || row.name != name) return nullptr;
  return domain == kOnnx && opset >= firstUnreadOpset(name) ? &kUnreadRevision : &row;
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
  const OpRows& rows = allRows();
  for (auto row = rows.begin(); row != rows.end();) {
    const OpRow& first = *row;
    std::vector<std::string> notes;
    for (; row != rows.end() && row->domain == first.domain && row->name == first.name; ++row) {
      if (!row->note.empty() && (notes.empty() || notes.back() != row->note)) notes.emplace_back(row->note);
    }
    if (first.domain == kOnnx && firstUnreadOpset(first.name) <= kNewestOpset)
      notes.push_back(cat("Up to opset ", firstUnreadOpset(first.name) - 1, "."));
    ops.push_back(
        {cat(first.name), join(notes, " "), cat(first.domain.empty() ? "ai.onnx" : first.domain), first.firstOpset});
  }
  return ops;
}

}  // namespace tomnn::onnx
