// Finds the source nodes that some tensors need, and an order to import them in.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace tomnn {

using Names = std::vector<std::string_view>;

// Views of names that outlive it. An empty name is no tensor. All that is wrong fails with Code::InvalidGraph.
class Dataflow {
 public:
  using NameSpan = std::span<const std::string_view>;
  // Whether a tensor is there without its producer: an input, a weight, a cut.
  using IsGiven = std::function<bool(std::string_view name)>;

  // Nodes may come in any order, and are numbered as they come. Fails when a tensor gets a second producer.
  void addNode(std::string_view name, NameSpan reads, NameSpan writes);

  // The nodes that `wanted` needs, each after its producers and otherwise in their own order. Fails on a cycle, and on
  // a tensor that is neither produced nor given.
  std::vector<uint32_t> schedule(NameSpan wanted, const IsGiven& isGiven);

  bool produces(std::string_view name) const { return tensors_.contains(name); }
  // Whether the last schedule needs the tensor from its producer.
  bool needs(std::string_view name) const;

 private:
  struct Links {
    std::string_view name;
    NameSpan reads;
  };
  struct Produced {
    uint32_t node;
    bool needed = false;
  };

  std::vector<bool> markNeeded(NameSpan wanted, const IsGiven& isGiven);

  std::vector<Links> nodes_;
  std::unordered_map<std::string_view, Produced> tensors_;
};

}  // namespace tomnn
