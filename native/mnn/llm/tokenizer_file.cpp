// Three lines of text with the ids that stop a reply and start a text. Then the steps before the model, the model, the
// decoder, the added tokens and the chat template.
#include "mnn/llm/tokenizer_file.hpp"

#include <algorithm>
#include <numeric>

#include "import/llm/text_encoder.hpp"
#include "mnn/llm/text_steps.hpp"
#include "support/text.hpp"

namespace tomnn::llm {
namespace {

using VocabularyEntry = std::pair<std::string_view, size_t>;

// The engine searches it by halves, sizes its list of ids by it, and spells an id as its last entry does.
std::vector<VocabularyEntry> vocabularyOf(const Tokenizer& tokenizer, const std::vector<std::string>& aliases) {
  std::vector<VocabularyEntry> entries;
  for (const std::string& token : tokenizer.tokens) entries.emplace_back(token, entries.size());
  for (size_t i = 0; i < aliases.size(); ++i) entries.emplace_back(aliases[i], tokenizer.added[i].id);
  std::ranges::sort(entries);
  if (aliases.empty()) return entries;
  // The true spellings come once more, out of order. No search gets past as many entries of the highest text.
  entries.insert(entries.end(), aliases.size() + 1, {"\xff", entries.size()});
  for (const AddedToken& token : tokenizer.added) entries.emplace_back(tokenizer.tokens[token.id], token.id);
  return entries;
}

void packVocabulary(const std::vector<VocabularyEntry>& entries, Packed& out) {
  for (const auto& [text, id] : entries) out.text(text).word(id);
}

// Such a tokenizer first looks a whole word up, which the engine does not.
void remarkOnUnreachableWords(const Tokenizer& tokenizer, std::vector<Diagnostic>& remarks) {
  constexpr size_t kLongestWord = 512;
  const TextEncoder encoder(tokenizer);
  std::vector<bool> isAdded(tokenizer.tokens.size());
  for (const AddedToken& token : tokenizer.added) isAdded[token.id] = true;
  int64_t count = 0;
  for (size_t id = 0; id < isAdded.size(); ++id) {
    const std::string& word = tokenizer.tokens[id];
    if (!isAdded[id] && (word.size() > kLongestWord || encoder.merged(word).size() > 1)) ++count;
  }
  if (count == 0) return;
  warnOfTokens(remarks, cat("MNN's engine lacks 'ignore_merges', so it spells ", count, " of the vocabulary's ",
                            isAdded.size(), " words in several tokens."));
}

void packBpe(const Tokenizer& tokenizer, const std::vector<VocabularyEntry>& entries, Packed& out,
             std::vector<Diagnostic>& remarks) {
  const Json& model = tokenizer.steps["model"];
  for (const char* key : {"dropout", "continuing_subword_prefix", "end_of_word_suffix"}) {
    if (model[key].isTrue() || !model[key].text.empty()) refuseTokenizerPart(cat("'", key, "'"));
  }
  if (!tokenizer.isByteLevel() && !model["byte_fallback"].isTrue() && !model["unk_token"].isNull())
    warnOfTokens(
        remarks,
        "The engine drops a character that the vocabulary lacks, where the tokenizer gives its unknown token.");
  if (model["ignore_merges"].isTrue()) remarkOnUnreachableWords(tokenizer, remarks);
  // The pre-tokeniser has spelt the bytes already.
  out.byte(0).word(entries.size()).byte(model["byte_fallback"].isTrue()).byte(0).word(tokenizer.merges.size());
  packVocabulary(entries, out);
  std::vector<std::pair<uint64_t, uint32_t>> byPair;
  for (const auto& [left, right] : tokenizer.merges)
    byPair.emplace_back(static_cast<uint64_t>(left) << 32 | static_cast<uint64_t>(right), byPair.size());
  std::ranges::sort(byPair);
  for (const auto& [pair, rank] : byPair) out.word(pair >> 32).word(pair).word(rank);
}

void packWordPiece(const Tokenizer& tokenizer, const std::vector<VocabularyEntry>& entries, Packed& out) {
  const Json& model = tokenizer.steps["model"];
  if (std::ranges::find(tokenizer.tokens, model["unk_token"].text) == tokenizer.tokens.end())
    fail(Code::DamagedFile, "the tokenizer's unknown token is not in its vocabulary");
  out.byte(1).word(entries.size()).text(model["unk_token"].text).text(model["continuing_subword_prefix"].text);
  out.word(model["max_input_chars_per_word"].count(INT32_MAX).value_or(100));
  packVocabulary(entries, out);
}

void packDecoder(const Json& decoder, Packed& out) {
  const std::vector<const Json*> steps = stepsIn(decoder);
  out.byte(7).word(steps.size());
  for (const Json* given : steps) {
    const Json& step = *given;
    const std::string& type = step["type"].text;
    if (isAmong(type, {"ByteLevel", "ByteFallback", "Fuse"})) {
      out.byte(type == "ByteLevel" ? 0 : type == "ByteFallback" ? 1 : 4);
    } else if (type == "Metaspace" && !step["replacement"].text.empty()) {
      out.byte(2).text(step["replacement"].text).byte(step["prepend_scheme"].text != "never");
    } else if (type == "WordPiece") {
      out.byte(3).text(step["prefix"].text).byte(step["cleanup"].isTrue());
    } else if (type == "Replace" && !step["pattern"]["String"].text.empty()) {
      out.byte(5).text(step["pattern"]["String"].text).text(step["content"].text);
    } else if (type == "Strip") {
      out.byte(6).text(step["content"].text).word(step["start"].isTrue()).word(step["stop"].isTrue());
    } else {
      refuseTokenizerPart(cat("decoder '", type, "'"));
    }
  }
}

}  // namespace

std::string tokenizerFile(const Tokenizer& tokenizer, const std::string& chatTemplate,
                          std::vector<Diagnostic>& remarks) {
  // A template writes what starts a text by itself. No token is listed as special: the engine would then find it
  // before the added ones, and without their rules.
  const Ints prefix = chatTemplate.empty() ? tokenizer.before : Ints();
  Packed out{cat("430 4\n0 ", tokenizer.stops.size(), " ", prefix.size(), "\n")};
  for (const Ints* ids : {&tokenizer.stops, &prefix}) {
    for (const int64_t id : *ids) out.bytes += cat(id, " ");
  }
  const TextSteps steps = textStepsOf(tokenizer, remarks);
  out.bytes += "\n" + steps.packed.bytes;
  const std::vector<VocabularyEntry> entries = vocabularyOf(tokenizer, steps.aliases);
  if (tokenizer.isWordPiece()) {
    packWordPiece(tokenizer, entries, out);
  } else {
    packBpe(tokenizer, entries, out, remarks);
  }
  packDecoder(tokenizer.steps["decoder"], out);
  const auto added = std::span(tokenizer.added).subspan(steps.aliases.size());
  out.word(added.size());
  for (const AddedToken& token : added)
    out.word(token.id)
        .byte(0)
        .byte(token.takesSpaceBefore)
        .byte(token.takesSpaceAfter)
        .text(tokenizer.tokens[token.id]);
  out.word(chatTemplate.size()).bytes += chatTemplate;
  return std::move(out.text(tokenizer.eos).byte(0).text(tokenizer.bos).bytes);
}

}  // namespace tomnn::llm
