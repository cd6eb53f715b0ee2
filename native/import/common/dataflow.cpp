#include "import/common/dataflow.hpp"

#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn {

void Dataflow::addNode(std::string_view name, NameSpan reads, NameSpan writes) {
  const auto index = static_cast<uint32_t>(nodes_.size());
  nodes_.push_back({name, reads});
  for (const std::string_view tensor : writes) {
    if (tensor.empty()) continue;
    const auto [entry, isNew] = tensors_.emplace(tensor, Produced{index});
    if (isNew) continue;
    fail(Code::InvalidGraph, cat("the tensor '", tensor, "' has two producers, the nodes '",
                                 nodes_[entry->second.node].name, "' and '", name, "'"));
  }
}

bool Dataflow::needs(std::string_view name) const {
  const auto found = tensors_.find(name);
  return found != tensors_.end() && found->second.needed;
}

std::vector<bool> Dataflow::markNeeded(NameSpan wanted, const IsGiven& isGiven) {
  for (auto& [name, tensor] : tensors_) tensor.needed = false;
  std::vector<bool> needed(nodes_.size());
  std::vector<uint32_t> pending;
  const auto need = [&](NameSpan names, const Links* reader) {
    for (const std::string_view name : names) {
      if (name.empty() || isGiven(name)) continue;
      const auto found = tensors_.find(name);
      if (found == tensors_.end()) {
        fail(Code::InvalidGraph, reader != nullptr
                                     ? cat("the node '", reader->name, "' reads '", name, "', which nothing produces")
                                     : cat("nothing produces the output '", name, "'"));
      }
      found->second.needed = true;
      if (!needed[found->second.node]) pending.push_back(found->second.node);
      needed[found->second.node] = true;
    }
  };
  need(wanted, nullptr);
  while (!pending.empty()) {
    const Links& node = nodes_[pending.back()];
    pending.pop_back();
    need(node.reads, &node);
  }
  return needed;
}

std::vector<uint32_t> Dataflow::schedule(NameSpan wanted, const IsGiven& isGiven) {
  const std::vector<bool> needed = markNeeded(wanted, isGiven);
  enum class State : uint8_t { Waiting, Open, Placed };
  std::vector<State> states(nodes_.size());
  std::vector<uint32_t> order;
  std::vector<std::pair<uint32_t, size_t>> path;  // Open nodes, each with the read to look at next.
  for (uint32_t first = 0; first < nodes_.size(); ++first) {
    if (needed[first] && states[first] == State::Waiting) path.emplace_back(first, 0);
    while (!path.empty()) {
      auto& [node, next] = path.back();
      states[node] = State::Open;
      if (next == nodes_[node].reads.size()) {
        states[node] = State::Placed;
        order.push_back(node);
        path.pop_back();
        continue;
      }
      const auto read = tensors_.find(nodes_[node].reads[next++]);
      if (read == tensors_.end() || !read->second.needed) continue;
      const uint32_t producer = read->second.node;
      if (states[producer] == State::Open) {
        fail(Code::InvalidGraph, cat("the graph has a cycle: the node '", nodes_[producer].name,
                                     "' depends on its own result '", read->first, "'"));
      }
      if (states[producer] == State::Waiting) path.emplace_back(producer, 0);
    }
  }
  return order;
}

}  // namespace tomnn
