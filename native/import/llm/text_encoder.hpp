// Turns text into tokens, for calibration and the check. They need text as the model usually sees it and no more, so
// words are split by one simple rule, whatever the tokenizer's own pattern.
#pragma once

#include "import/llm/tokenizer.hpp"

namespace tomnn::llm {

class TextEncoder {
 public:
  explicit TextEncoder(const Tokenizer& tokenizer);

  Ints encode(std::string_view text, int64_t most) const;
  // Of a word that is spelt as the vocabulary is.
  Ints merged(std::string_view word) const;

 private:
  Ints pieces(std::string word) const;

  const Tokenizer& tokenizer_;
  TokenIds ids_;
  // The rank of each merge, by its two ids.
  std::unordered_map<uint64_t, size_t> ranks_;
};

}  // namespace tomnn::llm
