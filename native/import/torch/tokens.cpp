#include "import/torch/tokens.hpp"

#include <algorithm>

#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn::torch {
namespace {

// A token takes a byte in the archive, or less, and up to two hundred in the tree.
constexpr size_t kMostTokens = 4'000'000;

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isLetter(char c) { return c == '_' || ((c | 32) >= 'a' && (c | 32) <= 'z') || static_cast<uint8_t>(c) >= 0x80; }

// The token at the start of `rest`, with any quotes.
std::pair<Token::Kind, size_t> measure(std::string_view rest) {
  const char first = rest[0];
  size_t end = 1;
  if (first == '"' || first == '\'') {
    while (end < rest.size() && rest[end] != first) end += rest[end] == '\\' ? 2 : 1;
    return end < rest.size() ? std::pair(Token::Kind::Text, end + 1) : std::pair(Token::Kind::Symbol, rest.size());
  }
  if (isLetter(first)) {
    while (end < rest.size() && (isLetter(rest[end]) || isDigit(rest[end]))) ++end;
    return {Token::Kind::Name, end};
  }
  if (!isDigit(first)) return {Token::Kind::Symbol, rest.starts_with("->") ? 2 : 1};
  const auto continues = [&](char c) {
    return isDigit(c) || isLetter(c) || c == '.' || ((c == '-' || c == '+') && rest[end - 1] == 'e');
  };
  while (end < rest.size() && continues(rest[end])) ++end;
  return {Token::Kind::Number, end};
}

}  // namespace

std::vector<Token> tokenize(std::string_view source) {
  std::vector<Token> tokens;
  std::vector<size_t> indents{0};
  int line = 1;
  int brackets = 0;
  size_t lineStart = 0;
  bool lineIsOpen = false;
  const auto indentTo = [&](size_t column) {
    for (; column < indents.back(); indents.pop_back()) tokens.push_back({Token::Kind::Dedent, {}, line});
    if (column == indents.back()) return;
    indents.push_back(column);
    tokens.push_back({Token::Kind::Indent, {}, line});
  };
  for (size_t at = 0; at <= source.size();) {
    if (tokens.size() > kMostTokens)
      fail(Code::LimitExceeded, cat("a source file of the archive has more than ", kMostTokens, " tokens"));
    const char c = at < source.size() ? source[at] : '\n';
    if (c == '\n') {
      if (brackets == 0 && std::exchange(lineIsOpen, false)) tokens.push_back({Token::Kind::Newline, {}, line});
      lineStart = ++at;
      ++line;
    } else if (c == ' ' || c == '\r' || c == '\t') {
      ++at;
    } else if (c == '#') {
      at = std::min(source.find('\n', at), source.size());
    } else {
      if (!std::exchange(lineIsOpen, true)) indentTo(at - lineStart);
      const auto [kind, size] = measure(source.substr(at));
      tokens.push_back(
          {kind, kind == Token::Kind::Text ? source.substr(at + 1, size - 2) : source.substr(at, size), line});
      brackets += c == '(' || c == '[' || c == '{' ? 1 : 0;
      brackets -= c == ')' || c == ']' || c == '}' ? 1 : 0;
      at += size;
    }
  }
  indentTo(0);
  tokens.push_back({Token::Kind::End, {}, line});
  return tokens;
}

std::string unescape(std::string_view text) {
  constexpr std::string_view kLetters = "abfnrtv";
  constexpr std::string_view kControls = "\a\b\f\n\r\t\v";
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\\' || at + 1 == text.size()) {
      plain += text[at];
    } else if (++at; isDigit(text[at]) && at + 2 < text.size()) {
      plain += static_cast<char>((text[at] - '0') * 64 + (text[at + 1] - '0') * 8 + text[at + 2] - '0');
      at += 2;
    } else {
      const size_t control = kLetters.find(text[at]);
      plain += control == std::string_view::npos ? text[at] : kControls[control];
    }
  }
  return plain;
}

}  // namespace tomnn::torch
