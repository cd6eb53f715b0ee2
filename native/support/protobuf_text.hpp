// Reads protobuf's text format without a schema. A BOM, CRLF, comments, either quote, <> for {}, [lists] and optional
// separators make no difference. All that is wrong fails with Code::DamagedFile, giving the line and column.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tomnn::protobuf {

// One `name: value` or `name { ... }`. A list gives one field for each of its entries.
struct TextField {
  enum class Kind : uint8_t { Word, String, Message };

  std::string name;
  Kind kind = Kind::Message;
  // A number, a flag or an enum's name as written; a string with its escapes resolved.
  std::string value = {};
  std::vector<TextField> fields = {};
  int64_t line = 1;
  int64_t column = 1;

  // Each fails when the value is of another kind.
  int64_t integer() const;
  double real() const;
  bool flag() const;
  const std::string& word() const;
  const std::string& text() const;
  const std::vector<TextField>& message() const;

  // "line 3, column 5: 'name' PROBLEM"
  [[noreturn]] void refuse(std::string_view problem) const;
};

// The outermost message, which has no name.
TextField parseText(std::string_view text);

// The name of the first field if a file that starts so can be in the text format, else empty. Never fails.
std::string_view firstTextField(std::string_view head);

}  // namespace tomnn::protobuf
