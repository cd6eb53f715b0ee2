// Tells a language model from the others. wasm/src/node/language-model.ts does the same, to know what it will write.
#pragma once

#include <optional>
#include <string>

#include "vfs/file.hpp"

namespace tomnn::llm {

// With its slash, for a folder with a config.json, and for that file or a safetensors file in such a folder.
std::optional<std::string> modelFolderOf(FileSystem& files, const std::string& path);
// One of those, or a GGUF file.
bool isLanguageModel(FileSystem& files, const std::string& path);

}  // namespace tomnn::llm
