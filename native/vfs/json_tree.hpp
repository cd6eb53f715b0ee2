// A JSON file of moderate size, in memory as a whole.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "vfs/file.hpp"

namespace tomnn {

// What is malformed, missing or of another kind fails with Code::DamagedFile.
struct JsonTree {
  enum class Form : uint8_t { Null, Word, Text, List, Map };

  // Members named in `skipped` are left out, at any depth.
  static JsonTree read(const File& file, std::initializer_list<std::string_view> skipped = {});
  static JsonTree parse(std::string_view text);

  // A null tree when there is no such member.
  const JsonTree& find(std::string_view name) const;
  const JsonTree& at(std::string_view name) const;
  const JsonTree& at(size_t index) const;
  bool isNull() const { return form == Form::Null; }
  int64_t integer() const;
  double real() const;
  bool truth() const { return text == "true"; }

  Form form = Form::Null;
  std::string key;  // In the map that holds it.
  std::string text;
  std::vector<JsonTree> items;
};

}  // namespace tomnn
