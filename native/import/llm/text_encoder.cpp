#include "import/llm/text_encoder.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace tomnn::llm {
namespace {

uint64_t pairKey(int64_t left, int64_t right) { return static_cast<uint64_t>(left * kMostTokens + right); }

enum class Sort : uint8_t { Letter, Digit, Space, Other };

Sort sortOf(char byte) {
  if (static_cast<uint8_t>(byte) >= 0x80 || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z')) return Sort::Letter;
  if (byte >= '0' && byte <= '9') return Sort::Digit;
  return byte == ' ' || (byte >= '\t' && byte <= '\r') ? Sort::Space : Sort::Other;
}

// A run of one sort, with the space or the apostrophe before it.
std::string_view takeWord(std::string_view& text) {
  constexpr size_t kLongestWord = 64;
  const bool hasLead = text.size() > 1 && ((text[0] == ' ' && sortOf(text[1]) != Sort::Space) ||
                                           (text[0] == '\'' && sortOf(text[1]) == Sort::Letter));
  std::string_view rest = text.substr(hasLead ? 1 : 0);
  const Sort sort = sortOf(rest[0]);
  const auto leadsNext = [&] { return rest[0] == ' ' && rest.size() > 1 && sortOf(rest[1]) != Sort::Space; };
  do {
    takeCharacter(rest);
  } while (!rest.empty() && sortOf(rest[0]) == sort && !leadsNext() && text.size() - rest.size() < kLongestWord);
  const std::string_view word = text.substr(0, text.size() - rest.size());
  text = rest;
  return word;
}

// Byte-level vocabularies spell the bytes that do not print as the letters from U+0100 on.
std::string spelledByBytes(std::string_view word) {
  std::string spelled;
  for (const uint8_t byte : word)
    spelled += utf8Of(byte <= 32 ? 256 + byte : byte >= 127 && byte <= 160 ? 162 + byte : byte == 173 ? 323 : byte);
  return spelled;
}

}  // namespace

TextEncoder::TextEncoder(const Tokenizer& tokenizer)
    : tokenizer_(tokenizer), ids_(tokenizer.tokens), ranks_(tokenizer.merges.size()) {
  for (const auto& [left, right] : tokenizer.merges) ranks_.emplace(pairKey(left, right), ranks_.size());
}

Ints TextEncoder::merged(std::string_view word) const {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  Ints ids;
  while (!word.empty()) {
    const std::string_view character = takeCharacter(word);
    if (ids.emplace_back(ids_[character]) >= 0) continue;
    ids.pop_back();
    for (const uint8_t byte : character)
      ids.push_back(ids_[cat("<0x", kDigits.substr(byte / 16, 1), kDigits.substr(byte % 16, 1), ">")]);
  }
  std::erase(ids, -1);
  while (true) {
    std::pair<size_t, size_t> best{SIZE_MAX, 0};
    for (size_t i = 0; i + 1 < ids.size(); ++i) {
      const auto found = ranks_.find(pairKey(ids[i], ids[i + 1]));
      if (found != ranks_.end()) best = std::min(best, {found->second, i});
    }
    if (best.first == SIZE_MAX) return ids;
    const auto left = ids.begin() + static_cast<ptrdiff_t>(best.second);
    const int32_t whole = ids_[tokenizer_.tokens[left[0]] + tokenizer_.tokens[left[1]]];
    if (whole < 0) return ids;
    *left = whole;
    ids.erase(left + 1);
  }
}

Ints TextEncoder::pieces(std::string word) const {
  std::erase_if(word, [](char byte) { return sortOf(byte) == Sort::Space; });
  if (tokenizer_.steps["normalizer"]["lowercase"].isTrue()) {
    for (char& byte : word) byte = byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte | 0x20) : byte;
  }
  Ints ids;
  for (size_t start = 0, end = word.size(); start < end;) {
    const bool continues = start > 0 && sortOf(word[start - 1]) != Sort::Other;
    const int32_t id = ids_[cat(continues ? "##" : "", word.substr(start, end - start))];
    if (id >= 0) ids.push_back(id);
    start = id >= 0 ? end : start;
    end = id >= 0 ? word.size() : end - 1;
  }
  return ids;
}

Ints TextEncoder::encode(std::string_view text, int64_t most) const {
  const bool isByteLevel = tokenizer_.isByteLevel();
  Ints ids;
  while (!text.empty() && std::ssize(ids) < most) {
    std::string word(takeWord(text));
    if (isByteLevel) word = spelledByBytes(word);
    for (size_t at = 0; !tokenizer_.isWordPiece() && (at = word.find(' ')) != std::string::npos;)
      word.replace(at, 1, "▁");
    std::ranges::copy(tokenizer_.isWordPiece() ? pieces(word) : merged(word), std::back_inserter(ids));
  }
  ids.resize(std::min(ids.size(), static_cast<size_t>(most)));
  return ids;
}

}  // namespace tomnn::llm
