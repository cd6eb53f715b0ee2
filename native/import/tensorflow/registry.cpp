#include <algorithm>
#include <map>

#include "import/common/custom_op.hpp"
#include "import/tensorflow/body.hpp"
#include "import/tensorflow/table.hpp"
#include "import/tensorflow/tensorflow.hpp"

namespace tomnn::tensorflow {
namespace {

const std::map<std::string_view, OpRow>& allRows() {
  static const auto kRows = [] {
    std::map<std::string_view, OpRow> rows;
    for (const auto family : {arithmeticOps, arrayOps, convolutionOps, functionOps, imageOps, indexingOps, layerOps,
                              movementOps, quantizationOps, recurrentOps, reductionOps, signalOps, sourceOps}) {
      for (const OpRow& row : family()) {
        for (size_t start = 0; start < row.names.size();) {
          const size_t end = std::min(row.names.find(' ', start), row.names.size());
          rows.emplace(row.names.substr(start, end - start), row);
          start = end + 1;
        }
      }
    }
    return rows;
  }();
  return kRows;
}

}  // namespace

const OpRow* findOp(std::string_view name) {
  const auto found = allRows().find(name);
  return found != allRows().end() ? &found->second : nullptr;
}

void refuseOp(const NodeDef& node) {
  require(node.op != kMissingOp, "nothing produces '", node.name, "'");
  const auto mentions = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return node.op.find(word) != std::string::npos; });
  };
  if (mentions({"Decode", "Parse", "String", "Table", "Iterator", "Queue", "ReadFile"})) {
    fail(Code::UnsupportedOp, "the op reads or prepares input data, which MNN cannot do inside a model",
         "Start the model after it, with --inputs.");
  }
  if (mentions({"Grad", "Apply", "Assign"})) {
    fail(Code::UnsupportedOp, "the op is for training, and MNN's runtime only infers",
         "Name the outputs with --outputs.");
  }
  fail(Code::UnsupportedOp, "the op is not supported",
       node.op.starts_with("Xla") ? "Export the model without native XLA serialisation." : kCustomOpHint);
}

std::vector<ListedOp> listOps() {
  std::vector<ListedOp> ops;
  for (const auto& [name, row] : allRows()) ops.push_back({cat(name), cat(row.note)});
  return ops;
}

}  // namespace tomnn::tensorflow
