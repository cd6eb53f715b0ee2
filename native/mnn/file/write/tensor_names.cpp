#include "mnn/file/write/tensor_names.hpp"

#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "support/text.hpp"

namespace tomnn {
namespace {

Values valuesByPriority(const Region& main) {
  Values values = main.arguments();
  const auto add = [&](const Values& more) { values.insert(values.end(), more.begin(), more.end()); };
  add(main.results());
  for (const Node* node : allNodes(main)) {
    add(node->results());
    for (const Region* region : node->regions()) add(region->arguments());
  }
  return values;
}

std::string_view stemOf(const Value& value) {
  if (!value.name.empty()) return value.name;
  if (value.producer() == nullptr) return "Input";
  const std::string_view op = value.producer()->op->name;
  return op.substr(op.find('.') + 1);
}

}  // namespace

std::vector<std::string> uniqueTensorNames(const Graph& graph) {
  const Values values = valuesByPriority(graph.main());
  std::vector<std::string> names(graph.valueIdLimit());
  std::unordered_set<std::string_view> taken(values.size());
  for (const Value* value : values) {
    if (!value->name.empty() && taken.insert(value->name).second) names[value->id()] = value->name;
  }
  std::unordered_map<std::string_view, int64_t> lastNumbers;
  for (const Value* value : values) {
    std::string& name = names[value->id()];
    if (!name.empty()) continue;
    const std::string_view stem = stemOf(*value);
    int64_t& number = lastNumbers[stem];
    do {
      name = cat(stem, "_", ++number);
    } while (!taken.insert(name).second);
  }
  return names;
}

}  // namespace tomnn
