// A language model as its files describe it, in Transformers' terms.
#pragma once

#include <optional>
#include <string>

#include "import/common/model_files.hpp"
#include "import/llm/config.hpp"
#include "import/llm/tensors.hpp"
#include "import/llm/tokenizer.hpp"

namespace tomnn::llm {

inline constexpr int64_t kMostLayers = 1024;

// How an embedder makes one vector of a text's.
struct Pooling {
  enum Kind : uint8_t { First, Last, Mean };

  Kind kind = First;
  bool normalizes = false;
};

struct Source {
  bool isGguf = false;
  uint64_t bytes = 0;
  Config config;
  Tensors tensors;
  Tokenizer tokenizer;
  // As in generation_config.json.
  Json generation;
  std::optional<Pooling> pooling;
  std::vector<Diagnostic> remarks;
};

// Reads no weight. Fails for files that are missing or damaged.
Source readSource(FileSystem& files, const std::string& path);

Source readFolder(FileSystem& files, const std::string& folder);
Source readGguf(ModelFiles& files);
// Adds the file's tensors under the names that `nameOf` gives them, unless that is empty.
void readSafetensors(const std::shared_ptr<const File>& file, Tensors& tensors,
                     const std::function<std::string(const std::string&)>& nameOf);

}  // namespace tomnn::llm
