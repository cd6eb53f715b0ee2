#include "import/torch/syntax.hpp"

#include <charconv>
#include <cmath>
#include <cstdlib>

#include "import/torch/tokens.hpp"
#include "support/text.hpp"

namespace tomnn::torch {
namespace {

using Form = Expression::Form;

class Parser {
 public:
  Parser(std::string_view source, std::string_view path, SourceFile& file)
      : tokens_(tokenize(source)), path_(path), file_(file) {}

  void parseFile() {
    while (!accept(Token::Kind::End)) {
      if (accept("class")) {
        parseClass();
      } else if (accept("def")) {
        parseFunction(file_.functions);
      } else {
        while (!accept(Token::Kind::Newline)) advance();  // Imports, and the version.
      }
    }
  }

 private:
  // Bounds the depth of the tree, over which everything recurses.
  class Deeper {
   public:
    explicit Deeper(Parser& parser) : parser_(parser), outer_(parser.depth_) { again(); }
    Deeper(const Deeper&) = delete;
    Deeper& operator=(const Deeper&) = delete;
    ~Deeper() { parser_.depth_ = outer_; }
    void again() {
      constexpr int kDepth = 200;
      if (++parser_.depth_ > kDepth)
        fail(Code::LimitExceeded, cat("the archive's ", parser_.path_, " is nested more than ", kDepth, " deep"));
    }

   private:
    Parser& parser_;
    int outer_;
  };

