// A node's named parameters. A neutral op's are declared as keys, and an mnn.* op's are paths in the schema.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "ir/constant.hpp"

namespace tomnn {

// A flag is the integer 0 or 1.
using AttributeValue = std::variant<int64_t, float, std::string, Ints, Floats, ConstantPtr>;

template <class Variant, class T>
inline constexpr size_t kIndexIn = 0;
template <class First, class... Rest, class T>
inline constexpr size_t kIndexIn<std::variant<First, Rest...>, T> =
    std::is_same_v<First, T> ? 0 : 1 + kIndexIn<std::variant<Rest...>, T>;

struct AttributeDef {
  std::string_view name;
  size_t kind;  // An index into AttributeValue.
  bool isRequired;
};

// Declares an attribute that reads as a T. A flag is false by default; any other without a default is required.
template <class T>
struct Key : AttributeDef {
  using Stored = std::conditional_t<std::is_same_v<T, bool>, int64_t, T>;
  using Default = std::conditional_t<std::is_arithmetic_v<T>, T,
                                     std::conditional_t<std::is_same_v<T, std::string>, const char*, std::monostate>>;

  constexpr explicit Key(std::string_view spelling) : AttributeDef{spelling, kKind, !std::is_same_v<T, bool>} {}
  constexpr Key(std::string_view spelling, Default usual) : AttributeDef{spelling, kKind, false}, fallback(usual) {}

  static constexpr size_t kKind = kIndexIn<AttributeValue, Stored>;
  Default fallback{};
};

struct Attribute {
  template <class T>
  Attribute(const Key<T>& key, std::type_identity_t<T> content)
      : name(key.name), value(std::in_place_type<typename Key<T>::Stored>, std::move(content)) {}
  Attribute(std::string_view key, AttributeValue content) : name(key), value(std::move(content)) {}
  Attribute(std::string_view key, std::integral auto number) : name(key), value(static_cast<int64_t>(number)) {}
  Attribute(std::string_view key, const char* text) : name(key), value(std::string(text)) {}

  std::string name;
  AttributeValue value;
};

// The getters fail with Code::Internal when an attribute without a default is absent or of another kind.
class Attributes {
 public:
  Attributes() = default;
  Attributes(std::initializer_list<Attribute> entries) : entries_(entries) {}

  bool has(const AttributeDef& key) const;
  void remove(const AttributeDef& key) { remove(key.name); }
  // A number or a text by value, and a list or a constant by reference.
  template <class T>
  decltype(auto) get(const Key<T>& key) const {
    const auto* given = std::get_if<typename Key<T>::Stored>(find(key.name));
    if (given == nullptr && key.isRequired) refuse(key.name);
    if constexpr (std::is_same_v<typename Key<T>::Default, std::monostate>) {
      return given != nullptr ? *given : kEmpty<T>;
    } else {
      return given != nullptr ? T(*given) : T(key.fallback);
    }
  }

  // By name, for the fields of mnn.* ops.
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
  const T& field(std::string_view name) const;
  [[noreturn]] static void refuse(std::string_view name);
  template <class T>
  static inline const T kEmpty{};

  std::vector<Attribute> entries_;
};

}  // namespace tomnn
