// The engine's steps that normalise text and split it into words. Several differ from those of the same name in
// Hugging Face's tokenizers, so each of these is spelt with whatever gives its result.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "import/llm/tokenizer.hpp"
#include "support/diagnostic.hpp"

namespace tomnn::llm {

// Little-endian, as tokenizer.mtok is.
struct Packed {
  Packed& byte(int value);
  Packed& word(uint64_t value);
  // After its length in 16 bits.
  Packed& text(std::string_view value);

  std::string bytes;
};

struct TextSteps {
  // A normaliser, and then a pre-tokeniser.
  Packed packed;
  // Unless empty, the added tokens are not the engine's to find: the normaliser turns each into its character here.
  std::vector<std::string> aliases;
};

TextSteps textStepsOf(const Tokenizer& tokenizer, std::vector<Diagnostic>& remarks);

// The pattern for the engine's matcher, which sees all letters outside ASCII as one.
std::string enginePattern(std::string_view pattern, std::vector<Diagnostic>& remarks);

[[noreturn]] void refuseTokenizerPart(std::string_view part);
void warnOfTokens(std::vector<Diagnostic>& remarks, std::string message);

}  // namespace tomnn::llm
