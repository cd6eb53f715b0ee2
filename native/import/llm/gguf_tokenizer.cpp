// A GGUF file has the vocabulary, but only a name for the way in which text is split into words.
#include <algorithm>
#include <cmath>

#include "import/llm/gguf_file.hpp"
#include "support/diagnostic.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace tomnn::llm {
namespace {

enum TokenKind : uint8_t { kNormal = 1, kUnknown = 2, kControl = 3, kUserDefined = 4 };

// The published patterns share their parts. Empty for an unknown name.
std::string patternNamed(std::string_view name) {
  constexpr std::string_view kContraction = "(?i:'s|'t|'re|'ve|'m|'ll|'d)";
  constexpr std::string_view kLead = R"([^\r\n\p{L}\p{N}]?)";
  constexpr std::string_view kSpaces = R"(|\s*[\r\n]+|\s+(?!\S)|\s+)";
  const auto byLetters = [&](std::string_view letters, std::string_view digits) {
    return cat(kContraction, "|", kLead, "[", letters, "]+|", digits, R"(| ?[^\s)", letters, R"(\p{N}]+[\r\n]*)",
               kSpaces);
  };
  const auto byCase = [&](std::string_view ending, std::string_view digits) {
    constexpr std::string_view kUpper = R"([\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}])";
    constexpr std::string_view kLower = R"([\p{Ll}\p{Lm}\p{Lo}\p{M}])";
    return cat(kLead, kUpper, "*", kLower, "+", ending, "|", kLead, kUpper, "+", kLower, "*", ending, "|", digits,
               R"(| ?[^\s\p{L}\p{N}]+[\r\n/]*)", kSpaces);
  };
  if (isAmong(name, {"llama3", "llama-v3", "llama-bpe", "smaug-bpe", "dbrx", "lfm2"}))
    return byLetters(R"(\p{L})", R"(\p{N}{1,3})");
  if (isAmong(name, {"qwen2", "deepseek-r1-qwen"})) return byLetters(R"(\p{L})", R"(\p{N})");
  if (name == "qwen35") return byLetters(R"(\p{L}\p{M})", R"(\p{N})");
  if (name == "gpt-4o") return byCase(cat(kContraction, "?"), R"(\p{N}{1,3})");
  return name == "tekken" ? byCase("", R"(\p{N})") : "";
}

Json byteLevelSteps(const std::string& name, std::vector<Diagnostic>& remarks) {
  const std::string pattern = patternNamed(name);
  std::string first = name == "smollm" ? R"({"type": "Digits", "individual_digits": true},)" : "";
  if (!pattern.empty()) {
    first = cat(R"({"type": "Split", "behavior": "Isolated", "pattern": {"Regex": )", json::quoted(pattern), "}},");
  } else if (isAmong(name, {"", "default"})) {
    remarks.push_back({.code = Code::TokensMayDiffer,
                       .message = "The file does not say how text is split into words, so GPT-2's way is used.",
                       .hint = "Convert a newer GGUF, or the model's folder.",
                       .severity = Severity::Warning});
  } else if (!isAmong(name, {"gpt-2", "smollm"})) {
    fail(Code::UnsupportedTokenizer, cat("the tokenizer splits text in the way '", name, "', which is not known"),
         "Convert the model's folder, whose tokenizer.json spells that way out.");
  }
  const bool takesWholeWords = name.starts_with("llama") || isAmong(name, {"tekken", "lfm2"});
  return jsonOf(cat(R"({"normalizer": )", name.find("qwen") != std::string::npos ? R"({"type": "NFC"})" : "null",
                    R"(, "pre_tokenizer": {"type": "Sequence", "pretokenizers": [)", first,
                    R"({"type": "ByteLevel", "use_regex": )", pattern.empty(),
                    R"(}]}, "decoder": {"type": "ByteLevel"}, "model": {"type": "BPE", "ignore_merges": )",
                    takesWholeWords, "}}"));
}

Json sentencePieceSteps(bool addsSpace) {
  return jsonOf(cat(R"({"normalizer": {"type": "Sequence", "normalizers": [)",
                    addsSpace ? R"({"type": "Prepend", "prepend": "▁"},)" : "",
                    R"({"type": "Replace", "pattern": {"String": " "}, "content": "▁"}]},
                       "decoder": {"type": "Sequence", "decoders": [
                         {"type": "Replace", "pattern": {"String": "▁"}, "content": " "}, {"type": "ByteFallback"}]},
                       "model": {"type": "BPE", "byte_fallback": true}})"));
}

// SentencePiece joins the two neighbours whose union scores highest.
void deriveMerges(Tokenizer& tokenizer, const Floats& scores, const Floats& kinds) {
  constexpr size_t kLongestPiece = 256;
  if (scores.size() != kinds.size() || std::ranges::any_of(scores, [](float score) { return std::isnan(score); }))
    fail(Code::DamagedFile, "the GGUF file has no score for some of its tokens");
  const TokenIds ids(tokenizer.tokens);
  std::vector<size_t> order;
  for (size_t id = 0; id < kinds.size(); ++id) {
    if (kinds[id] == +kNormal && tokenizer.tokens[id].size() <= kLongestPiece) order.push_back(id);
  }
  std::ranges::stable_sort(order, std::greater(), [&](size_t id) { return scores[id]; });
  for (const size_t id : order) {
    const std::string_view whole = tokenizer.tokens[id];
    for (size_t cut = whole.size(); cut-- > 1;) {
      if (ids[whole.substr(0, cut)] >= 0 && ids[whole.substr(cut)] >= 0)
        addMerge(tokenizer, ids, whole.substr(0, cut), whole.substr(cut));
    }
  }
}

}  // namespace

