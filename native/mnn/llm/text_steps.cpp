#include "mnn/llm/text_steps.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "support/text.hpp"
#include "unicode.generated.hpp"

namespace tomnn::llm {
namespace {

using Replacement = std::function<void(std::string_view from, std::string_view to)>;

void forEachLine(std::string_view lines, const Replacement& visit) {
  for (size_t start = 0; start < lines.size(); start = lines.find('\n', start) + 1) {
    const size_t tab = lines.find('\t', start);
    visit(lines.substr(start, tab - start), lines.substr(tab + 1, lines.find('\n', start) - tab - 1));
  }
}

// With the syllable that lacks its final consonant, the letters of that one, and the final consonant or "".
void forEachSyllable(
    const std::function<void(uint32_t syllable, uint32_t open, std::string start, std::string end)>& visit) {
  constexpr uint32_t kFirst = 0xac00;
  constexpr uint32_t kVowels = 21;
  constexpr uint32_t kEnds = 28;
  for (uint32_t i = 0; i < 19 * kVowels * kEnds; ++i) {
    visit(kFirst + i, kFirst + i - i % kEnds,
          utf8Of(0x1100 + i / kEnds / kVowels) + utf8Of(0x1161 + i / kEnds % kVowels),
          i % kEnds == 0 ? "" : utf8Of(0x11a7 + i % kEnds));
  }
}

void forEachIn(std::span<const uint32_t[2]> ranges, const std::function<void(uint32_t)>& visit) {
  for (const auto& [first, last] : ranges) {
    for (uint32_t point = first; point <= last; ++point) visit(point);
  }
}

class StepWriter {
 public:
  StepWriter(const Tokenizer& tokenizer, std::vector<Diagnostic>& remarks) : tokenizer_(tokenizer), remarks_(remarks) {}

  TextSteps run() {
    const std::vector<const Json*> normalizing = stepsIn(tokenizer_.steps["normalizer"]);
    const std::vector<const Json*> splitting = stepsIn(tokenizer_.steps["pre_tokenizer"]);
    constexpr size_t kMostSteps = 32;
    if (normalizing.size() + splitting.size() > kMostSteps)
      fail(Code::LimitExceeded, cat("the tokenizer has more than ", kMostSteps, " steps"));
    isAlone_ = normalizing.empty() && splitting.size() == 1;
    for (const Json* step : normalizing) addNormalizer(*step);
    for (const Json* step : splitting) addSplitter(*step);
    result_.packed.byte(kNormalizers).word(normalizerCount_).bytes += normalizers_.bytes;
    result_.packed.byte(kSplitters).word(splitterCount_).bytes += splitters_.bytes;
    return std::move(result_);
  }

 private:
  enum Normalizer : uint8_t { kPrepend = 2, kReplace = 3, kNormalizers = 4, kBert = 5, kTable = 6 };
  enum Splitter : uint8_t { kByteLevel = 1, kMetaspace = 3, kSplit = 4, kBertWords = 5, kSplitters = 6 };

  Packed& normalizer(Normalizer kind) {
    ++normalizerCount_;
    return normalizers_.byte(kind);
  }
  Packed& splitter(Splitter kind) {
    ++splitterCount_;
    return splitters_.byte(kind);
  }
  void replace(std::string_view from, std::string_view to) { normalizer(kReplace).text(from).text(to); }
  void isolate(std::string_view pattern) { splitter(kSplit).text(pattern).byte(0).byte(0); }
  void respellSpaces(std::string_view as, bool addsOne) { splitter(kMetaspace).text(as).byte(addsOne); }
  void lowercase() {
    replace("İ", "i̇");
    normalizer(kBert).byte(0).byte(0).byte(0).byte(1);
  }

  // The engine's own table has one character on the left, and turns joiners into spaces.
  void compose() {
    forEachLine(unicode::kCompositions, [&](std::string_view from, std::string_view to) { replace(from, to); });
    forEachSyllable([&](uint32_t syllable, uint32_t open, const std::string& start, const std::string& end) {
      replace(end.empty() ? start : utf8Of(open) + end, utf8Of(syllable));
    });
  }

