// A message of a prototxt, with typed getters that remember what was read.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "ir/types.hpp"
#include "support/protobuf_text.hpp"

namespace tomnn::caffe {

using protobuf::TextField;
using ReadFields = std::unordered_set<const TextField*>;

// A getter without a fallback fails when its field is absent. Integers fit in 32 bits.
class Params {
 public:
  // A null message is an absent one, which has all the defaults.
  Params(const TextField* message, ReadFields& read) : message_(message), read_(&read) {}

  bool isPresent() const { return message_ != nullptr; }
  bool has(std::string_view name) const { return !all(name).empty(); }

  int64_t integer(std::string_view name, std::optional<int64_t> fallback = {}) const;
  int64_t positive(std::string_view name, std::optional<int64_t> fallback = {}) const;
  float real(std::string_view name, std::optional<float> fallback = {}) const;
  bool flag(std::string_view name, bool fallback) const;
  std::string_view text(std::string_view name, std::string_view fallback = {}) const;
  // An enum's value, given by name or by number. `names` are numbered from `first`, which is the default.
  std::string_view choice(std::string_view name, std::initializer_list<std::string_view> names, int first = 0) const;
  Params child(std::string_view name) const { return {one(name), *read_}; }

  Ints integers(std::string_view name) const;
  Floats reals(std::string_view name) const;
  std::vector<std::string_view> texts(std::string_view name) const;
  std::vector<Params> children(std::string_view name) const;

  std::vector<const TextField*> all(std::string_view name) const;
  // Null when absent.
  const TextField* one(std::string_view name) const;

  // For fields that do not change what inference computes.
  void ignore(std::initializer_list<std::string_view> names) const;
  // Fails with Code::UnsupportedAttribute, listing each field that no getter took.
  void requireAllRead() const;

 private:
  const TextField* given(std::string_view name, bool isRequired) const;
  void collectUnread(const TextField& message, std::vector<const TextField*>& unread) const;

  const TextField* message_;
  ReadFields* read_;
};

// Fails with Code::UnsupportedAttribute.
[[noreturn]] void refuseSetting(std::string_view what);

}  // namespace tomnn::caffe
