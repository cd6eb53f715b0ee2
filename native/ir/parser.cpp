#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdlib>
#include <unordered_map>

#include "ir/call.hpp"
#include "ir/text_form.hpp"
#include "support/hash.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

// Splits the text into words, strings and single marks. A comment runs from // to the end of the line.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text) {}

  // 0 at the end.
  char peek() {
    if (at_ != peeked_) lastRead_ = at_;
    const char next = skipSpace();
    peeked_ = at_;
    return next;
  }
  // What follows is no part of what was read, so a fault in it is not placed on the line before.
  void startStatement() {
    peek();
    lastRead_ = at_;
  }
  bool atEnd() { return peek() == 0 && at_ == text_.size(); }

  bool accept(char mark) {
    if (peek() != mark) return false;
    ++at_;
    return true;
  }
  void expect(char mark) {
    if (!accept(mark)) refuse(cat("expected '", std::string(1, mark), "'"));
  }

  std::string_view peekWord() {
    peek();
    size_t end = at_;
    while (end < text_.size() && (std::isalnum(static_cast<unsigned char>(text_[end])) != 0 ||
                                  std::string_view("_.+-").find(text_[end]) != std::string_view::npos))
      ++end;
    return text_.substr(at_, end - at_);
  }
  std::string word() {
    const std::string_view found = peekWord();
    if (found.empty()) refuse("expected a word");
    at_ += found.size();
    return std::string(found);
  }

  std::string quoted() {
    expect('"');
    std::string out;
    for (; at_ < text_.size() && text_[at_] != '"'; ++at_) {
      const bool isEscape = text_[at_] == '\\' && at_ + 2 < text_.size();
      out += isEscape ? static_cast<char>(std::strtol(std::string(text_.substr(at_ + 1, 2)).c_str(), nullptr, 16))
                      : text_[at_];
      if (isEscape) at_ += 2;
    }
    expect('"');
    return out;
  }

  int64_t integer() {
    const std::string digits = word();
    char* end = nullptr;
    errno = 0;
    const int64_t value = std::strtoll(digits.c_str(), &end, 10);
    if (*end != 0 || errno != 0) refuse(cat("'", digits, "' is not an integer"));
    return value;
  }
  float real() {
    const std::string digits = word();
    char* end = nullptr;
    const float value = std::strtof(digits.c_str(), &end);
    if (*end != 0) refuse(cat("'", digits, "' is not a number"));
    return value;
  }
  bool atInteger() { return peekWord().find_first_not_of("-0123456789") == std::string_view::npos; }

  // Calls `item` for each entry of a list that ends with `closer`.
  template <class Item>
  void list(char closer, Item item) {
    if (accept(closer)) return;
    do item();
    while (accept(','));
    expect(closer);
  }

  std::string position() const {
    // Looking ahead must not move a fault to the next line.
    const bool hasLeftLine = at_ == peeked_ && text_.find('\n', lastRead_) < at_;
    const std::string_view before = text_.substr(0, hasLeftLine ? lastRead_ : at_);
    return cat("line ", std::ranges::count(before, '\n') + 1, ", column ",
               before.size() - (before.rfind('\n') + 1) + 1);
  }
  [[noreturn]] static void refuse(std::string message) { fail(Code::InvalidGraph, std::move(message)); }

 private:
  char skipSpace() {
    while (at_ < text_.size()) {
      if (text_.substr(at_).starts_with("//")) {
        at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
      } else if (std::isspace(static_cast<unsigned char>(text_[at_])) != 0) {
        ++at_;
      } else {
        return text_[at_];
      }
    }
    return 0;
  }

  std::string_view text_;
  size_t at_ = 0;
  size_t peeked_ = 0;    // Where the last look ahead ended.
  size_t lastRead_ = 0;  // Where it began.
};

constexpr int64_t kMostStandInElements = int64_t{1} << 25;

