// Splits the source that PyTorch writes into an archive.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tomnn::torch {

struct Token {
  enum class Kind : uint8_t { Name, Number, Text, Symbol, Newline, Indent, Dedent, End };

  Kind kind;
  std::string_view text;  // A string's is without its quotes, and with its escapes.
  int line;
};

// The tokens refer to `source`. Line breaks inside brackets give none.
std::vector<Token> tokenize(std::string_view source);
std::string unescape(std::string_view text);

}  // namespace tomnn::torch
