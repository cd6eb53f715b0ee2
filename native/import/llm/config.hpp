// A model's settings under Transformers' names. It knows which were read, since any other might change the result.
#pragma once

#include <initializer_list>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "import/llm/json_value.hpp"
#include "ir/types.hpp"
#include "support/diagnostic.hpp"

namespace tomnn::llm {

// A getter fails with Code::UnsupportedModel for a setting that is absent or of another kind.
class Config {
 public:
  Config() = default;
  explicit Config(Json values) : values_(std::move(values)) {}

  // They stand in for absent settings, and not for null ones.
  void setDefaults(std::string_view json);

  const Json& operator[](std::string_view key);
  bool has(std::string_view key) { return !(*this)[key].isNull(); }
  int64_t size(std::string_view key, int64_t most = int64_t{1} << 24);
  int64_t sizeOr(std::string_view key, int64_t fallback) { return has(key) ? size(key) : fallback; }
  // Positive and finite.
  double number(std::string_view key);
  double numberOr(std::string_view key, double fallback) { return has(key) ? number(key) : fallback; }
  // False when absent.
  bool flag(std::string_view key);
  Floats numbers(std::string_view key, int64_t count);
  // Whether a list of layers has this one.
  bool lists(std::string_view key, int64_t layer);
  // The place of its value among `choices`.
  size_t choice(std::string_view key, std::initializer_list<std::string_view> choices);
  void ignore(std::initializer_list<std::string_view> keys) { read_.insert(keys.begin(), keys.end()); }
  [[noreturn]] static void refuse(std::string_view key, std::string_view problem);

  // An error for each unread setting that sounds as if it shaped the network, and a note of the rest.
  void reportUnread(std::vector<Diagnostic>& diagnostics) const;

 private:
  Json values_;
  Json defaults_;
  std::set<std::string, std::less<>> read_;
};

}  // namespace tomnn::llm
