#include "import/llm/tokenizer.hpp"

#include <algorithm>
#include <bit>

#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn::llm {

std::vector<const Json*> stepsIn(const Json& step) {
  if (step.isNull()) return {};
  if (step["type"].text != "Sequence") return {&step};
  std::vector<const Json*> steps;
  for (const Json& member : step.items) {
    for (const Json& inner : member.items) std::ranges::copy(stepsIn(inner), std::back_inserter(steps));
  }
  return steps;
}

bool Tokenizer::isByteLevel() const {
  return std::ranges::any_of(stepsIn(steps["pre_tokenizer"]),
                             [](const Json* step) { return (*step)["type"].text == "ByteLevel"; });
}

TokenIds::TokenIds(const std::vector<std::string>& tokens) : ids_(tokens.size()) {
  for (size_t id = 0; id < tokens.size(); ++id) {
    if (!tokens[id].empty()) ids_.emplace(tokens[id], static_cast<int32_t>(id));
  }
}

int32_t TokenIds::operator[](std::string_view token) const {
  const auto found = ids_.find(token);
  return found != ids_.end() ? found->second : -1;
}

void addMerge(Tokenizer& tokenizer, const TokenIds& ids, std::string_view left, std::string_view right) {
  const std::array pair{ids[left], ids[right]};
  if (pair[0] < 0 || pair[1] < 0 || ids[std::string(left).append(right)] < 0)
    fail(Code::DamagedFile,
         cat("the merge of '", left, "' and '", right, "' needs a token that is not in the vocabulary"));
  if (std::ssize(tokenizer.merges) == 2 * kMostTokens)
    fail(Code::LimitExceeded, cat("the tokenizer has more than ", 2 * kMostTokens, " merges"));
  tokenizer.merges.push_back(pair);
}

void addMerge(Tokenizer& tokenizer, const TokenIds& ids, std::string_view text) {
  const size_t space = std::min(text.find(' ', 1), text.size());
  addMerge(tokenizer, ids, text.substr(0, space), text.substr(std::min(space + 1, text.size())));
}

std::string utf8Of(uint32_t point) {
  const int more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  std::string text(1, static_cast<char>((more == 0 ? 0 : 0xff80U >> more) | point >> (6 * more)));
  for (int i = more; i-- > 0;) text += static_cast<char>(0x80 | (point >> (6 * i) & 0x3f));
  return text;
}

std::string_view takeCharacter(std::string_view& text) {
  const auto length = static_cast<size_t>(std::countl_one(static_cast<uint8_t>(text.front())));
  const std::string_view character = text.substr(0, length >= 2 && length <= 4 ? length : 1);
  text.remove_prefix(character.size());
  return character;
}

uint32_t codePointOf(std::string_view character) {
  uint32_t point = static_cast<uint8_t>(character[0]) & (character.size() == 1 ? 0xff : 0x7f >> character.size());
  for (const char byte : character.substr(1)) point = point << 6 | (byte & 0x3f);
  return point;
}

}  // namespace tomnn::llm
