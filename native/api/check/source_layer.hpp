// The source's nodes that make one shared tensor from the shared tensors before it. The file may have fused them.
#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "eval/run.hpp"

namespace tomnn::check {

using ValueSet = std::unordered_set<const Value*>;

class SourceLayer {
 public:
  // It reaches into the bodies of its nodes. With `shared` null, it is the value's own node alone.
  SourceLayer(const Value& value, const ValueSet* shared);

  // The shared tensors that it reads.
  const std::vector<const Value*>& inputs() const { return inputs_; }
  Precision precision(const Program& source) const;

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
  std::vector<const Value*> inputs_;
};

}  // namespace tomnn::check
