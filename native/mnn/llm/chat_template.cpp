#include "mnn/llm/chat_template.hpp"

#include <algorithm>

#include "mnn/llm/jinja_tag.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace tomnn::llm {
namespace {

std::string framingTemplate(const Tokenizer& tokenizer) {
  const auto printed = [&](const Ints& ids) {
    std::string text;
    for (const int64_t id : ids) text += tokenizer.tokens[id];
    return cat("{{ ", json::quoted(text), " }}");
  };
  return cat(printed(tokenizer.before), "{{ messages[-1].content }}", printed(tokenizer.after));
}

// As Jinja reads its source.
std::string withPlainLineEnds(std::string_view source) {
  std::string text;
  for (size_t at = 0; at < source.size(); ++at) {
    if (!source.substr(at).starts_with("\r\n")) text += source[at] == '\r' ? '\n' : source[at];
  }
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

class TemplateRewriter {
 public:
  explicit TemplateRewriter(std::string_view source) : rest_(source) {
    while (!rest_.empty()) {
      takeText();
      if (rest_.starts_with("{#")) {
        takeComment();
      } else if (!rest_.empty()) {
        takeTag();
      }
    }
    lacked.merge(lackedByLastTag_);
    if (result.find(kMacroPrefix) != std::string::npos) result.insert(0, kMacros);
  }

  std::string result;
  // In the parts that a chat without tools may reach.
  std::set<std::string> lacked;

 private:
  void takeText() {
    size_t length = 0;
    while (length < rest_.size() && !isAmong(rest_.substr(length, 2), {"{{", "{%", "{#"})) ++length;
    const std::string_view text = rest_.substr(0, length);
    rest_.remove_prefix(length);
    // The engine takes spaces between two tags for an indent.
    const bool isGap = !text.empty() && text.find_first_not_of(" \t") == std::string::npos && result.size() > 2 &&
                       result[result.size() - 3] != '-' && rest_.size() > 2 && rest_[1] != '{' && rest_[2] != '-';
    result += isGap ? cat("{{ '", text, "' }}") : std::string(text);
  }

  // The engine keeps the line of a comment, but not that of a tag that it does not know.
  void takeComment() {
    const std::string_view comment = rest_.substr(0, std::min(rest_.find("#}", 2), rest_.size() - 2) + 2);
    result += cat(comment.starts_with("{#-") ? "{%-" : "{%", " comment ", comment.ends_with("-#}") ? "-%}" : "%}");
    rest_.remove_prefix(comment.size());
  }

  void takeTag() {
    const std::string_view whole = rest_;
    const bool isStatement = whole[1] == '%';
    const size_t opening = whole.size() > 2 && (whole[2] == '-' || whole[2] == '+') ? 3 : 2;
    rest_.remove_prefix(opening);
    const Words words = takeWords(rest_, isStatement ? "%}" : "}}");
    if (rest_.empty() || words.empty())
      fail(Code::DamagedFile, "the chat template has a tag that is empty or has no end");
    const std::string_view closing = rest_.substr(0, rest_[0] == '-' || rest_[0] == '+' ? 3 : 2);
    rest_.remove_prefix(closing.size());
    const Words spelt = respelled(words);
    result += spelt == words ? std::string(whole.substr(0, whole.size() - rest_.size()))
                             : cat(whole.substr(0, opening), " ", join(spelt, " "), " ", closing);
    if (whole[opening - 1] == '+' || closing[0] == '+') lacked.insert("+%}");
    follow(words, isStatement ? words[0] : "");
  }

  void follow(const Words& words, const std::string& statement) {
    // The engine raises nothing, so the condition for that does not matter.
    if (words[0] != "raise_exception") lacked.merge(lackedByLastTag_);
    lackedByLastTag_.clear();
    const bool mentionsTools = std::ranges::any_of(
        words, [](const std::string& word) { return word.size() < 32 && word.find("tool") != std::string::npos; });
    if (isAmong(statement, {"elif", "else", "endif", "endfor", "endmacro"}) && !forTools_.empty()) forTools_.pop_back();
    if (isAmong(statement, {"if", "elif", "else", "for", "macro"}))
      forTools_.push_back(mentionsTools || (!forTools_.empty() && forTools_.back()));
    if (mentionsTools || words[0] == "raise_exception" || (!forTools_.empty() && forTools_.back())) return;
    addLackedFeatures(words, lackedByLastTag_);
    if (!isAmong(statement, {"", "if", "elif", "else", "endif", "for", "endfor", "set", "macro", "endmacro",
                             "generation", "endgeneration"}))
      lacked.insert(statement);
  }

  std::string_view rest_;
  // For each open block, whether only tools lead into it.
  std::vector<bool> forTools_;
  std::set<std::string> lackedByLastTag_;
};

}  // namespace

std::string engineTemplate(const Tokenizer& tokenizer, bool embeds, std::vector<Diagnostic>& remarks) {
  if (embeds) return framingTemplate(tokenizer);
  const std::string source = withPlainLineEnds(tokenizer.chatTemplate);
  if (source.empty()) {
    remarks.push_back({.code = Code::ChatTemplate,
                       .message = "The model has no chat template, so the engine continues a text as it is given.",
                       .severity = Severity::Note});
  }
  TemplateRewriter rewriter(source);
  if (!rewriter.lacked.empty()) {
    remarks.push_back(
        {.code = Code::ChatTemplate,
         .message = cat("The chat template uses what the engine's Jinja lacks, so a prompt may come out wrong: ",
                        join(Words(rewriter.lacked.begin(), rewriter.lacked.end()), ", "), "."),
         .hint =
             "Compare the engine's apply_chat_template with Transformers', and edit chat_template in llm_config.json.",
         .severity = Severity::Warning});
  }
  return std::move(rewriter.result);
}

}  // namespace tomnn::llm
