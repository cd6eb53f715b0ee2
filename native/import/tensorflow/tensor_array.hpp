// A TensorArray or a TensorList, made of plain values: its elements are the rows of one tensor. Where they may differ
// in shape, each row is padded to the largest, and a table holds the true sizes.
#pragma once

#include <span>

#include "ops/builder.hpp"

namespace tomnn::tensorflow {

// Lengths and positions are integer scalars.
class TensorArray {
 public:
  // `item` is what the model declares of the elements. One that was never written reads as zeros.
  static TensorArray blank(Builder& build, Value* length, Type item);
  static TensorArray ofRows(Value* rows);

  // Whether a write past the end makes it longer.
  bool grows = false;

  Value* length(Builder& build) const;
  Value* read(Builder& build, Value* position) const;
  Value* stacked(Builder& build) const;
  // Along the elements' first axis.
  Value* concatenated(Builder& build) const;

  TensorArray picked(Builder& build, Value* positions) const;
  TensorArray written(Builder& build, Value* position, Value* item) const;
  TensorArray scattered(Builder& build, Value* positions, Value* items) const;
  TensorArray resized(Builder& build, Value* length) const;
  // With more known of the elements of a blank one.
  TensorArray declaring(const Type& item) const;

  // Blank, plain or padded: 0, 1 or 2. Two arrays of one form have parts that fit each other.
  int form() const { return isBlank() ? 0 : sizes_ == nullptr ? 1 : 2; }
  // The values that carry it through a branch or a loop.
  Values parts() const;
  TensorArray withParts(std::span<Value* const> parts) const;
  // The same array with at least the form of `other`, which may belong to a region that is gone. An open size that
  // the new rows need is taken from one of the `witnesses`, if it has it.
  TensorArray widenedLike(Builder& build, const TensorArray& other, const Values& witnesses = {}) const;

 private:
  Value* rows(Builder& build) const;
  Value* sizes(Builder& build) const;
  bool isBlank() const { return rows_ == nullptr; }

  Value* length_ = nullptr;  // While it is blank.
  Type item_;
  Value* rows_ = nullptr;
  Value* sizes_ = nullptr;  // i64[length, rank], or null when the rows are not padded.
};

}  // namespace tomnn::tensorflow
