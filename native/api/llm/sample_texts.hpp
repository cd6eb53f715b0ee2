#pragma once

#include <string>
#include <vector>

#include "import/llm/model.hpp"

namespace tomnn::llm {

// The texts of these files, and of the files in these folders; of a long one, the first megabyte.
std::vector<std::string> readTexts(FileSystem& files, const std::vector<std::string>& paths);

// At most `most` tokens, shared evenly among the texts, in pieces that the model takes as it would a text.
std::vector<Ints> piecesOf(const std::vector<std::string>& texts, const Tokenizer& tokenizer, const Model& model,
                           int64_t most);

}  // namespace tomnn::llm
