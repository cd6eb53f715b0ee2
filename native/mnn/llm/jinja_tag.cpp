#include "mnn/llm/jinja_tag.hpp"

#include <algorithm>
#include <cctype>

#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn::llm {
namespace {

bool isInName(char letter) { return letter == '_' || (letter > 0 && std::isalnum(letter) != 0); }
bool opens(std::string_view word) { return isAmong(word, {"(", "[", "{"}); }
bool closes(std::string_view word) { return isAmong(word, {")", "]", "}"}); }

// Whether a bracket after it is a call or an index.
bool endsOperand(std::string_view word) {
  return closes(word.substr(word.size() - 1)) || word[0] == '"' || word[0] == '\'' ||
         (isInName(word[0]) && !isAmong(word, {"in", "not", "and", "or", "if", "elif", "else", "is", "for", "set"}));
}

// Takes the operand at the end off, with its members, indexes and filters.
std::string takeOperand(Words& words) {
  size_t start = words.size();
  while (start > 0) {
    const bool isBracket = closes(words[start - 1]);
    int depth = 0;
    do {
      --start;
      depth += closes(words[start]) ? 1 : opens(words[start]) ? -1 : 0;
    } while (start > 0 && depth > 0);
    if (start > 0 && isAmong(words[start - 1], {".", "|"})) {
      --start;
    } else if (start == 0 || !isBracket || !endsOperand(words[start - 1])) {
      break;
    }
  }
  const std::string operand = join(std::span(words).subspan(start), " ");
  words.resize(start);
  return operand;
}

// The arguments in the bracket at `at`, if there is one, which `at` then passes.
std::vector<std::string> takeArguments(const Words& words, size_t& at) {
  if (at >= words.size() || words[at] != "(") return {};
  std::vector<Words> parts(1);
  for (int depth = 1; ++at < words.size();) {
    depth += opens(words[at]) ? 1 : closes(words[at]) ? -1 : 0;
    if (depth == 0) break;
    if (depth == 1 && words[at] == ",") {
      parts.emplace_back();
    } else {
      parts.back().push_back(words[at]);
    }
  }
  ++at;
  std::vector<std::string> arguments;
  for (const Words& part : parts) {
    if (!part.empty()) arguments.push_back(join(respelled(part), " "));
  }
  return arguments;
}

bool isTuple(const Words& words, size_t at) {
  return words[at] == "(" && (at == 0 || !endsOperand(words[at - 1])) && takeArguments(words, at).size() > 1;
}

// Of the method or filter `name`. `hasMore` says that an index or a member follows, which no bracket may precede.
std::string spellingOf(std::string_view name, const std::string& operand, const std::vector<std::string>& arguments,
                       bool hasMore) {
  const auto argumentOr = [&](size_t index, const char* usual) {
    return index < arguments.size() ? arguments[index] : usual;
  };
  if (name == "join") return cat(kMacroPrefix, "join(", operand, ", ", argumentOr(0, "''"), ")");
  if (name == "replace") return cat(kMacroPrefix, "replace(", operand, ", ", join(arguments, ", "), ")");
  if (name == "default")
    return cat("(", operand, " if ", operand, arguments.size() > 1 ? "" : " is defined", " else ", argumentOr(0, "''"),
               ")");
  if (name == "items") return cat("(", operand, " | items)");
  if (name != "get") return operand;
  const std::string entry = cat(operand, "[", argumentOr(0, "''"), "]");
  return hasMore ? entry
                 : cat("(", entry, " if ", argumentOr(0, "''"), " in ", operand, " else ", argumentOr(1, "none"), ")");
}

}  // namespace

Words takeWords(std::string_view& text, std::string_view closing) {
  // Brackets in brackets are respelt by recursion, and each level may repeat an operand.
  constexpr size_t kMostWords = 400;
  Words words;
  for (int depth = 0;;) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\n"), text.size()));
    const bool isMarked = text.starts_with('-') || text.starts_with('+');
    if (text.empty() || (depth <= 0 && text.substr(isMarked ? 1 : 0).starts_with(closing))) return words;
    size_t length = text.size() > 1 && text[1] == '=' && isAmong(text.substr(0, 1), {"=", "!", "<", ">"}) ? 2 : 1;
    if (text[0] == '"' || text[0] == '\'') {
      while (length < text.size() && text[length] != text[0]) length += text[length] == '\\' ? 2 : 1;
      ++length;
    }
    while (isInName(text[0]) && length < text.size() && isInName(text[length])) ++length;
    words.emplace_back(text.substr(0, length));
    text.remove_prefix(words.back().size());
    depth += opens(words.back()) ? 1 : closes(words.back()) ? -1 : 0;
    if (words.size() > kMostWords)
      fail(Code::LimitExceeded, cat("a tag of the chat template has more than ", kMostWords, " words"));
  }
}

Words respelled(const Words& words) {
  constexpr size_t kLongestSpelling = 1 << 14;
  Words result;
  for (size_t at = 0; at < words.size();) {
    const std::string& word = words[at];
    const std::string_view name = at + 1 < words.size() ? std::string_view(words[at + 1]) : "";
    const bool isCalled = at + 2 < words.size() && words[at + 2] == "(";
    if ((word == "." && isCalled && isAmong(name, {"get", "items"})) ||
        (word == "|" && isAmong(name, {"default", "join", "replace", "list", "safe"}))) {
      const std::vector<std::string> arguments = takeArguments(words, at += 2);
      result.push_back(
          spellingOf(name, takeOperand(result), arguments, at < words.size() && isAmong(words[at], {".", "["})));
      if (result.back().empty()) result.pop_back();
    } else if (isTuple(words, at)) {
      result.push_back(cat("[", join(takeArguments(words, at), ", "), "]"));
    } else {
      result.push_back(word == "True" ? "true" : word == "False" ? "false" : word == "None" ? "none" : word);
      ++at;
    }
    if (!result.empty() && result.back().size() > kLongestSpelling + word.size())
      fail(Code::LimitExceeded, "the chat template has too many filters in a row");
  }
  return result;
}

void addLackedFeatures(const Words& words, std::set<std::string>& lacked) {
  for (size_t at = 0; at + 1 < words.size(); ++at) {
    const std::string& word = words[at];
    const std::string& next = words[at + 1];
    const bool isCalled = at + 2 < words.size() && words[at + 2] == "(";
    if (isAmong(word, {"%", "*", "/"})) lacked.insert(word);
    const bool isTest = word == "is" || (word == "not" && at > 0 && words[at - 1] == "is");
    if ((word == "|" && !isAmong(next, {"tojson", "string", "capitalize", "length", "trim", "items", "lower", "upper",
                                        "map", "default", "join", "replace", "list", "safe"})) ||
        (word == "." && isCalled &&
         !isAmong(next, {"startswith", "endswith", "split", "lstrip", "rstrip", "strip", "replace", "get", "items"})) ||
        (word == "." && isAmong(next, {"previtem", "nextitem", "revindex", "revindex0"})) ||
        (isTest && !isAmong(next, {"not", "defined", "undefined", "none", "boolean", "string", "number", "sequence",
                                   "iterable", "mapping", "true", "false"}))) {
      lacked.insert(next);
    }
  }
}

}  // namespace tomnn::llm
