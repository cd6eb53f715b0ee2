#include "mnn/file/read/checks.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "mnn/file/read/op_checks.hpp"
#include "support/text.hpp"

namespace tomnn::mnn_file {
namespace {

// What MNNConvert writes for an optional input that is left out.
constexpr int64_t kNoTensor = -1;

void requireIndex(int64_t index, size_t tensors) {
  if (index < 0 || index >= static_cast<int64_t>(tensors))
    fail(Code::DamagedFile, cat("tensor ", index, " is referred to, but there are only ", tensors));
}

using Names = std::span<const std::string>;

// The main graph, or a subgraph.
struct Body {
  std::span<const Record> ops;
  Names tensors;
  Ints inputs = {};
  Ints outputs = {};
};

// Which tensors the outputs are computed from. Without named outputs, that is all of them.
std::vector<bool> neededTensors(const Body& body) {
  std::vector<bool> isNeeded(body.tensors.size(), body.outputs.empty());
  for (const int64_t index : body.outputs) isNeeded[index] = true;
  for (size_t place = body.ops.size(); place-- > 0;) {
    const Record& op = body.ops[place];
    if (std::ranges::none_of(op.ints("outputIndexes"), [&](int64_t index) { return isNeeded[index]; })) continue;
    for (const int64_t index : op.ints("inputIndexes")) {
      if (index != kNoTensor) isNeeded[index] = true;
    }
  }
  return isNeeded;
}

// Ops run in the file's order, so this also finds cycles. Old files write tensors in place, and MNNConvert's fusions
// leave dead ops behind whose inputs are gone.
void requireProducers(const Body& body) {
  const std::vector<bool> isNeeded = neededTensors(body);
  std::vector<bool> isWritten(body.tensors.size());
  for (const int64_t index : body.inputs) isWritten[index] = true;
  for (const Record& op : body.ops) {
    const Ints reads = op.ints("inputIndexes");
    for (const int64_t index : reads) {
      if (index == kNoTensor || isWritten[index] || !isNeeded[index]) continue;
      fail(Code::DamagedFile,
           cat("'", op.text("name"), "' reads the tensor '", body.tensors[index], "', which no op writes before it"));
    }
    for (const int64_t index : op.ints("outputIndexes")) {
      if (isWritten[index] && op.member("type") != "Input" && std::ranges::count(reads, index) == 0)
        fail(Code::DamagedFile, cat("the tensor '", body.tensors[index], "' has two producers"));
      isWritten[index] = true;
    }
  }
  for (const int64_t index : body.outputs) {
    if (!isWritten[index]) fail(Code::DamagedFile, cat("no op writes the output '", body.tensors[index], "'"));
  }
}

Ints outputsOf(const Record& root) {
  std::unordered_map<std::string_view, int64_t> indexes;
  for (int64_t index = 0; const std::string& name : root.texts("tensorName")) indexes[name] = index++;
  Ints outputs;
  for (const std::string& name : root.texts("outputName")) {
    if (!indexes.contains(name)) fail(Code::DamagedFile, cat("the output '", name, "' is no tensor of the model"));
    outputs.push_back(indexes[name]);
  }
  return outputs;
}

class Checker {
 public:
  // In the file's order, since the runtime knows only the subgraphs that it has loaded.
  void checkSubgraph(const Record& subgraph) {
    const Body body{subgraph.records("nodes"), subgraph.texts("tensors"), subgraph.ints("inputs"),
                    subgraph.ints("outputs")};
    if (subgraph.text("name").empty() || body.outputs.empty())
      fail(Code::DamagedFile, "a subgraph has no name or no outputs");
    for (const Ints* list : {&body.inputs, &body.outputs}) {
      for (const int64_t index : *list) requireIndex(index, body.tensors.size());
    }
    checkOps(subgraph, body);
    if (faults.empty()) requireProducers(body);
    subgraphNames_.insert(subgraph.text("name"));
  }

  void checkOps(const Record& owner, const Body& body) {
    for (const Record& entry : owner.records("extraTensorDescribe"))
      requireIndex(entry.integer("index"), body.tensors.size());
    for (const Record& op : body.ops) {
      try {
        checkOp(op, body.tensors.size());
      } catch (Failure& failure) {
        Diagnostic& fault = faults.emplace_back(std::move(failure.diagnostics.front()));
        fault.node = op.text("name");
        fault.op = op.member("type");
      }
    }
  }

  std::vector<Diagnostic> faults;

 private:
  void checkOp(const Record& op, size_t tensors) const {
    const std::string_view type = op.member("type");
    if (type.empty()) fail(Code::UnsupportedOp, cat("MNN 3.6.1 has no op of the number ", op.integer("type")));
    // Only these skip an input that is left out; the others would read in front of the list of tensors.
    const bool mayOmit = type == "Extra" || type == "Plugin";
    for (const int64_t index : op.ints("inputIndexes")) {
      if (index != kNoTensor || !mayOmit) requireIndex(index, tensors);
    }
    for (const int64_t index : op.ints("outputIndexes")) requireIndex(index, tensors);
    checkParameters(op);

    const Record* parameter = op.child("main");
    const std::string_view table = parameter != nullptr ? parameter->type() : "";
    if (type == "While" && table != "WhileParam" && table != "LoopParam")
      fail(Code::DamagedFile, "its parameters are missing");
    if (table == "IfParam") requireSubgraphs(*parameter, {"then_graph", "else_graph"});
    if (table == "WhileParam") requireSubgraphs(*parameter, {"body_graph"});
    if (table == "WhileParam" && parameter->has("cond_graph")) requireSubgraphs(*parameter, {"cond_graph"});
  }

  void requireSubgraphs(const Record& parameter, std::initializer_list<const char*> fields) const {
    for (const char* field : fields) {
      const std::string_view name = parameter.text(field);
      if (!subgraphNames_.contains(name)) fail(Code::DamagedFile, cat("there is no subgraph '", name, "'"));
    }
  }

  std::set<std::string_view> subgraphNames_;
};

}  // namespace

std::vector<Diagnostic> findFaults(const Record& root) {
  if (root.records("oplists").empty() || root.texts("tensorName").empty())
    fail(Code::DamagedFile, "the model has no ops or no tensors");
  Checker checker;
  for (const Record& subgraph : root.records("subgraphs")) checker.checkSubgraph(subgraph);
  const Body body{root.records("oplists"), root.texts("tensorName"), {}, outputsOf(root)};
  checker.checkOps(root, body);
  // A static net has its constants in the tensors' descriptions instead.
  if (root.member("usage") != "INFERENCE_STATIC") {
    if (checker.faults.empty()) requireProducers(body);
  } else if (root.records("extraTensorDescribe").empty()) {
    fail(Code::DamagedFile, "a static model has no descriptions of its tensors");
  }
  return std::move(checker.faults);
}

void requireDataInside(const Record& op, const File& weights) {
  const Record* parameter = externalParameterOf(op);
  if (parameter == nullptr) return;
  uint64_t left = weights.size();
  for (const int64_t offsetOrSize : parameter->ints("external")) {
    if (static_cast<uint64_t>(offsetOrSize) > left) {
      fail(Code::DamagedFile, cat("the data of '", op.text("name"), "' runs past the end of '", weights.path(), "'"),
           "The file may be truncated, or belong to another model.");
    }
    left -= static_cast<uint64_t>(offsetOrSize);
  }
}

}  // namespace tomnn::mnn_file
