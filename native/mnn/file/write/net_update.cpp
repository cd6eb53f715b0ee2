#include "mnn/file/write/net_update.hpp"

#include <algorithm>
#include <unordered_map>

namespace tomnn {
namespace {

using IndexByName = std::unordered_map<std::string_view, int64_t>;

Ints indexesOf(const Values& values, const IndexByName& indexes) {
  Ints found;
  for (const Value* value : values) found.push_back(indexes.at(value->name));
  return found;
}

void updateOp(Record& op, const Node& node, const IndexByName& indexes) {
  if (!node.operands().empty()) op.setInts("inputIndexes", indexesOf(node.operands(), indexes));
  op.setInts("outputIndexes", indexesOf(node.results(), indexes));
  if (node.op->table != "Convolution2D") return;
  Record& common = *op.child("main")->child("common");
  if (node.attributes.flag("common.relu")) common.set("relu", int64_t{1});
  if (node.attributes.flag("common.relu6")) common.set("relu6", int64_t{1});
}

// The ops that are left, with their tensors numbered as before.
Records survivingOps(Record& root, const Graph& graph) {
  const std::span<const std::string> names = root.texts("tensorName");
  IndexByName indexes;
  for (const std::string& name : names) indexes.emplace(name, std::ssize(indexes));
  const std::span<Record> ops = root.records("oplists");
  std::vector<const Node*> nodes(ops.size());
  for (const Node& node : graph.main()) nodes[node.origins.front()] = &node;
  std::vector<bool> isUnreadInput(names.size());
  for (const Value* input : graph.main().arguments()) isUnreadInput[indexes.at(input->name)] = input->uses().empty();

  Records kept;
  for (size_t place = 0; place < ops.size(); ++place) {
    Record& op = ops[place];
    const Ints operands = op.ints("inputIndexes");
    // A Session lists only the inputs that some op reads.
    const bool listsInput = op.member("type") == "Identity" && operands.size() == 1 && isUnreadInput[operands.front()];
    if (nodes[place] != nullptr) updateOp(op, *nodes[place], indexes);
    if (nodes[place] != nullptr || listsInput || op.member("type") == "Input") kept.push_back(std::move(op));
  }
  return kept;
}

// Drops the tensors that no op writes, so that asking the runtime for one is an error.
void renumberTensors(Record& root) {
  const std::span<const std::string> names = root.texts("tensorName");
  std::vector<bool> isWritten(names.size());
  for (const Record& op : root.records("oplists")) {
    for (const int64_t index : op.ints("outputIndexes")) isWritten[index] = true;
  }
  Texts keptNames;
  Ints numbers;
  for (size_t index = 0; index < names.size(); ++index) {
    numbers.push_back(std::ssize(keptNames));
    if (isWritten[index]) keptNames.push_back(names[index]);
  }
  for (Record& op : root.records("oplists")) {
    for (const char* list : {"inputIndexes", "outputIndexes"}) {
      Ints indexes = op.ints(list);
      for (int64_t& index : indexes) index = numbers[index];
      if (!indexes.empty()) op.setInts(list, indexes);
    }
  }
  Records descriptions;
  for (Record& entry : root.records("extraTensorDescribe")) {
    const int64_t index = entry.integer("index");
    entry.set("index", numbers[index]);
    if (isWritten[index]) descriptions.push_back(std::move(entry));
  }
  root.remove("extraTensorDescribe");
  if (!descriptions.empty()) root.set("extraTensorDescribe", std::move(descriptions));
  if (root.integer("tensorNumber") != 0) root.set("tensorNumber", static_cast<int64_t>(keptNames.size()));
  root.set("tensorName", std::move(keptNames));
}

}  // namespace

void updateNet(Record& root, const Graph& graph) {
  root.set("oplists", survivingOps(root, graph));
  renumberTensors(root);
}

}  // namespace tomnn
