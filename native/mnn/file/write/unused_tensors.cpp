#include "mnn/file/write/unused_tensors.hpp"

#include <algorithm>

namespace tomnn {
namespace {

// Calls visit(table, field) for each list of the body's tensors.
void visitIndexLists(Record& body, const auto& visit) {
  for (Record& op : body.records(opListOf(body))) {
    for (const char* list : {"inputIndexes", "outputIndexes"}) visit(op, list);
  }
  if (body.type() == "Net") return;
  for (const char* list : {"inputs", "outputs"}) visit(body, list);
}

}  // namespace

void dropUnusedTensors(Record& body, const Record& source) {
  const std::span<const std::string> names = body.texts(tensorListOf(body));
  std::vector<bool> isUsed(names.size());
  visitIndexLists(body, [&](const Record& table, const char* list) {
    for (const int64_t index : table.ints(list)) {
      if (index >= 0) isUsed[index] = true;
    }
  });
  const auto hasLostOne = [&](const Record& op) {
    return std::ranges::any_of(op.ints("outputIndexes"), [&](int64_t index) { return !isUsed[index]; });
  };
  if (std::ranges::none_of(source.records(opListOf(source)), hasLostOne)) return;

  Texts keptNames;
  Ints numbers;
  for (size_t index = 0; index < names.size(); ++index) {
    numbers.push_back(std::ssize(keptNames));
    if (isUsed[index]) keptNames.push_back(names[index]);
  }
  body.set(tensorListOf(body), std::move(keptNames));
  visitIndexLists(body, [&](Record& table, const char* list) {
    Ints indexes = table.ints(list);
    for (int64_t& index : indexes) index = index < 0 ? index : numbers[index];
    if (!indexes.empty()) table.setInts(list, indexes);
  });
  Records& descriptions = body.list<Records>("extraTensorDescribe");
  std::erase_if(descriptions, [&](const Record& entry) { return !isUsed[entry.integer("index")]; });
  for (Record& entry : descriptions) entry.set("index", numbers[entry.integer("index")]);
  if (descriptions.empty()) body.remove("extraTensorDescribe");
}

}  // namespace tomnn
