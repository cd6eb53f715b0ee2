#include "support/protobuf_text.hpp"

#include <charconv>
#include <cstdlib>
#include <utility>

#include "support/diagnostic.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace tomnn::protobuf {
namespace {

using Kind = TextField::Kind;

// An entry of a list takes two bytes in the file, and a hundred and a copy of its name in memory.
constexpr int64_t kMostFields = 4'000'000;
constexpr size_t kLongestName = 128;
// Text that was copied from a web page is indented with it.
constexpr std::string_view kNoBreakSpace = "\u00a0";

[[noreturn]] void failAt(int64_t line, int64_t column, std::string_view problem) {
  fail(Code::DamagedFile, cat("line ", line, ", column ", column, ": ", problem));
}

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool isInWord(char c) { return isLetter(c) || isDigit(c) || c == '.' || c == '-' || c == '+'; }

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text) {}

  // `closer` is 0 for the outermost message.
  void readFields(TextField& message, char closer, int depth) {
    if (depth > limits::kNesting) stopAtLimit(cat("messages are nested more than ", limits::kNesting, " deep"));
    while (closer == 0 ? hasMore() : !take(closer)) {
      if (!hasMore()) message.refuse(cat("is never closed with '", std::string(1, closer), "'"));
      TextField field{.name = {}, .line = line_, .column = column()};
      field.name = readName();
      if (field.name.size() > kLongestName) stop("a field's name is too long");
      const bool hasColon = take(':');
      if (!take('[')) {
        message.fields.push_back(readValue(std::move(field), hasColon, depth));
      } else {
        for (; !take(']'); take(',')) message.fields.push_back(readValue(field, true, depth));
      }
      if (!take(',')) take(';');
    }
  }

  std::string_view firstName() {
    const std::string_view name = hasMore() && isLetter(text_[at_]) ? readWord() : std::string_view();
    return take(':') || take('{') || take('<') ? name : std::string_view();
  }

 private:
  int64_t column() const { return static_cast<int64_t>(at_ - lineStart_) + 1; }
  [[noreturn]] void stop(std::string_view problem) const { failAt(line_, column(), problem); }
  [[noreturn]] void stopAtLimit(std::string_view problem) const {
    fail(Code::LimitExceeded, cat("line ", line_, ": ", problem));
  }

  // Moves to the next token.
  bool hasMore() {
    for (bool isComment = false; at_ < text_.size(); ++at_) {
      const char c = text_[at_];
      if (c == '\n' || c == '\r') {
        line_ += text_.substr(at_).starts_with("\r\n") ? 0 : 1;
        lineStart_ = at_ + 1;
        isComment = false;
      } else if (c == '#') {
        isComment = true;
      } else if (text_.substr(at_).starts_with(kNoBreakSpace)) {
        at_ += kNoBreakSpace.size() - 1;
      } else if (!isComment && c != ' ' && c != '\t' && c != '\v' && c != '\f') {
        return true;
      }
    }
    return false;
  }

  bool sees(char c) { return hasMore() && text_[at_] == c; }
  bool take(char c) {
    if (!sees(c)) return false;
    ++at_;
    return true;
  }

  std::string_view readWord() {
    const size_t start = at_;
    while (at_ < text_.size() && isInWord(text_[at_])) ++at_;
    return text_.substr(start, at_ - start);
  }

  std::string readName() {
    if (isLetter(text_[at_]) || isDigit(text_[at_])) return std::string(readWord());
    // An extension or a type URL.
    const size_t end = text_[at_] == '[' ? text_.find_first_of("]\n", at_) : std::string_view::npos;
    if (end == std::string_view::npos || text_[end] != ']') stop("a field's name is expected");
    const size_t start = std::exchange(at_, end + 1);
    return std::string(text_.substr(start, at_ - start));
  }

  TextField readValue(TextField field, bool hasColon, int depth) {
    if (++fields_ > kMostFields) stopAtLimit(cat("the text has more than ", kMostFields, " fields"));
    if (sees('{') || sees('<')) {
      readFields(field, text_[at_++] == '{' ? '}' : '>', depth + 1);
      return field;
    }
    if (!hasColon) stop(cat("':' or '{' is expected after '", field.name, "'"));
    field.kind = sees('"') || sees('\'') ? Kind::String : Kind::Word;
    while (sees('"') || sees('\'')) readString(field.value);
    if (field.kind == Kind::String) return field;
    if (text_.substr(at_).starts_with("“") || text_.substr(at_).starts_with("‘"))
      stop("a string is in typographic quotes, and needs plain ones");
    if (take('-')) field.value = "-";
    if (!hasMore() || !isInWord(text_[at_])) stop(cat("a value is expected for '", field.name, "'"));
    field.value += readWord();
    return field;
  }

  void readString(std::string& out) {
    const char quote = text_[at_++];
    for (char c = nextInString(); c != quote; c = nextInString()) {
      if (c == '\\') {
        readEscape(out);
      } else {
        out += c;
      }
    }
  }

  char nextInString() {
    if (at_ == text_.size() || text_[at_] == '\n') stop("a string is not closed");
    return text_[at_++];
  }

  uint32_t readDigits(size_t most, int base) {
    const std::string_view digits = text_.substr(at_, most);
    uint32_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
    if (error != std::errc()) stop("an escape has no digits");
    at_ += static_cast<size_t>(end - digits.data());
    return value;
  }

  void readEscape(std::string& out) {
    const char c = nextInString();
    if (const size_t index = std::string_view("abfnrtv\\'\"?").find(c); index != std::string_view::npos) {
      out += "\a\b\f\n\r\t\v\\'\"?"[index];
    } else if (isDigit(c)) {
      --at_;
      out += static_cast<char>(readDigits(3, 8));
    } else if (c == 'x' || c == 'X') {
      out += static_cast<char>(readDigits(2, 16));
    } else if (c == 'u' || c == 'U') {
      const uint32_t point = readDigits(c == 'u' ? 4 : 8, 16);
      const int more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
      out += static_cast<char>(more == 0 ? point : (0xFF80U >> more) | (point >> (6 * more)));
      for (int i = more - 1; i >= 0; --i) out += static_cast<char>(0x80U | ((point >> (6 * i)) & 0x3FU));
    } else {
      stop("a string has an unknown escape");
    }
  }

  std::string_view text_;
  size_t at_ = 0;
  size_t lineStart_ = 0;
  int64_t line_ = 1;
  int64_t fields_ = 0;
};

}  // namespace

