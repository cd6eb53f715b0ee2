// Gives the record of a Net or a SubGraphProto a new list of ops, and the tensors that they need.
#pragma once

#include <unordered_set>

#include "mnn/file/record.hpp"

namespace tomnn::mnn_file {

class NetEditor {
 public:
  explicit NetEditor(Record& body);

  std::span<Record> earlierOps() { return body_.records(opList_); }
  size_t opCount() const { return ops_.size(); }
  Record& lastOp() { return ops_.back(); }

  int64_t tensorCount() const { return std::ssize(names_); }
  std::string nameOf(int64_t tensor) const { return names_[tensor]; }
  // Returns its index. A name that is taken gets a number.
  int64_t addTensor(std::string_view name);
  void removeLastTensor() { names_.pop_back(); }

  void append(Record op) { ops_.push_back(std::move(op)); }
  void append(const OpDef& kind, std::string_view name, const Ints& inputs, int64_t output);
  Record& lastParameters() { return *lastOp().child("main"); }

  // The record is unchanged until then.
  void finish();

 private:
  Record& body_;
  const char* opList_;
  const char* nameList_;
  Records ops_;
  Texts names_;
  std::unordered_set<std::string> taken_;
};

}  // namespace tomnn::mnn_file
