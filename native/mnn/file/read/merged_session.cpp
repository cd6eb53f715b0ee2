#include "mnn/file/read/merged_session.hpp"

#include <algorithm>
#include <unordered_map>

#include "mnn/file/net_editor.hpp"
#include "mnn/file/read/readers.hpp"
#include "mnn/ops/ops.hpp"
#include "ops/custom.hpp"
#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn::mnn_file {
namespace {

bool isSession(const Record& op) {
  const Record* extra = parametersIf(op, mnn_op::Extra);
  return extra != nullptr && extra->text("engine") == "MNN" && extra->text("type") == "Session";
}

[[noreturn]] void failDamaged(const Record& op, std::string_view what) {
  fail(Code::DamagedFile, cat("the merged op '", op.text("name"), "' ", what));
}

// As in the files that tomnn writes, which so keep their tensors' names and quantisation entries.
bool sharesTensors(const Record& op, const Record& merged, const NetEditor& net) {
  return merged.integer("tensorNumber") == net.tensorCount() &&
         merged.ints("inputIndexes") == op.ints("inputIndexes") &&
         merged.ints("outputIndexes") == op.ints("outputIndexes");
}

void inlineRenumbered(const Record& op, Record& merged, NetEditor& net) {
  const Ints inputs = op.ints("inputIndexes");
  const Ints outputs = op.ints("outputIndexes");
  const Ints innerInputs = merged.ints("inputIndexes");
  const Ints innerOutputs = merged.ints("outputIndexes");
  if (inputs.size() != innerInputs.size() || outputs.size() != innerOutputs.size())
    failDamaged(op, "has other inputs or outputs than its graph");
  std::unordered_map<int64_t, int64_t> outer;
  for (size_t i = 0; i < inputs.size(); ++i) outer.emplace(innerInputs[i], inputs[i]);
  for (size_t i = 0; i < outputs.size(); ++i) outer.emplace(innerOutputs[i], outputs[i]);

  std::unordered_set<int64_t> written(innerInputs.begin(), innerInputs.end());
  for (Record& inner : merged.records("oplists")) {
    for (const int64_t index : inner.ints("outputIndexes")) written.insert(index);
    if (inner.text("name").empty()) inner.set("name", std::string(inner.member("type")));
    for (const char* list : {"inputIndexes", "outputIndexes"}) {
      Ints indexes = inner.ints(list);
      for (int64_t& index : indexes) {
        if (index < 0 || index >= merged.integer("tensorNumber")) failDamaged(op, cat("has no tensor ", index));
        const auto [place, isNew] = outer.emplace(index, 0);
        if (isNew) place->second = net.addTensor(inner.text("name"));
        index = place->second;
      }
      if (!indexes.empty()) inner.setInts(list, indexes);
    }
    net.append(std::move(inner));
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!written.contains(innerOutputs[i])) failDamaged(op, cat("never writes its output ", i));
    // A tensor that is given out twice, or is an input too.
    if (outer[innerOutputs[i]] != outputs[i])
      net.append(mnn_op::Identity, op.text("name"), {outer[innerOutputs[i]]}, outputs[i]);
  }
}

}  // namespace

bool unpackSessions(Record& root) {
  const std::span<const Record> ops = root.records("oplists");
  if (std::ranges::none_of(ops, isSession)) return false;
  const bool isAlone = std::ranges::count_if(ops, [](const Record& op) { return op.member("type") != "Input"; }) == 1;
  NetEditor net(root);
  for (Record& op : root.records("oplists")) {
    if (!isSession(op)) {
      net.append(std::move(op));
      continue;
    }
    const ConstantPtr info = op.child("main")->numbers("info");
    if (!info) failDamaged(op, "is empty");
    Record merged = readMerged(*info);
    if (isAlone && sharesTensors(op, merged, net)) {
      for (Record& inner : merged.records("oplists")) net.append(std::move(inner));
    } else {
      inlineRenumbered(op, merged, net);
    }
  }
  net.finish();
  return true;
}

}  // namespace tomnn::mnn_file
