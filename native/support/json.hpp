// Writes JSON text, which is always valid UTF-8.
#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tomnn::json {

std::string quoted(std::string_view text);
// Of items that are JSON already.
std::string array(const std::vector<std::string>& items);

template <class Items, class ToJson>
std::string array(const Items& items, const ToJson& toJson) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const auto& item : items) texts.push_back(toJson(item));
  return array(texts);
}

class Object {
 public:
  // `value` is JSON already.
  Object& add(std::string_view name, const std::string& value);
  Object& addText(std::string_view name, std::string_view text) { return add(name, quoted(text)); }
  Object& addIfAny(std::string_view name, std::string_view text) { return text.empty() ? *this : addText(name, text); }
  Object& addFlag(std::string_view name, bool flag) { return add(name, flag ? "true" : "false"); }
  std::string text() const;

 private:
  std::vector<std::string> members_;
};

}  // namespace tomnn::json

// The types that reports are made of.
namespace tomnn {

inline std::string toJson(const std::string& text) { return json::quoted(text); }
inline std::string toJson(std::same_as<bool> auto flag) { return flag ? "true" : "false"; }
inline std::string toJson(int64_t number) { return std::to_string(number); }
inline std::string toJson(uint64_t number) { return std::to_string(number); }
// With the digits of a float; null for an infinity or a NaN.
std::string toJson(double number);

template <class... Alternatives>
std::string toJson(const std::variant<Alternatives...>& value) {
  return std::visit([](const auto& held) { return toJson(held); }, value);
}

template <class Item>
std::string toJson(const std::vector<Item>& items) {
  return json::array(items, [](const Item& item) { return toJson(item); });
}

template <class Item>
std::string toJson(const std::map<std::string, Item>& items) {
  json::Object object;
  for (const auto& [name, item] : items) object.add(name, toJson(item));
  return object.text();
}

template <class Item>
std::string toJson(const std::optional<Item>& item) {
  return item ? toJson(*item) : "null";
}

}  // namespace tomnn
