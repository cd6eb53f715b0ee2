// The JSON files of a model's folder, in memory.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "vfs/json_scanner.hpp"

namespace tomnn::llm {

struct Json {
  enum class Kind : uint8_t { Null, Flag, Number, Text, List, Object };

  static Json of(double number) { return {.kind = Kind::Number, .number = number}; }
  static Json of(std::string text) { return {.kind = Kind::Text, .text = std::move(text)}; }

  bool isNull() const { return kind == Kind::Null; }
  bool isTrue() const { return number != 0; }
  bool has(std::string_view key) const;
  // Null when there is no such member. Of equal keys the last counts, as in Python.
  const Json& operator[](std::string_view key) const;
  void set(std::string_view key, Json value);
  // Empty unless it is a whole number from 0 to `most`.
  std::optional<int64_t> count(int64_t most) const;

  Kind kind = Kind::Null;
  double number = 0;  // 0 or 1 for a flag.
  std::string text;
  std::vector<Json> items;        // Of a list or an object.
  std::vector<std::string> keys;  // One for each item of an object.
};

using JsonScanner = mnn_file::JsonScanner;

// The value at the scanner's place.
Json scanValue(JsonScanner& scanner);
// Lets `scan` read all of the file, and puts the file's name in front of what is wrong with it.
void scanFile(const File& file, const std::function<void(JsonScanner&)>& scan);
Json readJsonFile(const File& file);
// Of text in the converter's own source.
Json jsonOf(std::string_view text);

}  // namespace tomnn::llm
