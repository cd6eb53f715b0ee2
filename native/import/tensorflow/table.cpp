#include <algorithm>

#include "import/common/custom_op.hpp"
#include "import/tensorflow/body.hpp"
#include "import/tensorflow/table.hpp"

namespace tomnn::tensorflow {

const Table& opTable() {
  static const Table kTable{arithmeticOps, arrayOps,    convolutionOps,  functionOps,  imageOps,     indexingOps,
                            layerOps,      movementOps, quantizationOps, recurrentOps, reductionOps, signalOps,
                            sourceOps,     colorOps,    complexOps,      matrixOps,    warpOps};
  return kTable;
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

std::vector<ListedOp> listOps() { return opTable().list(); }

Items applyRow(const OpRow& row, TfNode& node, Builder& build) {
  std::optional<Items> outputs = applyToComplex(row, node, build);
  if (!outputs) outputs = row.import(node, build);
  node.refuseUnread();
  return *outputs;
}

}  // namespace tomnn::tensorflow
