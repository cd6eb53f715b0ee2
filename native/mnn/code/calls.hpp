// The expression that computes one op: a builder of Express where one means exactly the same, else a stored op.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "mnn/code/side_files.hpp"
#include "mnn/code/syntax.hpp"
#include "mnn/ops/result_tags.hpp"

namespace tomnn::code {

// A tensor, as the program refers to it.
struct Operand {
  std::string code;
  mnn_file::Tag tag = {};
  std::string plain = {};  // Of a small constant or a counter: the number or the list itself.
  Ints integers = {};      // Of a small constant.
};

struct Call {
  std::string code;
  std::string comment = {};
  bool givesList = false;
};

// What tells ops of one type apart, such as "ADD", or else the type.
std::string kindOf(const Record& op);

class Calls {
 public:
  Calls(Syntax syntax, SideFiles& side, Identifiers& names) : syntax_(syntax), side_(side), names_(names) {}

  Operand constant(const Record& blob, std::string_view name);
  // `name` is that of the op's first result.
  Call call(const Record& op, const std::vector<Operand>& operands, const std::string& name);
  // Empty when no builder fits. Not for an op with weights.
  std::string builderCall(const Record& op, const std::vector<Operand>& operands);
  // One function for each kind of custom op that was called.
  const std::string& stubs() const { return stubs_; }

 private:
  struct Site {
    const Record& op;
    const Record* table;
    const std::vector<Operand>& operands;
    std::string name;
    Settings settings;
  };

  // These are empty when no builder fits.
  std::string build(const Site& site);
  std::string fromPattern(const Site& site, Phrase pattern, std::string_view handled = {}) const;
  std::string convolution(const Site& site);
  std::string pooling(const Site& site) const;

  Call stored(const Site& site);
  Call custom(const Site& site);
  std::string attribute(const Record& attribute, const std::string& name);
  std::string argument(const Site& site, size_t index) const;
  std::vector<std::string> arguments(const Site& site) const;
  std::string weight(const std::string& name) const;

  Syntax syntax_;
  SideFiles& side_;
  Identifiers& names_;
  std::map<std::string, std::string> stubByKind_;
  std::string stubs_;
};

}  // namespace tomnn::code
