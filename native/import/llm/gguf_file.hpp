// The header of a GGUF file: its settings, and where its tensors are.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "import/llm/json_value.hpp"
#include "import/llm/tokenizer.hpp"
#include "ir/types.hpp"

namespace tomnn::llm {

struct GgufFile {
  struct Entry {
    std::string name;
    Ints dims;  // Row-major.
    uint32_t type = 0;
    uint64_t offset = 0;  // In the file.
  };

  explicit GgufFile(std::shared_ptr<const File> given);

  std::shared_ptr<const File> file;
  // All but the tokenizer's long lists, which are the next two.
  Json settings;
  std::map<std::string, std::vector<std::string>> texts;
  std::map<std::string, Floats> numbers;
  std::vector<Entry> tensors;
};

// Takes the vocabulary out of the file's header.
Tokenizer takeTokenizer(GgufFile& header, std::vector<Diagnostic>& remarks);

}  // namespace tomnn::llm
