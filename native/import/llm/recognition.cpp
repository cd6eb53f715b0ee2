#include "import/llm/recognition.hpp"

#include <algorithm>

namespace tomnn::llm {

std::optional<std::string> modelFolderOf(FileSystem& files, const std::string& path) {
  if (const auto names = files.list(path)) {
    const auto has = [&](std::string_view name) { return std::ranges::find(*names, name) != names->end(); };
    if (!has("config.json") || has("saved_model.pb") || has("metadata.json")) return std::nullopt;
    return path.ends_with('/') ? path : path + '/';
  }
  const std::string folder = path.substr(0, path.find_last_of('/') + 1);
  if (path != folder + "config.json" && !path.ends_with(".safetensors")) return std::nullopt;
  const std::shared_ptr<const File> config = files.open(folder + "config.json");
  // MNN's own JSON form may have any name.
  const bool isOfModel = config != nullptr && config->head(1 << 20).find("\"model_type\"") != std::string::npos;
  return isOfModel ? std::optional(folder) : std::nullopt;
}

bool isLanguageModel(FileSystem& files, const std::string& path) {
  if (modelFolderOf(files, path)) return true;
  const std::shared_ptr<const File> file = files.list(path) ? nullptr : files.open(path);
  return file != nullptr && file->head(4) == "GGUF";
}

}  // namespace tomnn::llm