  // The engine's own keeps format characters, and strips marks that take up space too.
  void addBert(const Json& step) {
    const bool cleans = step["clean_text"].isTrue();
    const bool strips = step["strip_accents"].isNull() ? step["lowercase"].isTrue() : step["strip_accents"].isTrue();
    if (strips && !cleans) refuseTokenizerPart("normaliser that strips accents without cleaning the text");
    normalizer(kBert).byte(cleans).byte(step["handle_chinese_chars"].isTrue()).byte(0).byte(0);
    std::map<uint32_t, std::string> table;
    if (cleans) {
      forEachIn(unicode::kFormatCharacters, [&](uint32_t point) { replace(utf8Of(point), ""); });
      for (uint32_t privateUse = 0xe000; privateUse <= 0xf8ff; ++privateUse) table[privateUse];
      table[0x2028] = table[0x2029] = " ";
    }
    if (strips) {
      forEachIn(unicode::kNonspacingMarks, [&](uint32_t point) { table[point]; });
      forEachLine(unicode::kDecompositions, [&](std::string_view letter, std::string_view parts) {
        std::string kept;
        while (!parts.empty()) {
          const std::string_view part = takeCharacter(parts);
          if (const auto mark = table.find(codePointOf(part)); mark == table.end() || !mark->second.empty())
            kept += part;
        }
        table[codePointOf(letter)] = kept;
      });
      forEachSyllable([&](uint32_t syllable, uint32_t, const std::string& start, const std::string& end) {
        table[syllable] = start + end;
      });
    }
    Packed& packed = normalizer(kTable).word(table.size());
    for (const auto& [point, text] : table) packed.word(point).text(text);
    if (step["lowercase"].isTrue()) lowercase();
  }

  void addNormalizer(const Json& step) {
    const std::string& type = step["type"].text;
    if (type == "NFC") return compose();
    if (type == "BertNormalizer") return addBert(step);
    if (type == "Lowercase") return lowercase();
    if (type == "Prepend") {
      normalizer(kPrepend).text(step["prepend"].text);
    } else if (type == "Replace" && step["pattern"].has("String")) {
      replace(step["pattern"]["String"].text, step["content"].text);
      hasNoSpaces_ = step["pattern"]["String"].text == " " && step["content"].text.find(' ') == std::string::npos;
    } else {
      refuseTokenizerPart(cat("normaliser '", type, type == "Replace" ? "' with a regular expression" : "'"));
    }
  }

  // The engine normalises each stretch between added tokens, and cannot tell the first. So they stay in the text.
  void addSpaceAtStartOnly() {
    constexpr uint32_t kFirstAlias = 0x100000;
    const std::string start = utf8Of(0x10fffc);
    const std::string beforeAlias = utf8Of(0x10fffd);
    std::vector<size_t> longestFirst(tokenizer_.added.size());
    std::iota(longestFirst.begin(), longestFirst.end(), 0);
    const auto textOf = [&](size_t i) -> const std::string& { return tokenizer_.tokens[tokenizer_.added[i].id]; };
    std::ranges::stable_sort(longestFirst, std::greater(), [&](size_t i) { return textOf(i).size(); });
    for (uint32_t i = 0; i < longestFirst.size(); ++i) result_.aliases.push_back(utf8Of(kFirstAlias + i));
    for (const size_t i : longestFirst) replace(textOf(i), beforeAlias + result_.aliases[i]);
    normalizer(kPrepend).text(start);
    replace(start + beforeAlias, "");
    replace(beforeAlias, "");
    for (const std::string& opening : {start + " ", start + "▁", start}) replace(opening, " ");
  }

