#include "vfs/json_scanner.hpp"

#include <charconv>
#include <utility>

#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn::mnn_file {
namespace {

bool isSpace(char letter) { return letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t'; }

bool isInWord(char letter) {
  return (letter >= '0' && letter <= '9') || letter == '.' || letter == '-' || letter == '+' || letter == '_' ||
         (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

// For what a token starts with.
const char* hintForStray(char letter) {
  if (letter == '/' || letter == '#') return "JSON has no comments.";
  if (letter == '`') return "Remove the Markdown fence around the JSON.";
  return letter == '\'' || letter == '\xe2' ? "JSON's strings are in plain double quotes." : "";
}

void appendUtf8(std::string& out, uint32_t point) {
  const int more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  out += static_cast<char>((more == 0 ? 0 : 0xff80U >> more) | point >> (6 * more));
  for (int i = more; i-- > 0;) out += static_cast<char>(0x80 | (point >> (6 * i) & 0x3f));
}

}  // namespace

JsonScanner::JsonScanner(const File& file)
    : window_(file.size(), [&file](uint64_t offset, std::span<std::byte> out) { file.read(offset, out); }) {
  for (const char mark : std::string_view("\xef\xbb\xbf")) position_ += current() == mark ? 1 : 0;
}

char JsonScanner::peek() {
  for (;; ++position_) {
    if (isSpace(current())) continue;
    // Text that was copied from a web page is indented with no-break spaces.
    if (current() != '\xc2') break;
    ++position_;
    if (current() == '\xa0') continue;
    --position_;
    break;
  }
  tokenStart_ = position_;
  return current();
}

bool JsonScanner::take(char sign) {
  if (peek() != sign) return false;
  ++position_;
  return true;
}

void JsonScanner::expect(char sign) {
  if (!take(sign)) refuse(atEnd() ? "the file ends too soon" : cat("expected '", std::string_view(&sign, 1), "'"));
}

bool JsonScanner::more(char closing, bool& isFirst) {
  if (take(closing)) return false;
  if (std::exchange(isFirst, false)) return true;
  expect(',');
  if (peek() == closing) refuse("a comma follows the last item, which JSON does not allow");
  return true;
}

char JsonScanner::nextInText() {
  if (atEnd()) refuse("a string has no end");
  return static_cast<char>(window_.byteAt(position_++));
}

uint32_t JsonScanner::hexadecimal(int digits) {
  std::string text;
  for (int i = 0; i < digits; ++i) text += nextInText();
  uint32_t number = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, number, 16).ptr != end) refuse("a string has a malformed escape");
  return number;
}

void JsonScanner::appendEscape(std::string& out) {
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
  const char letter = nextInText();
  if (letter == 'x') {
    out += static_cast<char>(hexadecimal(2));
  } else if (letter == 'u') {
    uint32_t point = hexadecimal(4);
    if (point >= 0xd800 && point < 0xdc00) {
      if (nextInText() != '\\' || nextInText() != 'u') refuse("a string has half a surrogate pair");
      point = 0x10000 + ((point & 0x3ff) << 10) + (hexadecimal(4) & 0x3ff);
    }
    appendUtf8(out, point);
  } else {
    if (kLetters.find(letter) == std::string_view::npos) refuse("a string has a malformed escape");
    out += kMeanings[kLetters.find(letter)];
  }
}

std::string JsonScanner::text() {
  expect('"');
  std::string text;
  for (char letter = nextInText(); letter != '"'; letter = nextInText()) {
    if (letter == '\\') {
      appendEscape(text);
    } else {
      text += letter;
    }
  }
  return text;
}

const std::string& JsonScanner::word() {
  if (peek() == '"') return word_ = text();
  word_.clear();
  for (; isInWord(current()); ++position_) word_ += current();
  if (word_.empty()) refuse(atEnd() ? "the file ends too soon" : "expected a number or a name");
  return word_;
}

void JsonScanner::skipValue() {
  int64_t depth = 0;
  do {
    if (take('{') || take('[')) {
      ++depth;
    } else if (depth > 0 && (take('}') || take(']'))) {
      --depth;
    } else if (depth == 0 || !(take(',') || take(':'))) {
      word();
    }
  } while (depth > 0);
}

void JsonScanner::expectEnd() {
  peek();
  if (!atEnd()) refuse("text follows the model");
}

void JsonScanner::refuse(std::string_view problem, std::string hint) {
  moveTo(tokenStart_);
  if (hint.empty()) hint = hintForStray(current());
  int64_t line = 1;
  uint64_t lineStart = 0;
  for (uint64_t at = 0; at < tokenStart_; ++at) {
    if (window_.byteAt(at) != '\n') continue;
    ++line;
    lineStart = at + 1;
  }
  fail(Code::DamagedFile, cat("line ", line, ", column ", tokenStart_ - lineStart + 1, ": ", problem), std::move(hint));
}

}  // namespace tomnn::mnn_file
