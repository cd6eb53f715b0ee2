// What a name in an ONNX graph stands for.
#pragma once

#include <memory>
#include <vector>

#include "import/onnx/data_type.hpp"
#include "ops/builders/tensor_list.hpp"

namespace tomnn::onnx {

// A tensor, a sequence, or nothing, which is an absent input.
struct Item {
  Value* tensor = nullptr;
  DataType type = DataType::Undefined;
  std::shared_ptr<const compose::TensorList> sequence = {};
  // For an optional: a boolean scalar. The tensor or the sequence means nothing when it is false.
  Value* isPresent = nullptr;
  // The tensor was cast to float16 or bfloat16, and still has all the digits that it had.
  bool isUnrounded = false;
  // It stands in for the result of a node that was refused, or depends on one.
  bool isGuessed = false;

  bool isAbsent() const { return tensor == nullptr && sequence == nullptr; }
  // Fails with Code::InvalidGraph when it is something else.
  Value* asTensor() const;
  const compose::TensorList& asSequence() const;
  // The tensor, with the rounding that its type asks for.
  Value* rounded(Builder& build) const;

  static Item of(Value* tensor) { return {tensor, dataTypeOf(tensor->type.element)}; }
  static Item of(compose::TensorList list, DataType type) {
    return {nullptr, type, std::make_shared<compose::TensorList>(std::move(list))};
  }
};

using Items = std::vector<Item>;

// How items cross into or out of a branch or a loop, which take plain values only.
class Crossing {
 public:
  // The first items that it is given set the form of all others.
  Values flatten(Builder& build, const Items& items);
  // Takes as many values from the front as `flatten` gives.
  Items restore(const Values& values) const;
  size_t valueCount() const;
  // Whether `flatten` has met a sequence with tensors that the earlier ones' type did not cover, since the last call.
  bool takeWidened() { return std::exchange(widened_, false); }

 private:
  struct Form {
    DataType type;
    bool isSequence;
    bool isOptional;
    std::optional<Type> itemType = {};
  };

  std::optional<std::vector<Form>> forms_;
  bool widened_ = false;
};

}  // namespace tomnn::onnx