  void addMetaspace(const Json& step) {
    constexpr size_t kMostAliases = 4096;
    const std::string& mark = step["replacement"].text;
    std::string scheme = step.has("prepend_scheme") ? step["prepend_scheme"].text : "always";
    if (step.has("add_prefix_space") && !step["add_prefix_space"].isTrue()) scheme = "never";
    const auto takesSpace = [](const AddedToken& token) { return token.takesSpaceBefore || token.takesSpaceAfter; };
    if (scheme == "first" && isAlone_ && mark == "▁" && !tokenizer_.isWordPiece() &&
        tokenizer_.added.size() <= kMostAliases && std::ranges::none_of(tokenizer_.added, takesSpace)) {
      addSpaceAtStartOnly();
      scheme = "never";
    } else if (scheme == "first") {
      warnOfTokens(
          remarks_,
          "The engine adds a space after a special token too, where the tokenizer adds one only at the start.");
    }
    replace(mark, " ");
    respellSpaces(" ", scheme != "never");
    if (!step.has("split") || step["split"].isTrue()) isolate(" [^ ]*");
    respellSpaces(mark, false);
  }

  void addSplit(const Json& step) {
    const std::string& behavior = step["behavior"].text;
    const Json& literal = step["pattern"]["String"];
    if (literal.text == " " && hasNoSpaces_ && !step["invert"].isTrue()) return;
    if (behavior != "Isolated" && behavior != "Removed") refuseTokenizerPart(cat("way to split, '", behavior, "'"));
    std::string pattern = step["pattern"]["Regex"].text;
    for (const char letter : literal.text)
      pattern += cat(std::string_view("\\^$.|?*+()[]{}").find(letter) != std::string::npos ? "\\" : "",
                     std::string(1, letter));
    splitter(kSplit).text(enginePattern(pattern, remarks_)).byte(step["invert"].isTrue()).byte(behavior == "Removed");
  }

  void addSplitter(const Json& step) {
    const std::string& type = step["type"].text;
    if (type == "Metaspace") return addMetaspace(step);
    if (type == "Split") return addSplit(step);
    // The engine's own knows only the digits of ASCII.
    if (type == "Digits") return isolate(step["individual_digits"].isTrue() ? R"(\p{N})" : R"(\p{N}+)");
    if (type == "ByteLevel") {
      if (step["add_prefix_space"].isTrue()) respellSpaces(" ", true);
      splitter(kByteLevel).byte(!step.has("use_regex") || step["use_regex"].isTrue());
    } else if (type == "BertPreTokenizer") {
      splitter(kBertWords);
    } else {
      refuseTokenizerPart(cat("pre-tokeniser '", type, "'"));
    }
  }

  const Tokenizer& tokenizer_;
  std::vector<Diagnostic>& remarks_;
  TextSteps result_;
  Packed normalizers_;
  Packed splitters_;
  uint32_t normalizerCount_ = 0;
  uint32_t splitterCount_ = 0;
  bool isAlone_ = false;
  bool hasNoSpaces_ = false;
};

}  // namespace

Packed& Packed::byte(int value) {
  bytes += static_cast<char>(value);
  return *this;
}

Packed& Packed::word(uint64_t value) {
  for (int shift = 0; shift < 32; shift += 8) byte(static_cast<uint8_t>(value >> shift));
  return *this;
}

Packed& Packed::text(std::string_view value) {
  if (value.size() > UINT16_MAX) fail(Code::LimitExceeded, "the tokenizer has a text of more than 65535 bytes");
  byte(static_cast<uint8_t>(value.size())).byte(static_cast<uint8_t>(value.size() >> 8)).bytes += value;
  return *this;
}

void refuseTokenizerPart(std::string_view part) {
  fail(Code::UnsupportedTokenizer, cat("MNN's engine lacks the tokenizer's ", part));
}

void warnOfTokens(std::vector<Diagnostic>& remarks, std::string message) {
  remarks.push_back({.code = Code::TokensMayDiffer, .message = std::move(message), .severity = Severity::Warning});
}

TextSteps textStepsOf(const Tokenizer& tokenizer, std::vector<Diagnostic>& remarks) {
  return StepWriter(tokenizer, remarks).run();
}

}  // namespace tomnn::llm
