// A model's tokenizer and chat template, whichever file they came from.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "import/llm/json_value.hpp"
#include "ir/types.hpp"

namespace tomnn::llm {

inline constexpr int64_t kMostTokens = int64_t{1} << 21;

// One that is found in the text before it is split into words.
struct AddedToken {
  int64_t id = 0;
  bool takesSpaceBefore = false;
  bool takesSpaceAfter = false;
};

struct Tokenizer {
  // By id; empty where no token has it.
  std::vector<std::string> tokens;
  // Pairs of ids, the most urgent first.
  std::vector<std::array<int32_t, 2>> merges;
  std::vector<AddedToken> added;
  // As in tokenizer.json: "normalizer", "pre_tokenizer", "decoder", and "model" without its vocabulary.
  Json steps;
  // What goes around a text that no chat template has framed.
  Ints before;
  Ints after;

  std::string chatTemplate;
  std::string bos;
  std::string eos;
  Ints stops;

  bool isWordPiece() const { return steps["model"]["type"].text == "WordPiece"; }
  bool isByteLevel() const;
};

// The steps of a "Sequence", at any depth, or the one step. Null has none.
std::vector<const Json*> stepsIn(const Json& step);

// Finds the ids of a tokenizer, which must not change meanwhile.
class TokenIds {
 public:
  explicit TokenIds(const std::vector<std::string>& tokens);
  // -1 when there is none.
  int32_t operator[](std::string_view token) const;

 private:
  std::unordered_map<std::string_view, int32_t> ids_;
};

// A merge as the text "left right". Fails with Code::DamagedFile unless all three tokens exist.
void addMerge(Tokenizer& tokenizer, const TokenIds& ids, std::string_view text);
void addMerge(Tokenizer& tokenizer, const TokenIds& ids, std::string_view left, std::string_view right);

Tokenizer readTokenizerFile(const File& file);

std::string utf8Of(uint32_t point);
// Takes the first character off a text that is not empty. A stray byte is one.
std::string_view takeCharacter(std::string_view& text);
uint32_t codePointOf(std::string_view character);

}  // namespace tomnn::llm