Tokenizer takeTokenizer(GgufFile& header, std::vector<Diagnostic>& remarks) {
  const auto setting = [&](std::string_view key) -> const Json& {
    return header.settings[cat("tokenizer.ggml.", key)];
  };
  const auto flagOr = [&](std::string_view key, bool usual) {
    return setting(key).isNull() ? usual : setting(key).isTrue();
  };
  Tokenizer tokenizer{.tokens = std::move(header.texts["tokenizer.ggml.tokens"])};
  if (std::ssize(tokenizer.tokens) > kMostTokens)
    fail(Code::LimitExceeded, cat("there are more than ", kMostTokens, " tokens"));
  Floats& kinds = header.numbers["tokenizer.ggml.token_type"];
  kinds.resize(tokenizer.tokens.size(), kNormal);
  const std::string& model = setting("model").text;
  if (model == "gpt2") {
    tokenizer.steps = byteLevelSteps(setting("pre").text, remarks);
    const TokenIds ids(tokenizer.tokens);
    for (const std::string& merge : header.texts["tokenizer.ggml.merges"]) addMerge(tokenizer, ids, merge);
  } else if (model == "llama") {
    tokenizer.steps = sentencePieceSteps(flagOr("add_space_prefix", true));
    deriveMerges(tokenizer, header.numbers["tokenizer.ggml.scores"], kinds);
  } else {
    fail(Code::UnsupportedTokenizer,
         cat("the GGUF file's tokenizer is '", model, "', and only gpt2 and llama are read"));
  }
  header.texts.clear();

  // llama.cpp knows this of Phi-3 by its name, too.
  const bool stripsAfter = header.settings["general.architecture"].text == "phi3" && model == "llama";
  for (size_t id = 0; id < kinds.size(); ++id) {
    const std::string& text = tokenizer.tokens[id];
    if (!(kinds[id] >= +kUnknown && kinds[id] <= +kUserDefined) || text.empty()) continue;
    tokenizer.added.push_back({.id = static_cast<int64_t>(id),
                               .takesSpaceAfter = stripsAfter && !isAmong(text, {"<unk>", "<s>", "<|endoftext|>"})});
  }
  const auto idOf = [&](std::string_view kind) {
    return setting(cat(kind, "_token_id")).count(std::ssize(tokenizer.tokens) - 1).value_or(-1);
  };
  if (idOf("bos") >= 0) tokenizer.bos = tokenizer.tokens[idOf("bos")];
  if (idOf("eos") >= 0) tokenizer.eos = tokenizer.tokens[idOf("eos")];
  if (flagOr("add_bos_token", model == "llama" || setting("pre").text.starts_with("llama")))
    tokenizer.before = {idOf("bos")};
  if (flagOr("add_eos_token", false)) tokenizer.after = {idOf("eos")};
  tokenizer.stops = {idOf("eos"), idOf("eot"), idOf("eom")};
  tokenizer.chatTemplate = header.settings["tokenizer.chat_template"].text;
  return tokenizer;
}

}  // namespace tomnn::llm