void TextField::refuse(std::string_view problem) const { failAt(line, column, cat("'", name, "' ", problem)); }

int64_t TextField::integer() const {
  std::string_view digits = word();
  const bool isNegative = digits.starts_with('-');
  digits.remove_prefix(isNegative ? 1 : 0);
  const bool isHex = digits.starts_with("0x") || digits.starts_with("0X");
  digits.remove_prefix(isHex ? 2 : 0);
  const int base = isHex ? 16 : digits.starts_with('0') ? 8 : 10;
  uint64_t size = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), size, base);
  if (error != std::errc() || end != digits.data() + digits.size() || (isNegative && size > uint64_t{1} << 63)) {
    refuse(cat("must be an integer, not ", value));
  }
  return static_cast<int64_t>(isNegative ? 0 - size : size);
}

double TextField::real() const {
  char* end = nullptr;
  const double number = std::strtod(word().c_str(), &end);
  const std::string_view rest = end;
  if (end == value.c_str() || !(rest.empty() || rest == "f" || rest == "F")) {
    refuse(cat("must be a number, not ", value));
  }
  return number;
}

bool TextField::flag() const {
  if (word() == "true" || value == "True" || value == "t" || value == "1") return true;
  if (value == "false" || value == "False" || value == "f" || value == "0") return false;
  refuse(cat("must be true or false, not ", value));
}

const std::string& TextField::word() const {
  if (kind != Kind::Word) refuse("must be a number or a name, without quotes or braces");
  return value;
}

const std::string& TextField::text() const {
  if (kind != Kind::String) refuse("must be a string in quotes");
  return value;
}

const std::vector<TextField>& TextField::message() const {
  if (kind != Kind::Message) refuse("must be a message in braces");
  return fields;
}

TextField parseText(std::string_view text) {
  TextField root;
  Parser(text).readFields(root, 0, 0);
  return root;
}

std::string_view firstTextField(std::string_view head) { return Parser(head).firstName(); }

}  // namespace tomnn::protobuf
