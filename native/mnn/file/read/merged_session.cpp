#include "mnn/file/read/merged_session.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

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

// The ops and tensors that the net is to have.
struct Unpacked {
  Texts names;
  std::unordered_set<std::string> taken{names.begin(), names.end()};
  Records ops = {};

  // Returns its index. A name that is taken gets a number.
  int64_t addTensor(std::string name) {
    while (!taken.insert(name).second) name += cat("_", names.size());
    names.push_back(std::move(name));
    return std::ssize(names) - 1;
  }
};

// As in the files that tomnn writes, which so keep their tensors' names and quantisation entries.
bool sharesTensors(const Record& op, const Record& merged, const Unpacked& net) {
  return merged.integer("tensorNumber") == std::ssize(net.names) &&
         merged.ints("inputIndexes") == op.ints("inputIndexes") &&
         merged.ints("outputIndexes") == op.ints("outputIndexes");
}

void inlineRenumbered(const Record& op, Record& merged, Unpacked& net) {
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
        if (isNew) place->second = net.addTensor(std::string(inner.text("name")));
        index = place->second;
      }
      if (!indexes.empty()) inner.setInts(list, indexes);
    }
    net.ops.push_back(std::move(inner));
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!written.contains(innerOutputs[i])) failDamaged(op, cat("never writes its output ", i));
    // A tensor that is given out twice, or is an input too.
    if (outer[innerOutputs[i]] == outputs[i]) continue;
    Record& copy = net.ops.emplace_back(newOp(mnn_op::Identity));
    copy.setMember("defaultDimentionFormat", "NCHW");
    copy.set("name", std::string(op.text("name")));
    copy.setInts("inputIndexes", {outer[innerOutputs[i]]});
    copy.setInts("outputIndexes", {outputs[i]});
  }
}

}  // namespace

bool unpackSessions(Record& root) {
  const std::span<const Record> ops = root.records("oplists");
  if (std::ranges::none_of(ops, isSession)) return false;
  const bool isAlone = std::ranges::count_if(ops, [](const Record& op) { return op.member("type") != "Input"; }) == 1;
  Unpacked net{root.list<Texts>("tensorName")};
  for (Record& op : root.records("oplists")) {
    if (!isSession(op)) {
      net.ops.push_back(std::move(op));
      continue;
    }
    const ConstantPtr info = op.child("main")->numbers("info");
    if (!info) failDamaged(op, "is empty");
    Record merged = readMerged(*info);
    if (isAlone && sharesTensors(op, merged, net)) {
      for (Record& inner : merged.records("oplists")) net.ops.push_back(std::move(inner));
    } else {
      inlineRenumbered(op, merged, net);
    }
  }
  if (root.integer("tensorNumber") != 0) root.set("tensorNumber", std::ssize(net.names));
  root.set("oplists", std::move(net.ops));
  root.set("tensorName", std::move(net.names));
  return true;
}

}  // namespace tomnn::mnn_file
