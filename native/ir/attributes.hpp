// A node's named parameters.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "ir/constant.hpp"

namespace tomnn {

// A flag is the integer 0 or 1.
using AttributeValue = std::variant<int64_t, float, std::string, Ints, Floats, ConstantPtr>;

struct Attribute {
  Attribute(std::string_view key, AttributeValue content) : name(key), value(std::move(content)) {}
  Attribute(std::string_view key, std::integral auto number) : name(key), value(static_cast<int64_t>(number)) {}
  Attribute(std::string_view key, const char* text) : name(key), value(std::string(text)) {}

  std::string name;
  AttributeValue value;
};

// The getters fail with Code::Internal when the attribute is absent or of another kind.
class Attributes {
 public:
  Attributes() = default;
  Attributes(std::initializer_list<Attribute> entries) : entries_(entries) {}

  const AttributeValue* find(std::string_view name) const;
  bool has(std::string_view name) const { return find(name) != nullptr; }

  int64_t integer(std::string_view name) const;
  float real(std::string_view name) const;
  const std::string& text(std::string_view name) const;
  const Ints& ints(std::string_view name) const;
  const ConstantPtr& constant(std::string_view name) const;
  // False when absent.
  bool flag(std::string_view name) const { return has(name) && integer(name) != 0; }

  void set(Attribute attribute);
  void remove(std::string_view name);

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  bool empty() const { return entries_.empty(); }

  // Neither depends on the order. Constants compare by shape and identity.
  uint64_t hash() const;
  bool operator==(const Attributes& other) const;

 private:
  template <class T>
  const T& get(std::string_view name) const;

  std::vector<Attribute> entries_;
};

}  // namespace tomnn
