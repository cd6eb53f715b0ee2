// Decision trees, as tables that all samples go through a level at a time.
#pragma once

#include <array>

#include "ops/builder.hpp"

namespace tomnn::onnx {

class Forest {
 public:
  // In the order of TreeEnsemble's numbers.
  enum class Test : uint8_t { AtMost, Below, AtLeast, Above, Equal, Differs };
  enum class Aggregate : uint8_t { Average, Sum, Min, Max };

  // Nodes are leaves until they are given a test.
  Forest(size_t nodes, int64_t targets);
  int64_t addNode();
  void setTest(int64_t node, Test test, int64_t feature, float threshold, int64_t ifTrue, int64_t ifFalse,
               bool nanIsTrue);
  void addWeight(int64_t node, int64_t target, float weight);
  // [samples, features] -> [samples, targets]
  Value* apply(Builder& build, Value* x, const Ints& roots, Aggregate aggregate) const;

 private:
  struct Weight {
    int64_t node;
    int64_t target;
    float value;
  };

  void checkNode(int64_t node) const;
  int64_t depth() const;

  int64_t targets_;
  Ints features_;
  Floats thresholds_;
  // For a feature that is below the threshold, equal to it, above it or NaN. A leaf leads to itself.
  std::vector<std::array<int64_t, 4>> next_;
  std::vector<Weight> weights_;
};

}  // namespace tomnn::onnx