// Floats from -1 to 1, or small integers.
ConstantPtr standIn(const Type& type, int64_t seed) {
  if (type.count() > kMostStandInElements) Scanner::refuse(cat("a constant of ", describe(type), " is too large"));
  const Tensor room(Element::I64, type.staticDims());
  Ints numbers(static_cast<size_t>(room.count()));
  Hash random = Hash("stand-in").add(static_cast<uint64_t>(seed));
  for (int64_t& number : numbers)
    number = static_cast<int64_t>(random.add(1).value() % (isFloat(type.element) ? 2048 : 2));
  if (!isFloat(type.element)) return intConstant(type.element, room.dims(), numbers);
  Floats values;
  for (const int64_t number : numbers) values.push_back(static_cast<float>(number) / 1024 - 1);
  return floatConstant(room.dims(), values);
}

class Parser {
 public:
  Parser(Scanner& scanner, Graph& graph, const OpLookup& findOp) : in_(scanner), graph_(graph), findOp_(findOp) {}

  void parseRegion(Region& region, int depth) {
    if (depth > limits::kNesting) Scanner::refuse("bodies are nested too deeply");
    scopes_.emplace_back();
    in_.expect('(');
    in_.list(')', [&] {
      const std::string name = valueName();
      in_.expect(':');
      Value* argument = region.addArgument(type());
      readTags(*argument);
      define(name, argument);
    });
    in_.expect('{');
    while (in_.peekWord() != "return") parseNode(region, depth);
    in_.word();
    in_.list('}', [&] { region.terminator().addOperand(operand(region)); });
    scopes_.pop_back();
  }

 private:
  void parseNode(Region& region, int depth) {
    std::vector<std::string> names;
    in_.startStatement();
    if (in_.peek() == '%') in_.list('=', [&] { names.push_back(valueName()); });
    const std::string opName = in_.word();
    const OpDef* op = findOp_(opName);
    if (op == nullptr) Scanner::refuse(cat("there is no op '", opName, "'"));
    Values operands;
    in_.expect('(');
    in_.list(')', [&] { operands.push_back(operand(region)); });
    Node& node = graph_.createNode(*op, operands, attributes(*op), region.terminator());
    if (in_.accept(':')) {
      do {
        readTags(*node.addResult(type()));
      } while (in_.accept(','));
    }
    while (in_.peek() == '(') {
      node.addRegion(graph_.createRegion());
      parseRegion(*node.regions().back(), depth + 1);
    }
    if (op->infer != nullptr) settleTypes(node);
    if (node.results().size() != names.size())
      Scanner::refuse(cat(opName, " has ", node.results().size(), " results here, not ", names.size()));
    for (size_t i = 0; i < names.size(); ++i) define(names[i], node.result(i));
  }

  static void settleTypes(Node& node) {
    const Types types = inferTypes(node);
    for (size_t i = 0; i < types.size(); ++i) {
      if (i == node.results().size()) node.addResult(types[i]);
      Type& type = node.result(i)->type;
      if (!compatible(type, types[i]))
        Scanner::refuse(cat("the result is ", describe(types[i]), ", not ", describe(type)));
      type = intersect(type, types[i]);
    }
  }

  std::string valueName() {
    in_.expect('%');
    return in_.peek() == '"' ? in_.quoted() : in_.word();
  }

  void define(const std::string& name, Value* value) {
    if (!scopes_.back().emplace(name, value).second) Scanner::refuse(cat("%", name, " is defined twice"));
    // The printer numbers the values that have no name.
    if (name.find_first_not_of("0123456789") != std::string::npos) value->name = name;
  }

  Value* operand(Region& region) {
    if (in_.peek() != '%') {
      const ConstantPtr value = constant();
      Value* result =
          graph_.createNode(op::Constant, {}, {{attr::value, value}}, region.terminator()).addResult(typeOf(*value));
      readTags(*result);
      return result;
    }
    const std::string name = valueName();
    for (size_t i = scopes_.size(); i-- > 0;) {
      if (scopes_[i].contains(name)) return scopes_[i][name];
    }
    Scanner::refuse(cat("%", name, " is not defined"));
  }

  Type type() {
    const std::string name = in_.word();
    Type result{elementNamed(name)};
    in_.expect('[');
    if (in_.accept('*')) {
      in_.expect(']');
      return result;
    }
    Dims& dims = result.shape.emplace();
    in_.list(']', [&] {
      if (!in_.accept('?')) return dims.push_back(size());
      dims.push_back(in_.peekWord().empty() ? Dim::unknown()
                                            : symbols_.try_emplace(in_.word(), Dim::unknown()).first->second);
    });
    return result;
  }

