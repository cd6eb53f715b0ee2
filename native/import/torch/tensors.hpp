// PyTorch's tensors, which change in place and share their elements, over the graph's values, which do neither.
#pragma once

#include "import/torch/object.hpp"

namespace tomnn::torch {

// Fails because the model changes something that outlives the call.
[[noreturn]] void failStateful(std::string_view what);

class Tensors {
 public:
  Tensors(Heap& objects, Builder& builder) : heap(objects), build(builder) {}

  Object fresh(Value* value, bool isContiguous);
  Object view(const Object& parent, Lens lens, bool isContiguous);
  // Whether the two share their elements is not known, so a write to one makes the other unusable.
  void entangle(const Object& a, const Object& b);

  // What a tensor holds now. A number gives a scalar.
  Value* read(const Object& object);
  // The value has the tensor's shape and element type. Its parents and their other views see the change.
  void write(const Object& tensor, Value* value);
  // After a refused op that would have written to it.
  void block(const Object& tensor);

  Heap& heap;
  Builder& build;

 private:
  Value* readRoot(Cell& root);
  void spoilTwins(Cell& root);
};

}  // namespace tomnn::torch
