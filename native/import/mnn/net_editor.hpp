// Gives a Net's record a new list of ops, and the tensors that they need.
#pragma once

#include <unordered_set>

#include "ops/mnn/enum_fields.hpp"

namespace tomnn::mnn_file {

class NetEditor {
 public:
  explicit NetEditor(Record& root);

  int64_t tensorCount() const { return std::ssize(names_); }
  std::string nameOf(int64_t tensor) const { return names_[tensor]; }
  // Returns its index. A name that is taken gets a number.
  int64_t addTensor(std::string_view name);

  void append(Record op) { ops_.push_back(std::move(op)); }
  void append(std::string_view type, std::string_view name, int64_t input, int64_t output);
  // Gives the last op a parameter table, and returns that.
  Record& addParameters(std::string_view table);

  // The record is unchanged until then.
  void finish();

 private:
  Record& root_;
  Records ops_;
  Texts names_;
  std::unordered_set<std::string> taken_;
};

// Such as "Op".
const reflection::Object& tableNamed(std::string_view name);

}  // namespace tomnn::mnn_file