  int64_t size() {
    const int64_t value = in_.integer();
    if (value < 0) Scanner::refuse("a size cannot be negative");
    return value;
  }

  void readTags(Value& value) {
    while (in_.accept('@')) {
      const std::string name = in_.word();
      if (name == "float32") {
        value.staysFloat32 = true;
      } else if (name == "codes") {
        value.codes = codeRange();
      } else {
        value.layout = layoutNamed(name);
      }
    }
  }

  CodeRange codeRange() {
    Floats numbers;
    in_.expect('(');
    in_.list(')', [&] { numbers.push_back(in_.real()); });
    if (numbers.size() != 4) Scanner::refuse("codes have a scale, a zero point, and a lowest and a highest code");
    return {numbers[0], numbers[1], numbers[2], numbers[3]};
  }

  static Layout layoutNamed(std::string_view name) {
    for (const Layout known : {Layout::NCHW, Layout::NHWC, Layout::NC4HW4}) {
      if (nameOf(known) == name) return known;
    }
    Scanner::refuse(cat("there is no layout '", name, "'"));
  }

  ConstantPtr constant() {
    const Type declared = type();
    in_.expect('(');
    if (in_.accept('#')) {
      const int64_t seed = in_.integer();
      in_.expect(')');
      return standIn(declared, seed);
    }
    Floats reals;
    Ints integers;
    in_.list(')', [&] { isFloat(declared.element) ? reals.push_back(in_.real()) : integers.push_back(in_.integer()); });
    if (declared.count() != std::ssize(reals) + std::ssize(integers))
      Scanner::refuse(cat("the elements do not fill ", describe(declared)));
    return isFloat(declared.element) ? floatConstant(declared.staticDims(), reals)
                                     : intConstant(declared.element, declared.staticDims(), integers);
  }

  AttributeValue attributeValue() {
    if (in_.peek() == '"') return in_.quoted();
    if (in_.accept('[')) {
      Floats reals;
      Ints integers;
      const bool ofIntegers = in_.atInteger();
      in_.list(']', [&] { ofIntegers ? integers.push_back(in_.integer()) : reals.push_back(in_.real()); });
      return ofIntegers ? AttributeValue(integers) : reals;
    }
    if (in_.atInteger()) return in_.integer();
    const std::string_view word = in_.peekWord();
    const bool isType = std::isalpha(static_cast<unsigned char>(word[0])) != 0 && word != "inf" && word != "nan";
    return isType ? AttributeValue(constant()) : in_.real();
  }

  Attributes attributes(const OpDef& op) {
    Attributes result;
    if (!in_.accept('{')) return result;
    in_.list('}', [&] {
      const std::string name = in_.word();
      // A float may be written without its point.
      const bool isReal = !op.isMnn() && declarationOf(op, name).kind == Key<float>::kKind;
      in_.expect('=');
      result.set({name, attributeValue()});
      if (isReal && result.has(Key<int64_t>(name))) result.set({name, result.real(name)});
    });
    return result;
  }

  Scanner& in_;
  Graph& graph_;
  const OpLookup& findOp_;
  std::vector<std::unordered_map<std::string, Value*>> scopes_;
  std::unordered_map<std::string, Dim> symbols_;
};

}  // namespace

std::unique_ptr<Graph> parseGraph(std::string_view text, const OpLookup& findOp) {
  auto graph = std::make_unique<Graph>();
  Scanner scanner(text);
  try {
    if (scanner.word() != "graph") Scanner::refuse("expected 'graph'");
    Parser(scanner, *graph, findOp).parseRegion(graph->main(), 0);
    scanner.startStatement();
    if (!scanner.atEnd()) Scanner::refuse("expected the end of the text");
  } catch (const Failure& failure) {
    fail(Code::InvalidGraph, cat(scanner.position(), ": ", failure.what()));
  }
  for (const Value* input : graph->main().arguments()) graph->inputs.push_back({input->name});
  for (const Value* output : graph->main().results()) {
    graph->outputs.push_back({output->name.empty() ? cat("output", graph->outputs.size()) : output->name});
  }
  return graph;
}

}  // namespace tomnn
