// The engine matches a text in which every character outside ASCII is replaced by a code for its class, \x01 for a
// letter. It skips or misreads what its small matcher lacks, so that is refused here.
#include "mnn/llm/text_steps.hpp"
#include "support/text.hpp"

namespace tomnn::llm {
namespace {

// As members of a set. Empty for a class that the engine would take for a wider one.
std::string membersOf(std::string_view category) {
  if (isAmong(category, {"L", "N", "M", "P", "S"})) return cat("\\p{", category, "}");
  if (category == "Lu") return "A-Z\\x01";
  if (category == "Ll") return "a-z\\x01";
  return isAmong(category, {"Lt", "Lm", "Lo"}) ? "\\x01" : "";
}

}  // namespace

std::string enginePattern(std::string_view pattern, std::vector<Diagnostic>& remarks) {
  std::string result;
  bool isInSet = false;
  bool followsCount = false;
  bool tellsCase = false;
  for (std::string_view rest = pattern; !rest.empty();) {
    const auto refuseIf = [&](bool isUnknown) {
      if (isUnknown) refuseTokenizerPart(cat("kind of pattern, from '", rest.substr(0, 12), "' on, in ", pattern));
    };
    const char sign = rest[0];
    size_t length = 1;
    refuseIf(static_cast<uint8_t>(sign) >= 0x80);
    if (rest.starts_with("\\p{")) {
      length = rest.find('}') + 1;
      const std::string members = length > 0 ? membersOf(rest.substr(3, length - 4)) : "";
      refuseIf(members.empty());
      tellsCase |= !members.starts_with("\\p");
      result += isInSet ? members : cat("[", members, "]");
    } else {
      if (sign == '\\') {
        length = 2;
        const bool isPlain = rest.size() > 1 && rest[1] > 0 && std::isalnum(rest[1]) == 0;
        refuseIf(!isPlain && (rest.size() < 2 || std::string_view("sSdrntfv").find(rest[1]) == std::string_view::npos));
      } else if (isInSet) {
        refuseIf(sign == '[' || rest.starts_with("&&"));
        isInSet = sign != ']';
      } else if (rest.starts_with("(?")) {
        length = rest.starts_with("(?i:") ? 4 : 3;
        refuseIf(length == 3 && !rest.starts_with("(?:") && !rest.starts_with("(?!"));
      } else {
        refuseIf(sign == '^' || sign == '$' || (followsCount && (sign == '+' || sign == '?')));
        isInSet = sign == '[';
      }
      result += rest.substr(0, length);
    }
    followsCount = !isInSet && std::string_view("*+?}").find(sign) != std::string_view::npos;
    rest.remove_prefix(length);
  }
  if (tellsCase)
    warnOfTokens(remarks,
                 "The engine tells capitals from small letters only in ASCII, so it may split other words of mixed "
                 "case otherwise.");
  return result;
}

}  // namespace tomnn::llm
