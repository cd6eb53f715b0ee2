#include "import/onnx/registry.hpp"

#include <algorithm>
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

}  // namespace

const OpRow* findOp(std::string_view domain, std::string_view name, int64_t opset) {
  const OpRows& rows = allRows();
  const auto after = std::ranges::upper_bound(rows, std::tuple(domain, name, opset), {}, keyOf);
  if (after == rows.begin()) return nullptr;
  const OpRow& row = *(after - 1);
  return row.domain == domain && row.name == name ? &row : nullptr;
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

std::string opsTable() {
  std::string table = "| Op | Domain | From opset | Notes |\n|---|---|---|---|\n";
  const OpRows& rows = allRows();
  for (auto row = rows.begin(); row != rows.end();) {
    const OpRow& first = *row;
    std::vector<std::string> notes;
    for (; row != rows.end() && row->domain == first.domain && row->name == first.name; ++row) {
      if (!row->note.empty() && (notes.empty() || notes.back() != row->note)) notes.emplace_back(row->note);
    }
    table += cat("| ", first.name, " | ", first.domain.empty() ? "ai.onnx" : first.domain, " | ", first.firstOpset,
                 " | ", join(notes, " "), " |\n");
  }
  return table;
}

}  // namespace tomnn::onnx
