#include "mnn/code/syntax.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "support/decimal.hpp"
#include "support/json.hpp"

namespace tomnn::code {
namespace {

constexpr size_t kLongestIdentifier = 36;

// Keywords, the macros in lower case that compilers and C libraries define, and what `forward` refers to.
constexpr std::string_view kReserved =
    "alignas alignof and and_eq as asm assert async auto await bitand bitor bool break case catch char char16_t "
    "char32_t char8_t class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit "
    "continue contract_assert decltype def default del delete do double dynamic_cast elif else enum except explicit "
    "export extern false finally float for friend from global goto if import in inline int is lambda long mutable "
    "namespace new noexcept nonlocal not not_eq nullptr operator or or_eq pass private protected public raise register "
    "reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch template this "
    "thread_local throw true try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t "
    "while with xor xor_eq yield "
    "errno i386 linux math_errhandling mips sa_handler sched_priority stderr stdin stdout sun unix "
    "executor file_op int8_t integer list np numbers op ops quantize range scalar scope self std tensor texts uint8_t "
    "w ";

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isLower(char c) { return c >= 'a' && c <= 'z'; }
bool isUpper(char c) { return c >= 'A' && c <= 'Z'; }
bool isAlphanumeric(char c) { return isDigit(c) || isLower(c) || isUpper(c); }

}  // namespace

std::string fillBlanks(std::string_view pattern, const std::function<std::string(const std::string& blank)>& textOf) {
  std::string text;
  for (size_t at = 0; at < pattern.size();) {
    if (const char c = pattern[at++]; c != '$') {
      text += c;
      continue;
    }
    std::string blank;
    while (at < pattern.size() && isAlphanumeric(pattern[at])) blank += pattern[at++];
    text += textOf(blank);
  }
  return text;
}

std::string Syntax::say(Phrase phrase, std::initializer_list<Piece> parts) const {
  return fillBlanks(pick(phrase), [&](const std::string& blank) { return cat(parts.begin()[blank[0] - '0']); });
}

std::string Syntax::quoted(std::string_view text) const {
  if (isPython_) {
    // JSON's strings are Python's too, but these escapes read better.
    std::string out = json::quoted(text);
    for (size_t at = out.find('\\'); at != std::string::npos; at = out.find('\\', at + 2)) {
      if (out.compare(at + 1, 5, "u0022") == 0) out.replace(at + 1, 5, "\"");
      if (out.compare(at + 1, 5, "u005c") == 0) out.replace(at + 1, 5, "\\");
    }
    return out;
  }
  std::string out = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || byte > '~') {
      out += cat("\\", byte / 64, byte / 8 % 8, byte % 8);
      continue;
    }
    // Two question marks would start a trigraph.
    if (c == '"' || c == '\\' || c == '?') out += '\\';
    out += c;
  }
  return out + '"';
}

std::string Syntax::real(float value) const {
  if (std::isnan(value)) return pick({"np.nan", "NAN"});
  if (std::isinf(value)) return cat(value < 0 ? "-" : "", pick({"np.inf", "INFINITY"}));
  std::string text;
  appendDecimal(text, value);
  return text + pick({"", "f"});
}

std::string Syntax::flag(bool value) const { return value ? pick({"True", "true"}) : pick({"False", "false"}); }

std::string Syntax::list(std::span<const std::string> items) const {
  return say({"[$0]", "{$0}"}, {join(items, ", ")});
}

std::string Syntax::list(const Ints& numbers) const {
  std::vector<std::string> items;
  for (const int64_t number : numbers) items.push_back(cat(number));
  return list(items);
}

std::string Syntax::enumerator(std::string_view name) const { return cat(pick({"F.", ""}), name); }

bool isPlainText(std::string_view name) {
  return name.find('\0') == std::string_view::npos && json::quoted(name).find("\\ufffd") == std::string::npos;
}

std::string snakeCase(std::string_view name) {
  for (const std::string_view noise : {"_output_0", ":0"}) {
    if (name.ends_with(noise)) name.remove_suffix(noise.size());
  }
  std::string out;
  char previous = 0;
  for (const char c : name) {
    const bool startsWord = !isAlphanumeric(previous) || (isLower(previous) && isUpper(c));
    previous = c;
    if (!isAlphanumeric(c)) continue;
    if (startsWord && !out.empty()) out += '_';
    out += isUpper(c) ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return out;
}

std::string upperCase(std::string_view name) {
  std::string out;
  for (const char c : name) out += isLower(c) ? static_cast<char>(c - 'a' + 'A') : c;
  return out;
}

Identifiers::Identifiers() {
  for (std::string_view rest = kReserved; !rest.empty(); rest.remove_prefix(rest.find(' ') + 1))
    lastSuffix_[std::string(rest.substr(0, rest.find(' ')))] = 1;
}

std::string Identifiers::claim(std::string_view name, std::string_view kind) {
  std::string base = snakeCase(name);
  // A long name is a path, whose end says most.
  if (base.size() > kLongestIdentifier) {
    base.erase(0, base.size() - kLongestIdentifier);
    base.erase(0, base.find('_') + 1);
  }
  if (base.empty() || !isLower(base.front())) base = snakeCase(cat(kind, "_", base));
  std::string identifier = base;
  while (!lastSuffix_.try_emplace(identifier, 1).second) identifier = cat(base, "_", ++lastSuffix_[base]);
  return identifier;
}

}  // namespace tomnn::code
