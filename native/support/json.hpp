// Writes JSON text, which is always valid UTF-8.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tomnn::json {

std::string quoted(std::string_view text);
// null for an infinity or a NaN.
std::string number(double value);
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
