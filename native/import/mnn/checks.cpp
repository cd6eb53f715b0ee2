#include "import/mnn/checks.hpp"

#include <algorithm>
#include <set>

#include "support/checked.hpp"
#include "support/text.hpp"

namespace tomnn::mnn_file {
namespace {

// What MNNConvert writes for an optional input that is left out.
constexpr int64_t kNoTensor = -1;

void requireIndex(int64_t index, size_t tensors) {
  if (index < 0 || index >= static_cast<int64_t>(tensors))
    fail(Code::DamagedFile, cat("tensor ", index, " is referred to, but there are only ", tensors));
}

void checkConstant(const Record& op) {
  const Record& blob = *op.child("main");
  const Ints dims = blob.ints("dims");
  const char* field = dataFieldOf(blob);
  if (std::ranges::any_of(dims, [](int64_t size) { return size < 0; }))
    fail(Code::DamagedFile, cat("a constant has the shape ", dims));
  if (field == nullptr || blob.numbers("external")) return;
  const int64_t count = blob.numbers(field) ? blob.numbers(field)->count() : 0;
  if (count < product(dims))
    fail(Code::DamagedFile, cat("a constant of the shape ", dims, " has ", count, " elements"));
}

class Checker {
 public:
  void checkSubgraph(const Record& subgraph) {
    const size_t tensors = subgraph.texts("tensors").size();
    checkBody(subgraph, "nodes", tensors);
    for (const char* list : {"inputs", "outputs"}) {
      for (const int64_t index : subgraph.ints(list)) requireIndex(index, tensors);
    }
  }

  void checkBody(const Record& body, const char* opList, size_t tensors) {
    for (const Record& entry : body.records("extraTensorDescribe")) requireIndex(entry.integer("index"), tensors);
    for (const Record& op : body.records(opList)) {
      try {
        checkOp(op, tensors);
      } catch (Failure& failure) {
        Diagnostic& fault = faults.emplace_back(std::move(failure.diagnostics.front()));
        fault.node = op.text("name");
        fault.op = op.member("type");
      }
    }
  }

  std::set<std::string_view> subgraphNames;
  std::vector<Diagnostic> faults;

 private:
  void checkOp(const Record& op, size_t tensors) const {
    const std::string_view type = op.member("type");
    if (type.empty()) fail(Code::UnsupportedOp, cat("MNN 3.6.1 has no op of the number ", op.integer("type")));
    for (const int64_t index : op.ints("inputIndexes")) {
      if (index != kNoTensor) requireIndex(index, tensors);
    }
    const Ints outputs = op.ints("outputIndexes");
    for (const int64_t index : outputs) requireIndex(index, tensors);

    const Record* parameter = op.child("main");
    const std::string_view table = parameter != nullptr ? parameter->type() : "";
    if (parameter == nullptr && op.integer("main_type") != 0) fail(Code::DamagedFile, "its parameters are missing");
    if ((type == "Input" && table != "Input") || (type == "Const" && table != "Blob") ||
        (table == "Convolution2D" && !parameter->has("common")))
      fail(Code::DamagedFile, "its parameters are missing");
    if ((type == "Input" || type == "Const") && outputs.size() != 1) fail(Code::DamagedFile, "it must have one output");
    if (type == "Const") checkConstant(op);
    if (table == "IfParam") requireSubgraphs(*parameter, {"then_graph", "else_graph"});
    if (table == "WhileParam") requireSubgraphs(*parameter, {"cond_graph", "body_graph"});
  }

  void requireSubgraphs(const Record& parameter, std::initializer_list<const char*> fields) const {
    for (const char* field : fields) {
      const std::string_view name = parameter.text(field);
      if (!name.empty() && !subgraphNames.contains(name))
        fail(Code::DamagedFile, cat("there is no subgraph '", name, "'"));
    }
  }
};

// A static net has its constants in the tensors' descriptions instead.
void requireProducers(const Record& root) {
  if (root.member("usage") == "INFERENCE_STATIC") return;
  const std::span<const std::string> names = root.texts("tensorName");
  std::vector<bool> isWritten(names.size());
  for (const Record& op : root.records("oplists")) {
    for (const int64_t index : op.ints("outputIndexes")) isWritten[index] = true;
  }
  for (const Record& op : root.records("oplists")) {
    for (const int64_t index : op.ints("inputIndexes")) {
      if (index != kNoTensor && !isWritten[index])
        fail(Code::DamagedFile,
             cat("'", op.text("name"), "' reads the tensor '", names[index], "', which no op writes"));
    }
  }
}

}  // namespace

const char* dataFieldOf(const Record& blob) {
  const std::string_view type = blob.member("dataType");
  if (type == "DT_FLOAT") return "float32s";
  if (type == "DT_INT32") return "int32s";
  if (type == "DT_INT8") return "int8s";
  return type == "DT_UINT8" ? "uint8s" : nullptr;
}

std::vector<Diagnostic> findFaults(const Record& root) {
  if (root.records("oplists").empty() || root.texts("tensorName").empty())
    fail(Code::DamagedFile, "the model has no ops or no tensors");
  Checker checker;
  for (const Record& subgraph : root.records("subgraphs")) checker.subgraphNames.insert(subgraph.text("name"));
  for (const Record& subgraph : root.records("subgraphs")) checker.checkSubgraph(subgraph);
  checker.checkBody(root, "oplists", root.texts("tensorName").size());
  if (checker.faults.empty()) requireProducers(root);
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
