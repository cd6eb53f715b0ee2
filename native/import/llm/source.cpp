#include "import/llm/source.hpp"

#include <algorithm>

#include "import/llm/recognition.hpp"
#include "support/text.hpp"

namespace tomnn::llm {
namespace {

void addStopsNamedInTemplate(Tokenizer& tokenizer) {
  for (const AddedToken& token : tokenizer.added) {
    const std::string& text = tokenizer.tokens[token.id];
    const bool endsTurn = isAmong(text, {"<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<end_of_turn>", "<|end|>"}) &&
                          tokenizer.chatTemplate.find(text) != std::string::npos;
    if (endsTurn || text == tokenizer.eos || text == "<|endoftext|>") tokenizer.stops.push_back(token.id);
  }
}

}  // namespace

Source readSource(FileSystem& files, const std::string& path) {
  Source source;
  if (const std::optional<std::string> folder = modelFolderOf(files, path)) {
    source = readFolder(files, *folder);
  } else {
    const std::shared_ptr<const File> file = files.open(path);
    if (file == nullptr) fail(Code::FileNotFound, cat("'", path, "' does not exist"));
    ModelFiles parts(files, path, file);
    source = readGguf(parts);
  }
  Tokenizer& tokenizer = source.tokenizer;
  addStopsNamedInTemplate(tokenizer);
  for (Ints* ids : {&tokenizer.stops, &tokenizer.before, &tokenizer.after})
    std::erase_if(*ids, [&](int64_t id) { return id < 0 || id >= std::ssize(tokenizer.tokens); });
  std::ranges::sort(tokenizer.stops);
  tokenizer.stops.erase(std::ranges::unique(tokenizer.stops).begin(), tokenizer.stops.end());
  return source;
}

}  // namespace tomnn::llm
