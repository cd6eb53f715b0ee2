#include "mnn/code/scope.hpp"

#include <algorithm>

#include "support/diagnostic.hpp"

namespace tomnn::code {

Scope::Scope(const Record& graph)
    : graph_(&graph),
      ops_(graph.records(graph.type() == "Net" ? "oplists" : "nodes")),
      names_(graph.texts(graph.type() == "Net" ? "tensorName" : "tensors")),
      values_(names_.size()),
      grids_(names_.size()),
      isInput_(names_.size()) {
  for (size_t i = 0; i < names_.size(); ++i) tensorByName_.emplace(names_[i], static_cast<int64_t>(i));
  for (const Record& entry : graph.records("extraTensorDescribe")) {
    if (describesCodes(entry)) grids_[entry.integer("index")] = entry.child("quantInfo");
  }
  for (const Record& op : ops_) {
    if (op.member("type") == "Input") isInput_[op.ints("outputIndexes").front()] = true;
  }
}

int64_t Scope::tensorNamed(std::string_view name) const {
  const auto found = tensorByName_.find(name);
  if (found == tensorByName_.end()) fail(Code::InvalidGraph, cat("its subgraph has no tensor '", name, "'"));
  return found->second;
}

void Scope::feed(std::string_view name, const Operand& operand) {
  const auto found = tensorByName_.find(name);
  if (found != tensorByName_.end() && isInput_[found->second]) define(found->second, operand);
}

const Operand& Scope::valueOf(int64_t tensor) const {
  if (tensor < 0) fail(Code::InvalidGraph, "it leaves out an input, which Express cannot", "Use --driver.");
  if (values_[tensor].code.empty())
    fail(Code::InvalidGraph, cat("'", names_[tensor], "' is read before it is written"));
  return values_[tensor];
}

std::vector<std::vector<bool>> Scope::neededFor(const Ints& tensors) {
  std::vector<bool> isRead(names_.size());
  readers_.assign(names_.size(), 0);
  for (const int64_t tensor : tensors) {
    isRead[tensor] = true;
    readers_[tensor] = 2;
  }
  std::vector<std::vector<bool>> needed(ops_.size());
  for (size_t i = ops_.size(); i-- > 0;) {
    std::vector<bool> results;
    // An op may write a tensor again that an earlier one wrote.
    for (const int64_t tensor : ops_[i].ints("outputIndexes")) {
      results.push_back(isRead[tensor]);
      isRead[tensor] = false;
    }
    if (std::ranges::count(results, true) == 0) continue;
    needed[i] = std::move(results);
    const std::string_view type = ops_[i].member("type");
    for (const int64_t tensor : ops_[i].ints("inputIndexes")) {
      if (tensor < 0) continue;
      isRead[tensor] = true;
      readers_[tensor] += type == "If" || type == "While" || type == "Identity" ? 2 : 1;
    }
  }
  return needed;
}

}  // namespace tomnn::code