  [[noreturn]] void failHere(std::string_view what) const {
    fail(Code::DamagedFile, cat("cannot read line ", peek().line, " of the archive's ", path_, ": ", what));
  }
  const Token& peek(size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  const Token& advance() {
    if (peek().kind == Token::Kind::End) failHere("it ends too early");
    return tokens_[next_++];
  }
  bool sees(std::string_view text, size_t ahead = 0) const {
    return peek(ahead).text == text && peek(ahead).kind != Token::Kind::Text;
  }
  bool consume(bool matches) {
    next_ += matches ? 1 : 0;
    return matches;
  }
  bool accept(std::string_view text) { return consume(sees(text)); }
  bool accept(Token::Kind kind) { return consume(peek().kind == kind); }
  [[noreturn]] void failUnexpected() const { failHere(cat("'", peek().text.substr(0, 40), "' is not expected")); }
  void expect(auto wanted) {
    if (!accept(wanted)) failUnexpected();
  }
  std::string_view name() {
    if (peek().kind != Token::Kind::Name) failUnexpected();
    return advance().text;
  }
  std::string_view keep(std::string text) { return file_.texts.emplace_back(std::move(text)); }

  void openBlock() {
    expect(":");
    expect(Token::Kind::Newline);
    expect(Token::Kind::Indent);
  }

  void parseClass() {
    Class& type = file_.classes[name()];
    if (accept("(")) {
      type.isNamedTuple = name() == "NamedTuple";
      expect(")");
    }
    openBlock();
    while (!accept(Token::Kind::Dedent)) {
      if (accept("def")) {
        parseFunction(type.methods);
        continue;
      }
      const std::string_view field = postfix().name;
      if (accept(":")) {
        postfix();
        type.fields.push_back(field);
      }
      if (accept("=")) type.constants[field] = postfix();
      expect(Token::Kind::Newline);
    }
  }

  void parseFunction(std::map<std::string_view, Function>& functions) {
    Function& function = functions[name()] = {};
    expect("(");
    while (!accept(")")) {
      Parameter& parameter = function.parameters.emplace_back(Parameter{name()});
      if (accept(":")) parameter.type = postfix();
      if (accept("=")) parameter.fallback = postfix();
      if (!sees(")")) expect(",");
    }
    if (accept("->")) postfix();
    for (const Parameter& parameter : function.parameters) {
      if (!slots_.emplace(parameter.name, slots_.size()).second) failHere("two parameters have one name");
    }
    function.body = block();
    function.slots = std::exchange(slots_, {}).size();
  }

  Block block() {
    const Deeper deeper(*this);
    openBlock();
    Block statements;
    while (!accept(Token::Kind::Dedent)) {
      if (accept("pass")) {
        expect(Token::Kind::Newline);
      } else {
        statements.push_back(statement());
      }
    }
    return statements;
  }

  // Turns the new names of an assignment's target into variables.
  Expression declared(Expression target) {
    if (target.form == Form::Tuple) {
      for (Expression& part : target.parts) part = declared(std::move(part));
    } else if (target.form == Form::Global) {
      target.form = Form::Variable;
      target.slot = slots_.emplace(target.name, slots_.size()).first->second;
    } else if (target.form != Form::Variable && target.form != Form::Attribute) {
      failHere("this cannot be assigned to");
    }
    return target;
  }

  Statement statement() {
    Statement result;
    if (accept("if")) {
      result = {Statement::Form::If, postfix()};
      result.body = block();
      if (accept("else")) result.otherwise = block();
      return result;
    }
    if (accept("for")) {
      result = {.form = Statement::Form::For, .target = declared(postfix())};
      expect("in");
      expect("range");
      result.value = atom();
    } else if (accept("while")) {
      result = {Statement::Form::While, postfix()};
    } else if (accept("with")) {
      result = {Statement::Form::With, postfix()};
      if (accept("as")) result.target = declared(postfix());
    } else {
      return simpleStatement();
    }
    result.body = block();
    return result;
  }

  Statement simpleStatement() {
    Statement result{accept("return") ? Statement::Form::Return : Statement::Form::Evaluate, bareTuple()};
    if (accept(":")) postfix();
    if (accept("=")) result = {Statement::Form::Assign, bareTuple(), declared(std::move(result.value))};
    expect(Token::Kind::Newline);
    return result;
  }

  Expression bareTuple() {
    Expression first = postfix();
    if (!sees(",")) return first;
    Expression tuple{Form::Tuple};
    tuple.parts.push_back(std::move(first));
    while (accept(",") && !sees("=") && !sees(")") && peek().kind != Token::Kind::Newline) {
      tuple.parts.push_back(postfix());
    }
    return tuple;
  }

  Expression withItems(Expression outer, std::string_view closer) {
    while (!accept(closer)) {
      const std::string_view keyword = outer.form == Form::Call && sees("=", 1) ? name() : std::string_view();
      if (!keyword.empty()) expect("=");
      outer.parts.push_back(postfix());
      outer.parts.back().keyword = keyword;
      if (outer.form == Form::Dict) {
        expect(":");
        outer.parts.push_back(postfix());
      }
      if (!sees(closer)) expect(",");
    }
    return outer;
  }

  Expression postfix() {
    Deeper deeper(*this);
    Expression inner = atom();
    const auto around = [&](Form form, std::string_view attribute = {}) {
      Expression outer{form, attribute};
      outer.parts.push_back(std::move(inner));
      return outer;
    };
    for (;; deeper.again()) {
      if (accept(".")) {
        inner = around(Form::Attribute, name());
      } else if (accept("(")) {
        inner = withItems(around(Form::Call), ")");
      } else if (accept("[")) {
        inner = withItems(around(Form::Subscript), "]");
      } else {
        return inner;
      }
    }
  }

  Object number(bool isNegative) {
    const std::string text = cat(isNegative ? "-" : "", advance().text);
    if (text.ends_with('j')) return Object::lost("complex numbers are not supported");
    const char* end = text.data() + text.size();
    int64_t integer = 0;
    if (const auto [stop, error] = std::from_chars(text.data(), end, integer); error == std::errc() && stop == end) {
      return Object::ofInt(integer);
    }
    char* stop = nullptr;
    const double real = std::strtod(text.c_str(), &stop);
    if (stop != end) failHere(cat("'", text, "' is not a number"));
    return Object::ofFloat(real);
  }

  Expression atom() {
    if (accept("[")) return withItems({Form::List}, "]");
    if (accept("{")) return withItems({Form::Dict}, "}");
    if (accept("(")) {
      Expression inner = sees(")") ? Expression{Form::Tuple} : bareTuple();
      expect(")");
      return inner;
    }
    if (accept("-")) return {.literal = number(true)};
    if (peek().kind == Token::Kind::Number) return {.literal = number(false)};
    if (peek().kind == Token::Kind::Text) return {.literal = Object::ofText(keep(unescape(advance().text)))};
    if (accept("None")) return {.literal = Object::none()};
    if (sees("True") || sees("False")) return {.literal = Object::ofBool(name() == "True")};
    const std::string_view first = name();
    if (const auto slot = slots_.find(first); slot != slots_.end()) {
      return {.form = Form::Variable, .name = first, .slot = slot->second};
    }
    if (!sees(".")) return {Form::Global, first};
    std::string dotted(first);
    while (accept(".")) dotted.append(".").append(name());
    return {Form::Global, keep(std::move(dotted))};
  }

  std::vector<Token> tokens_;
  size_t next_ = 0;
  int depth_ = 0;
  std::string_view path_;
  SourceFile& file_;
  std::map<std::string_view, size_t> slots_;
};

}  // namespace

void parseSource(std::string source, std::string_view path, SourceFile& file) {
  Parser(file.texts.emplace_back(std::move(source)), path, file).parseFile();
}

}  // namespace tomnn::torch
