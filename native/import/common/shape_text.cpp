#include "import/common/shape_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

#include "support/limits.hpp"

namespace tomnn {
namespace {

constexpr int64_t kOpen = -1;
constexpr std::string_view kDigits = "0123456789";

bool hasAnyOf(std::string_view text, std::string_view letters) {
  return text.find_first_of(letters) != std::string_view::npos;
}

std::string inAscii(std::string_view typed) {
  constexpr std::array<std::array<std::string_view, 2>, 5> kSpellings{
      {{"×", "*"}, {"，", ","}, {"（", "("}, {"）", ")"}, {"\u00a0", " "}}};
  std::string text(typed);
  for (const auto& [other, plain] : kSpellings) {
    for (size_t at = text.find(other); at != std::string::npos; at = text.find(other, at))
      text.replace(at, other.size(), plain);
  }
  return text;
}

// One shape has one kind of separator. A name may hold an x, so that is among the last to be tried.
std::string_view separatorsIn(std::string_view text) {
  if (hasAnyOf(text, "*") && !hasAnyOf(text, ",")) return "*";
  if (hasAnyOf(text, ",") || !(hasAnyOf(text, kDigits) || hasAnyOf(text, "?"))) return ",";
  return hasAnyOf(text, "xX") ? "xX" : " \t";
}

// As a report shows an open size: batch, or 2*batch.
bool isSymbol(std::string_view word) {
  const size_t factorEnd = word.find_first_not_of(kDigits);
  if (factorEnd != 0 && factorEnd != std::string_view::npos && word[factorEnd] == '*')
    word.remove_prefix(factorEnd + 1);
  const auto isLetter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; };
  const auto isInName = [&](char c) { return isLetter(c) || (c >= '0' && c <= '9'); };
  return !word.empty() && isLetter(word.front()) && std::ranges::all_of(word, isInName);
}

std::optional<int64_t> parseSize(std::string_view word) {
  if (word == "?" || isSymbol(word)) return kOpen;
  int32_t size = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), size);
  if (error != std::errc() || end != word.data() + word.size() || size < kOpen) return std::nullopt;
  return size;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::optional<std::vector<int64_t>> parseShape(std::string_view text) {
  const std::string plain = inAscii(text);
  const auto withoutLastComma = [](std::string_view list) {
    return trimmed(list.ends_with(',') ? list.substr(0, list.size() - 1) : list);
  };
  std::string_view rest = withoutLastComma(trimmed(plain));
  if ((rest.starts_with('[') && rest.ends_with(']')) || (rest.starts_with('(') && rest.ends_with(')'))) {
    rest = withoutLastComma(trimmed(rest.substr(1, rest.size() - 2)));
  } else if (isSymbol(rest) && separatorsIn(rest) != "xX") {
    return std::nullopt;  // The name of an input, whose shape was forgotten.
  }
  const std::string_view separators = separatorsIn(rest);
  std::vector<int64_t> sizes;
  for (bool hasMore = !rest.empty(); hasMore;) {
    const size_t end = rest.find_first_of(separators);
    const std::optional<int64_t> size = parseSize(trimmed(rest.substr(0, end)));
    if (!size || sizes.size() == limits::kRank) return std::nullopt;
    sizes.push_back(*size);
    hasMore = end != std::string_view::npos;
    if (hasMore) rest = trimmed(rest.substr(end + 1));
  }
  return sizes;
}

}  // namespace tomnn
