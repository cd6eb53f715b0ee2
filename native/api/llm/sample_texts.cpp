#include "api/llm/sample_texts.hpp"

#include <algorithm>

#include "import/common/format.hpp"
#include "import/llm/text_encoder.hpp"
#include "support/text.hpp"

namespace tomnn::llm {
namespace {

std::string textIn(FileSystem& files, const std::string& path) {
  const std::shared_ptr<const File> file = files.open(path);
  if (file == nullptr) fail(Code::FileNotFound, cat("'", path, "' does not exist"));
  refuseWideText(*file);
  std::string text = file->head(1 << 20);
  if (text.find('\0') != std::string::npos)
    fail(Code::InvalidOption, cat("'", path, "' is not a text file, which a language model needs"));
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  std::erase(text, '\r');
  text.erase(text.find_last_not_of(" \t\n") + 1);
  return text;
}

}  // namespace

std::vector<std::string> readTexts(FileSystem& files, const std::vector<std::string>& paths) {
  constexpr size_t kMostFiles = 64;
  std::vector<std::string> texts;
  for (const std::string& path : paths) {
    std::vector<std::string> names = files.list(path).value_or(std::vector<std::string>{""});
    std::ranges::sort(names);
    for (const std::string& name : names) {
      const std::string inner = name.empty() ? path : cat(path, path.ends_with('/') ? "" : "/", name);
      if (texts.size() < kMostFiles && !name.starts_with('.') && !files.list(inner))
        texts.push_back(textIn(files, inner));
    }
  }
  return texts;
}

std::vector<Ints> piecesOf(const std::vector<std::string>& texts, const Tokenizer& tokenizer, const Model& model,
                           int64_t most) {
  constexpr int64_t kLongestPiece = 512;
  const Ints after = model.facts.purpose == "embedding" ? tokenizer.after : Ints();
  const int64_t frame = std::ssize(tokenizer.before) + std::ssize(after);
  const int64_t length = std::max<int64_t>(std::min(kLongestPiece, model.facts.contextLength) - frame, 1);
  const TextEncoder encoder(tokenizer);
  std::vector<Ints> encoded;
  for (const std::string& text : texts) encoded.push_back(encoder.encode(text, most));
  // What a short text leaves goes to the longer ones.
  std::ranges::stable_sort(encoded, {}, &Ints::size);
  std::vector<Ints> pieces;
  for (size_t i = 0; i < encoded.size(); ++i) {
    const int64_t share =
        std::min(std::ssize(encoded[i]) + int64_t{0}, most / static_cast<int64_t>(encoded.size() - i));
    most -= share;
    for (int64_t first = 0; first < share; first += length) {
      Ints& piece = pieces.emplace_back(tokenizer.before);
      piece.insert(piece.end(), encoded[i].begin() + first, encoded[i].begin() + std::min(first + length, share));
      piece.insert(piece.end(), after.begin(), after.end());
    }
  }
  if (pieces.empty()) fail(Code::InvalidOption, "the given files hold no text");
  return pieces;
}

}  // namespace tomnn::llm
