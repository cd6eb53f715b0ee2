#include "mnn/code/statements.hpp"

#include <algorithm>

#include "support/diagnostic.hpp"

namespace tomnn::code {
namespace {

// Python compiles at most 20 nested loops and 100 levels of indentation.
constexpr int kDeepestLoop = 18;
constexpr size_t kDeepestBlock = 64;
constexpr size_t kLongestText = size_t{1} << 27;

}  // namespace

void Statements::addLine(std::string_view line, size_t depth) {
  // The function is a method.
  text_.append((depth + 2) * (syntax_.isPython() ? 4 : 2), ' ').append(line) += '\n';
  blockIsEmpty_ = false;
  if (text_.size() > kLongestText) fail(Code::LimitExceeded, "the program would be over 128 MiB long", "Use --driver.");
}

void Statements::add(Phrase statement, std::initializer_list<Piece> parts, std::string_view comment) {
  const std::string code = syntax_.say(statement, parts);
  if (code.empty()) return;
  addLine(cat(code, syntax_.pick({"", ";"}), comment.empty() ? "" : syntax_.pick({"  # ", "  // "}), comment),
          openBlocks_.size());
}

void Statements::define(const std::string& variable, const std::string& value, std::string_view comment) {
  add({"$0 = $1", "VARP $0 = $1"}, {variable, value}, comment);
}

void Statements::assign(const std::vector<std::string>& variables, const std::vector<std::string>& values) {
  const auto isRead = [&](const std::string& variable) { return std::ranges::count(values, variable) > 0; };
  if (variables.size() > 1 && std::ranges::any_of(variables, isRead))
    return add({"$0 = $1", "std::tie($0) = std::make_tuple($1)"}, {join(variables, ", "), join(values, ", ")});
  for (size_t i = 0; i < variables.size(); ++i) add({"$0 = $1", "$0 = $1"}, {variables[i], values[i]});
}

void Statements::open(Phrase heading, std::initializer_list<Piece> parts, bool isLoop) {
  addLine(syntax_.say(heading, parts) + syntax_.pick({":", " {"}), openBlocks_.size());
  openBlocks_.push_back(isLoop);
  blockIsEmpty_ = true;
  if (openBlocks_.size() > kDeepestBlock || std::ranges::count(openBlocks_, true) > kDeepestLoop)
    fail(Code::LimitExceeded, "its loops and branches are nested too deeply for a program", "Use --driver.");
}

void Statements::otherwise() { addLine(syntax_.pick({"else:", "} else {"}), openBlocks_.size() - 1); }

void Statements::close() {
  if (blockIsEmpty_) add({"pass", ""}, {});
  openBlocks_.pop_back();
  if (!syntax_.isPython()) addLine("}", openBlocks_.size());
}

}  // namespace tomnn::code
