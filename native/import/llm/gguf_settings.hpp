#pragma once

#include "import/llm/source.hpp"

namespace tomnn::llm {

// A GGUF file's settings as config.json would have them. Some follow from its tensors, which the source has already.
void adoptGgufSettings(const Json& settings, Source& source);

}  // namespace tomnn::llm
