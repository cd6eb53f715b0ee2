#include <algorithm>
#include <cctype>
#include <unordered_map>
#include <unordered_set>

#include "ir/text_form.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

std::string quoted(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7f || c == '"' || c == '\\') {
      out += {'\\', "0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    } else {
      out += c;
    }
  }
  return out + '"';
}

bool isWord(std::string_view text) {
  return std::ranges::all_of(
      text, [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.'; });
}

// With a point, so that it does not read back as an integer.
std::string realText(float value) {
  const std::string text = floatText(value);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

class Printer {
 public:
  std::string text;

  void printRegion(const Region& region, size_t depth) {
    text += '(';
    list(region.arguments(), [&](const Value* argument) { text += cat(nameOf(argument), ": ", typeText(*argument)); });
    text += ") {\n";
    for (const Node& node : region) {
      if (!node.is(op::Constant)) printNode(node, depth + 1);
    }
    text += std::string(2 * depth + 2, ' ') + (region.results().empty() ? "return" : "return ");
    list(region.results(), [&](const Value* result) { printOperand(result); });
    text += '\n' + std::string(2 * depth, ' ') + '}';
  }

 private:
  template <class Items, class Print>
  void list(const Items& items, Print printItem, const char* separator = ", ") {
    bool isFirst = true;
    for (const auto& item : items) {
      if (!std::exchange(isFirst, false)) text += separator;
      printItem(item);
    }
  }

  void printNode(const Node& node, size_t depth) {
    text += std::string(2 * depth, ' ');
    list(node.results(), [&](const Value* result) { text += nameOf(result); });
    text += cat(node.results().empty() ? "" : " = ", node.op->name, "(");
    list(node.operands(), [&](const Value* operand) { printOperand(operand); });
    text += ')';
    if (!node.attributes.empty()) {
      text += " {";
      list(node.attributes, [&](const Attribute& attribute) {
        text += attribute.name + " = ";
        std::visit([&](const auto& value) { printValue(value); }, attribute.value);
      });
      text += '}';
    }
    if (!node.results().empty()) text += " : ";
    list(node.results(), [&](const Value* result) { text += typeText(*result); });
    for (const Region* region : node.regions()) {
      text += ' ';
      printRegion(*region, depth);
    }
    text += '\n';
  }

  void printOperand(const Value* operand) {
    if (const ConstantPtr constant = operand->constant()) {
      printValue(constant);
      text += tagsText(*operand);
    } else {
      text += nameOf(operand);
    }
  }

  void printValue(int64_t value) { text += cat(value); }
  void printValue(float value) { text += realText(value); }
  void printValue(const std::string& value) { text += quoted(value); }
  template <class T>
  void printValue(const std::vector<T>& values) {
    text += '[';
    list(values, [&](T value) { printValue(value); });
    text += ']';
  }
  void printValue(const ConstantPtr& value) {
    text += typeText(Type{value->element(), toDims(value->dims())}) + '(';
    if (value->count() > kPrintedElements) {
      text += cat("#", constantNumbers_.emplace(value->identity(), constantNumbers_.size()).first->second);
    } else if (isFloat(value->element())) {
      list(toFloats(*value), [&](float element) { text += floatText(element); });
    } else {
      list(toInts(*value), [&](int64_t element) { text += cat(element); });
    }
    text += ')';
  }

  std::string typeText(const Type& type) {
    if (!type.shape) return cat(tomnn::nameOf(type.element), "[*]");
    std::vector<std::string> dims;
    for (const Dim& dim : *type.shape) {
      dims.push_back(dim.isStatic()
                         ? cat(dim.value())
                         : cat("?", symbolNumbers_.emplace(dim.hash(), symbolNumbers_.size()).first->second));
    }
    return cat(tomnn::nameOf(type.element), "[", join(dims, ","), "]");
  }
  std::string typeText(const Value& value) { return typeText(value.type) + tagsText(value); }
  static std::string tagsText(const Value& value) {
    std::string tags = value.layout == Layout::NCHW ? "" : cat("@", tomnn::nameOf(value.layout));
    if (const std::optional<CodeRange>& codes = value.codes) {
      tags += cat("@codes(", floatText(codes->scale), ", ", floatText(codes->zero), ", ", floatText(codes->low), ", ",
                  floatText(codes->high), ")");
    }
    return value.staysFloat32 ? tags + "@float32" : tags;
  }

  const std::string& nameOf(const Value* value) {
    std::string& name = names_[value];
    if (!name.empty()) return name;
    std::string wanted = value->name;
    while (wanted.empty() || !taken_.insert(wanted).second) {
      wanted = value->name.empty() ? cat(unnamed_++) : cat(value->name, ".", ++repeated_);
    }
    return name = '%' + (isWord(wanted) ? wanted : quoted(wanted));
  }

  std::unordered_map<const Value*, std::string> names_;
  std::unordered_set<std::string> taken_;
  std::unordered_map<uint64_t, size_t> symbolNumbers_;
  std::unordered_map<uint64_t, size_t> constantNumbers_;
  int64_t unnamed_ = 0;
  int64_t repeated_ = 0;
};

}  // namespace

std::string print(const Graph& graph) {
  Printer printer;
  printer.text = "graph";
  printer.printRegion(graph.main(), 0);
  return std::move(printer.text) + '\n';
}

}  // namespace tomnn
