// A list of tensors, such as an ONNX sequence, made of plain values. It is a list of Values for as long as its length
// and the positions used on it are known at conversion time. After that it is packed: all elements in one flat tensor,
// with a table of offsets and one of shapes.
#pragma once

#include <optional>
#include <span>

#include "ops/builder.hpp"

namespace tomnn::compose {

// Positions are integer scalars, and negative ones count from the end.
class TensorList {
 public:
  // How many values a packed list takes.
  static constexpr size_t kParts = 3;

  TensorList(Element element, Values items) : element_(element), items_(std::move(items)) {}
  // From what `pack` gave.
  TensorList(std::span<Value* const> parts, std::optional<Type> itemType);

  // The values that carry the list through a branch or a loop. Its tensors must have one rank.
  Values pack(Builder& build) const;
  // What is known of every tensor, with no symbol shared; empty when the list never held one.
  std::optional<Type> itemType() const;
  // Null once the list is packed.
  const Values* items() const { return isPacked() ? nullptr : &items_; }

  Value* length(Builder& build) const;
  Value* at(Builder& build, Value* position) const;
  // A null position is the end.
  TensorList inserted(Builder& build, Value* tensor, Value* position) const;
  TensorList erased(Builder& build, Value* position) const;
  Value* stacked(Builder& build, int64_t axis) const;
  Value* concatenated(Builder& build, int64_t axis) const;

  // The slices of x along an axis, with or without it.
  static TensorList unstack(Builder& build, Value* x, int64_t axis, bool keepAxis);
  // `sizes` is a vector, or one size for all pieces but a shorter last.
  static TensorList split(Builder& build, Value* x, int64_t axis, Value* sizes);

 private:
  bool isPacked() const { return data_ != nullptr; }
  TensorList packed(Builder& build) const { return isPacked() ? *this : TensorList(pack(build), itemType()); }
  // Empty unless the list and the position are both known. `slack` is 1 where the end is a position too.
  std::optional<ptrdiff_t> knownIndex(const Value* position, int64_t slack) const;
  Value* index(Builder& build, Value* position) const;
  int64_t itemRank() const;
  Value* shapeAt(Builder& build, Operand index) const;
  // What is read from a list that is not known to hold anything. Either that read never runs, or it is in a loop's body
  // that is built again once it has shown what it appends.
  Value* placeholder(Builder& build) const {
    return build.createTyped(op::Identity, {data_}, {}, {{element_}}).result();
  }

  Element element_;
  Values items_;
  Value* data_ = nullptr;
  Value* offsets_ = nullptr;  // i64[length + 1]
  Value* shapes_ = nullptr;   // i64[length * rank]
  std::optional<Type> itemType_;
};

// The item type of a list that is one of two.
std::optional<Type> uniteItems(const std::optional<Type>& a, const std::optional<Type>& b);

}  // namespace tomnn::compose
