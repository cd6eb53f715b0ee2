// Reads tokenizer.json. Its vocabulary and its merges run to tens of megabytes, so they are taken as they come.
#include <algorithm>

#include "import/llm/tokenizer.hpp"
#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn::llm {
namespace {

int64_t placeToken(Tokenizer& tokenizer, std::string text, const Json& given) {
  const std::optional<int64_t> id = given.count(kMostTokens - 1);
  if (!id) fail(Code::DamagedFile, cat("the token '", text, "' has no id below ", kMostTokens));
  if (*id >= std::ssize(tokenizer.tokens)) tokenizer.tokens.resize(static_cast<size_t>(*id) + 1);
  tokenizer.tokens[static_cast<size_t>(*id)] = std::move(text);
  return *id;
}

void forEachMember(JsonScanner& scanner, const std::function<void(std::string key)>& scanMember) {
  scanner.expect('{');
  for (bool first = true; scanner.more('}', first);) {
    std::string key = scanner.text();
    scanner.expect(':');
    scanMember(std::move(key));
  }
}

void scanMerges(JsonScanner& scanner, Tokenizer& tokenizer) {
  const TokenIds ids(tokenizer.tokens);
  scanner.expect('[');
  for (bool first = true; scanner.more(']', first);) {
    if (!scanner.take('[')) {
      addMerge(tokenizer, ids, scanner.text());
      continue;
    }
    const std::string left = scanner.text();
    scanner.expect(',');
    addMerge(tokenizer, ids, left, scanner.text());
    scanner.expect(']');
  }
}

Json scanModel(JsonScanner& scanner, Tokenizer& tokenizer) {
  Json model;
  std::optional<uint64_t> earlyMerges;
  bool hasMerges = false;
  forEachMember(scanner, [&](const std::string& key) {
    hasMerges |= key == "merges";
    if (key == "vocab" && scanner.peek() == '{') {
      forEachMember(scanner, [&](std::string token) { placeToken(tokenizer, std::move(token), scanValue(scanner)); });
    } else if (key == "merges" && !tokenizer.tokens.empty()) {
      scanMerges(scanner, tokenizer);
    } else if (key == "merges" || key == "vocab") {
      if (key == "merges") earlyMerges = scanner.position();
      scanner.skipValue();
    } else {
      model.set(key, scanValue(scanner));
    }
  });
  if (earlyMerges) {
    const uint64_t end = scanner.position();
    scanner.moveTo(*earlyMerges);
    scanMerges(scanner, tokenizer);
    scanner.moveTo(end);
  }
  // Old files leave the type out.
  if (!model.has("type"))
    model.set("type", Json::of(hasMerges ? "BPE" : model.has("unk_id") ? "Unigram" : "WordPiece"));
  return model;
}

void readFrame(const Json& step, Tokenizer& tokenizer) {
  const std::string& type = step["type"].text;
  const auto idOf = [](const Json& id) { return id.count(kMostTokens).value_or(-1); };
  if (type == "BertProcessing" || type == "RobertaProcessing") {
    if (step["cls"].items.size() == 2) tokenizer.before.push_back(idOf(step["cls"].items[1]));
    if (step["sep"].items.size() == 2) tokenizer.after.push_back(idOf(step["sep"].items[1]));
  } else if (type == "TemplateProcessing") {
    Ints* side = &tokenizer.before;
    for (const Json& piece : step["single"].items) {
      if (piece.has("Sequence")) side = &tokenizer.after;
      for (const Json& id : step["special_tokens"][piece["SpecialToken"]["id"].text]["ids"].items)
        side->push_back(idOf(id));
    }
  } else if (type != "ByteLevel") {
    fail(Code::UnsupportedTokenizer, cat("MNN's engine lacks the tokenizer's post-processor '", type, "'"));
  }
}

}  // namespace

Tokenizer readTokenizerFile(const File& file) {
  Tokenizer tokenizer;
  Json& steps = tokenizer.steps;
  scanFile(file, [&](JsonScanner& scanner) {
    forEachMember(scanner, [&](const std::string& key) {
      steps.set(key, key == "model" ? scanModel(scanner, tokenizer) : scanValue(scanner));
    });
  });
  const std::string& type = steps["model"]["type"].text;
  if (type != "BPE" && type != "WordPiece") {
    fail(Code::UnsupportedTokenizer,
         cat("the tokenizer's model is '", type, "', and only BPE and WordPiece can be converted"));
  }
  for (const Json& token : steps["added_tokens"].items) {
    const std::string& text = token["content"].text;
    if (token["single_word"].isTrue())
      fail(Code::UnsupportedTokenizer, cat("MNN's engine lacks 'single_word', which the token '", text, "' has"));
    const int64_t id = placeToken(tokenizer, text, token["id"]);
    if (!text.empty()) tokenizer.added.push_back({id, token["lstrip"].isTrue(), token["rstrip"].isTrue()});
  }
  for (const Json* step : stepsIn(steps["post_processor"])) readFrame(*step, tokenizer);
  return tokenizer;
}

}  // namespace tomnn::llm
