// The text of a function's body, in either language.
#pragma once

#include <string>
#include <vector>

#include "mnn/code/syntax.hpp"

namespace tomnn::code {

class Statements {
 public:
  explicit Statements(Syntax syntax) : syntax_(syntax) {}

  // C++ gets its semicolon. Nothing is added where the language's phrase is empty.
  void add(Phrase statement, std::initializer_list<Piece> parts, std::string_view comment = {});
  void define(const std::string& variable, const std::string& value, std::string_view comment = {});
  // All at once, since a value may be one of the variables.
  void assign(const std::vector<std::string>& variables, const std::vector<std::string>& values);

  // The heading has no colon and no brace.
  void open(Phrase heading, std::initializer_list<Piece> parts, bool isLoop);
  void otherwise();
  void close();

  std::string take() { return std::move(text_); }

 private:
  void addLine(std::string_view line, size_t depth);

  Syntax syntax_;
  std::string text_;
  std::vector<bool> openBlocks_;  // Whether each is a loop.
  bool blockIsEmpty_ = false;
};

}  // namespace tomnn::code
