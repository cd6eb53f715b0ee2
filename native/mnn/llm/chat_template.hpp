#pragma once

#include <string>
#include <vector>

#include "import/llm/tokenizer.hpp"
#include "support/diagnostic.hpp"

namespace tomnn::llm {

// The model's chat template in the engine's dialect of Jinja; empty when it has none. An embedder's puts the
// tokenizer's frame around the text.
std::string engineTemplate(const Tokenizer& tokenizer, bool embeds, std::vector<Diagnostic>& remarks);

}  // namespace tomnn::llm
