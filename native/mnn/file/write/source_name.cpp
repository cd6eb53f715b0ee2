#include "mnn/file/write/source_name.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace tomnn {
namespace {

// Each framework has its own spellings of these ops.
bool hasWeights(const SourceNode& node) {
  constexpr auto kStems =
      std::to_array<std::string_view>({"conv", "matmul", "gemm", "linear", "addmm", "fully", "innerproduct", "einsum",
                                       "attention", "lstm", "gru", "rnn"});
  std::string op = node.op;
  for (char& letter : op) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return std::ranges::any_of(kStems, [&](std::string_view stem) { return op.find(stem) != std::string::npos; });
}

// A fused node also stands for the batch norm, the activation and the movements around it.
const SourceNode* principalOf(const Node& node) {
  if (node.origins.empty()) return nullptr;
  const std::vector<SourceNode>& sources = node.parent()->graph().sources;
  const auto found = std::ranges::find_if(node.origins, [&](uint32_t origin) { return hasWeights(sources[origin]); });
  return &sources[found != node.origins.end() ? *found : node.origins.front()];
}

}  // namespace

std::string sourceNameOf(const Layer& layer) {
  if (layer.subgraph) return std::string(layer.name);
  const Node& node = layer.node;
  const SourceNode* source = nullptr;
  if (node.is(op::Constant)) {
    if (!node.result()->name.empty()) return node.result()->name;
    for (const Use& use : node.result()->uses()) source = source != nullptr ? source : principalOf(*use.node);
  }
  if (source == nullptr) source = principalOf(node);
  return source != nullptr && !source->name.empty() ? source->name : std::string(layer.name);
}

}  // namespace tomnn
