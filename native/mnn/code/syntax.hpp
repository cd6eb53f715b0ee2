// How Python and C++ spell things. Text from a model enters a program only through `quoted` and `Identifiers`.
#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "ir/types.hpp"
#include "support/text.hpp"

namespace tomnn::code {

// One thing in both languages. A dollar sign and a word, such as $0 or $axis, is a blank to fill.
struct Phrase {
  const char* python;
  const char* cpp;
};

// What was put into a blank is not searched for further blanks.
std::string fillBlanks(std::string_view pattern, const std::function<std::string(const std::string& blank)>& textOf);

class Syntax {
 public:
  explicit Syntax(std::string_view language) : isPython_(language == "python") {}

  bool isPython() const { return isPython_; }
  const char* pick(Phrase phrase) const { return isPython_ ? phrase.python : phrase.cpp; }
  // Fills $0, $1 and so on.
  std::string say(Phrase phrase, std::initializer_list<Piece> parts) const;

  std::string quoted(std::string_view text) const;
  std::string real(float value) const;
  std::string flag(bool value) const;
  std::string list(std::span<const std::string> items) const;
  std::string list(const Ints& numbers) const;
  // Such as NCHW.
  std::string enumerator(std::string_view name) const;

 private:
  bool isPython_;
};

// Whether Python can hand the name to MNN, which takes UTF-8 without a NUL.
bool isPlainText(std::string_view name);
// "/layer1/BatchNorm_output_0" gives "layer1_batch_norm". Only a-z, 0-9 and single underscores are left.
std::string snakeCase(std::string_view name);
std::string upperCase(std::string_view name);

// Gives each name once, and none that a language or the generated programs use.
class Identifiers {
 public:
  Identifiers();
  // `kind` is put before a name that does not start with a letter.
  std::string claim(std::string_view name, std::string_view kind);

 private:
  std::map<std::string, int64_t> lastSuffix_;
};

}  // namespace tomnn::code
