// PyTorch's tensors, which change in place and share their elements, over the graph's values, which do neither.
#pragma once

#include "import/torch/object.hpp"
#include "ops/builders/doubles.hpp"

namespace tomnn::torch {

// Fails because the model changes something that outlives the call.
[[noreturn]] void failStateful(std::string_view what);

// Thrown when the model changes a saved tensor that is not yet among its states.
struct NeedsState {
  std::string path;
};

// A saved tensor that the model changes, and that is therefore an input and an output.
struct State {
  Cell* tensor = nullptr;  // Null until it is read.
  Cell* owner = nullptr;   // Where its attribute is, if the model assigns to that.
  size_t index = 0;
};

class Tensors {
 public:
  Tensors(Heap& objects, Builder& builder) : heap(objects), build(builder), doubles(builder) {}

  Object fresh(Value* value, bool isContiguous);
  Object view(const Object& given, Lens lens, bool isContiguous);
  // Whether the two share their elements is not known, so a write to one makes the other unusable.
  void entangle(const Object& a, const Object& b);

  // What a tensor holds now. A number gives a scalar.
  Value* read(const Object& object);
  // The value has the tensor's shape and element type. Its parents and their other views see the change.
  void write(const Object& tensor, Value* value);
  // Makes the tensor stand for a view of itself from now on. Its earlier views stay as they are.
  void become(const Object& tensor, const Object& view);
  static Object current(Object object);
  // After a refused op that would have written to it.
  void block(const Object& tensor);

  Heap& heap;
  Builder& build;
  compose::Doubles doubles;
  std::map<std::string, State, std::less<>> states;  // By path.
  std::function<Value*(const std::string& name, const Type& type)> addInput;
  // A layer took an input without a batch axis, or the code added one after testing the rank, as torch.nn does.
  bool addedBatchAxis = false;

 private:
  Value* readRoot(Cell& root);
  void spoilTwins(Cell& root);
};

}  // namespace tomnn::torch
