#pragma once

#include <string>
#include <vector>

#include "import/llm/tokenizer.hpp"
#include "support/diagnostic.hpp"

namespace tomnn::llm {

// The bytes of tokenizer.mtok. `chatTemplate` is in the engine's dialect, or empty. Fails with
// Code::UnsupportedTokenizer for a step that the engine lacks, and remarks on one that it only comes near.
std::string tokenizerFile(const Tokenizer& tokenizer, const std::string& chatTemplate,
                          std::vector<Diagnostic>& remarks);

}  // namespace tomnn::llm
