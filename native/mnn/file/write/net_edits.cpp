#include "mnn/file/write/net_edits.hpp"

#include "mnn/file/write/denormals.hpp"
#include "mnn/file/write/op_list_editor.hpp"
#include "mnn/file/write/stored_blocks.hpp"
#include "mnn/ops/ops.hpp"
#include "mnn/target/target.hpp"

namespace tomnn {
namespace {

// What cannot be composed here is left for the writer to refuse.
void composeRmsNorm(const Record& op, const Record& norm, int64_t x, OpListEditor& editor) {
  // The shape of a scale over several axes is not in the file, and a packed operand is normalised in another way.
  if (norm.ints("axis") != Ints{-1} || norm.integer("group") > 1 || norm.has("external") ||
      op.member("defaultDimentionFormat") == "NC4HW4") {
    return;
  }
  const int64_t mean = editor.add(mnn_op::Reduction, {editor.unary("SQUARE", x)});
  editor.parameter().setMember("operation", "MEAN");
  editor.parameter().setInts("dim", {-1});
  editor.parameter().set("keepDims", int64_t{1});
  const int64_t epsilon = editor.constant(floatConstant({}, Floats{norm.real("epsilon")}));
  const int64_t normed = editor.binary("MUL", x, editor.unary("RSQRT", editor.binary("ADD", mean, epsilon)));
  if (!norm.numbers("gamma") || !norm.numbers("beta")) return;
  const int64_t scaled = editor.binary("MUL", normed, editor.constant(norm.numbers("gamma")));
  editor.binary("ADD", scaled, editor.constant(norm.numbers("beta")));
}

void composeNewerOp(const Record& op, const Target& target, OpListEditor& editor) {
  const Ints inputs = op.ints("inputIndexes");
  if (inputs.size() != 1 || op.ints("outputIndexes").size() != 1) return;
  const Record* unary = parametersIf(op, mnn_op::UnaryOp);
  if (unary != nullptr && unary->member("opType") == "SILU" && !target.has(feature::kSilu))
    editor.binary("MUL", inputs.front(), editor.unary("SIGMOID", inputs.front()));
  const Record* norm = parametersIf(op, mnn_op::LayerNorm);
  if (norm != nullptr && norm->integer("useRMSNorm") != 0 && !target.has(feature::kRmsNorm))
    composeRmsNorm(op, *norm, inputs.front(), editor);
}

void flushDenormals(Record& op) {
  Record* table = op.child("main");
  if (table != nullptr && table->type() == "Convolution2D" && table->numbers("weight"))
    table->set("weight", withoutDenormals(table->numbers("weight")));
}

void setAuthCode(Record& root, const std::string& code) {
  if (root.child("extraInfo") == nullptr) root.set("extraInfo", Records{Record(net_schema::tableNamed("ExtraInfo"))});
  root.child("extraInfo")->set("name", code);
}

}  // namespace

StoredNet edited(StoredNet net, const Options& options) {
  if (!options.authCode.empty()) setAuthCode(net.root, options.authCode);
  if (options.benchmarkModel && options.bizCode == Options().bizCode)
    net.root.set("bizCode", std::string(kBenchmarkLabel));
  const Target target = targetOf(options);
  // A static model describes each of its tensors, so it takes no new one.
  const bool mayAddOps = net.root.member("usage") != "INFERENCE_STATIC";
  const auto edit = [&](Record& body) {
    OpListEditor editor(body);
    editor.run([&](Record& op) {
      if (options.alignDenormalizedValue && net.mayBeRewritten) flushDenormals(op);
      if (mayAddOps && target.version < kStockRuntime) composeNewerOp(op, target, editor);
      if (mayAddOps && options.splitBlockQuant) splitStoredBlocks(op, net.weights, editor);
    });
  };
  edit(net.root);
  for (Record& subgraph : net.root.records("subgraphs")) edit(subgraph);
  return net;
}

}  // namespace tomnn
