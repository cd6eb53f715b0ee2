// One call of an op, as its importer sees it. An argument that the importer did not read is a blocker.
#pragma once

#include <optional>
#include <string>

#include "import/torch/tensors.hpp"

namespace tomnn::torch {

struct Arguments {
  Objects positional;
  Objects keywords = {};  // Names and values in turn.
};

// Thrown when an input that was taken for floats is used as indexes or as a mask.
struct WrongElement {
  std::string input;
  Element wanted;
};

// PyTorch leaves trailing defaults out, and names only the arguments that must be named.
class AtenCall {
 public:
  AtenCall(Tensors& all, Arguments arguments, int64_t archiveVersion);

  const Arguments& arguments() const { return arguments_; }
  size_t size() const { return arguments_.positional.size(); }
  // Without counting as a read. None past the end.
  Object peek(size_t index) const { return index < size() ? arguments_.positional[index] : Object::none(); }
  bool has(size_t index) const { return !peek(index).is(Kind::None); }
  Object at(size_t index);
  Object keyword(std::string_view name);
  void ignore(size_t index) { at(index); }
  void ignoreFrom(size_t first);
  // Fails when an argument other than None was not read.
  void checkAllRead() const;
  [[noreturn]] static void refuse(std::string_view what);

  // Another op, on other arguments.
  Object apply(std::string_view op, Objects positional, Objects keywords = {});
  // The first `count` arguments, with None for those that are left out.
  Objects leading(size_t count);
  Object listOf(const Ints& numbers);

  // A number gives a scalar.
  Value* tensor(size_t index) { return tensors.read(at(index)); }
  Value* optionalTensor(size_t index) { return has(index) ? tensor(index) : nullptr; }
  Value* floats(size_t index) { return tensors.build.cast(tensor(index), Element::F32); }
  // For a row that names a neutral op or a builder.
  Value* input(size_t index) { return floats(index); }
  Value* indexes(size_t index) { return demand(tensor(index), Element::I64); }
  Value* mask(size_t index) { return demand(tensor(index), Element::Bool); }
  // Casts integers; floats throw WrongElement.
  Value* demand(Value* x, Element wanted);
  Values tensorList(size_t index);
  // The two parts along a last axis, of a complex tensor or a real one.
  Value* pairs(size_t index);
  // The first argument as a batch with that many spatial axes. An axis that this adds is taken off the results again.
  Value* batch(int64_t axes);

  // These must be known at conversion time. Without a fallback, the argument is required.
  int64_t integer(size_t index, std::optional<int64_t> fallback = {});
  float real(size_t index, std::optional<float> fallback = {}) { return realOf(at(index), fallback); }
  static float realOf(const Object& number, std::optional<float> fallback);
  bool flag(size_t index, bool fallback = false) { return integer(index, fallback ? 1 : 0) != 0; }
  std::string_view text(size_t index, std::string_view fallback = {});
  // One integer is a list too, and None an empty one.
  Ints ints(size_t index);
  // With an entry for each of `axes`.
  Ints perAxis(size_t index, int64_t axes, const Ints& fallback);

  // These may be known only at run time.
  Operand operand(size_t index, int64_t fallback = 0) { return has(index) ? operandOf(at(index)) : fallback; }
  Operand operandOf(const Object& integer);
  Operands sizes(size_t index);

  // The keyword `dtype`.
  Element dtype(Element fallback) { return elementOf(keyword("dtype"), fallback); }
  static Element elementOf(const Object& dtype, Element fallback);
  static int64_t dtypeOf(Element element);
  static bool isComplexType(const Object& dtype) {
    return dtype.is(Kind::Int) && dtype.integer >= 8 && dtype.integer <= 10;
  }

  // A new tensor. PyTorch lays it out like its operands.
  Object result(Value* value);
  Object complex(Value* pairs) { return tensors.fresh(pairs, false).viewedAs(Kind::Complex); }
  // For an op whose other results serve training alone.
  Object firstOf(const Object& first, size_t count);
  Object tuple(const Values& values);

  Tensors& tensors;
  Heap& heap;
  const int64_t version;
  std::string_view name;  // Of the row, for a function that serves several.
  bool isInPlace = false;

 private:
  Arguments arguments_;
  std::vector<bool> isRead_;  // The positional arguments, then the keywords' items.
  bool operandsAreContiguous_ = true;
  bool addedBatch_ = false;
};

// Counts from the front if x's rank is known.
int64_t axisOf(const Value* x, int64_t axis);
Ints inverted(const Ints& perm);
// The element type that PyTorch's promotion gives.
Element promoted(AtenCall& call, const Objects& operands);
// The arguments at these places, cast to that type.
Values promotedOperands(AtenCall& call, std::initializer_list<size_t> indexes);

}  // namespace tomnn::torch
