// The tokens of a JSON file, read through a window.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/protobuf.hpp"
#include "vfs/file.hpp"

namespace tomnn::mnn_file {

class JsonScanner {
 public:
  explicit JsonScanner(const File& file);

  // The next character that is no white space; 0 at the end of the file.
  char peek();
  bool take(char sign);
  void expect(char sign);
  // Steps through an object or a list whose opening sign was taken: `for (bool first = true; more('}', first);)`.
  bool more(char closing, bool& isFirst);
  // With its escapes resolved, MNNConvert's \x included.
  std::string text();
  // A number or a name, with or without quotes. It lasts until the next call.
  const std::string& word();
  void skipValue();
  void expectEnd();

  uint64_t position() const { return position_; }
  void moveTo(uint64_t position) { position_ = position; }
  // Fails with Code::DamagedFile, at the latest token.
  [[noreturn]] void refuse(std::string_view problem, std::string hint = {});

 private:
  bool atEnd() const { return position_ == window_.fileSize(); }
  char current() { return atEnd() ? '\0' : static_cast<char>(window_.byteAt(position_)); }
  char nextInText();
  uint32_t hexadecimal(int digits);
  void appendEscape(std::string& out);

  protobuf::Window window_;
  uint64_t position_ = 0;
  uint64_t tokenStart_ = 0;
  std::string word_;
};

}  // namespace tomnn::mnn_file
