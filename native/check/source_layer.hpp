// The source's nodes that make one shared tensor from the shared tensors before it. The file may have fused them.
#pragma once

#include <string>
#include <vector>

#include "ir/graph.hpp"

namespace tomnn::check {

class SourceLayer {
 public:
  // `isShared` is by Value::id. When it is empty, the layer is all that the value depends on.
  SourceLayer(const Value& value, const std::vector<bool>& isShared);

  // The one that does the work, such as the convolution before a batch norm and a ReLU.
  SourceNode principal() const;
  // The names of a few of the others.
  std::vector<std::string> companions() const;

  bool hasAnyOf(const std::vector<uint32_t>& sources) const;

  // For each of its quantisers, how far the value moves when that rounds a near tie the other way.
  std::vector<double> quantizationSteps() const;
  // Whether the least change of a float can change a result by much: a tie in ArgMax, a threshold, a rounding.
  bool hasJumps() const;
  bool hasJumpsInBodies() const;

 private:
  const Value& value_;
  std::vector<const Node*> nodes_;  // The nearest first.
};

}  // namespace tomnn::check
