// The syntax of the source in a TorchScript archive: the small part of Python that PyTorch writes there.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "import/torch/object.hpp"

namespace tomnn::torch {

struct Expression {
  enum class Form : uint8_t {
    Literal,
    Variable,
    Global,     // `name` is dotted.
    Attribute,  // parts[0].name
    Subscript,  // parts[0][parts[1]...]
    Call,       // parts[0](parts[1]...)
    List,
    Tuple,
    Dict,
  };

  Form form = Form::Literal;
  std::string_view name = {};
  std::vector<Expression> parts = {};
  Object literal = {};
  size_t slot = 0;                // Of a variable.
  std::string_view keyword = {};  // When it is a keyword argument.
};

struct Statement;
using Block = std::vector<Statement>;

struct Statement {
  enum class Form : uint8_t { Evaluate, Assign, If, For, While, With, Return };

  Form form = Form::Evaluate;
  Expression value = {};  // Also a condition, or a trip count.
  std::optional<Expression> target = {};
  Block body = {};
  Block otherwise = {};
};

struct Parameter {
  std::string_view name;
  Expression type = {};
  std::optional<Expression> fallback = {};
};

struct Function {
  std::vector<Parameter> parameters;  // They have the first slots.
  size_t slots = 0;
  Block body;
};

struct Class {
  bool isNamedTuple = false;
  std::vector<std::string_view> fields;
  std::map<std::string_view, Expression> constants;
  std::map<std::string_view, Function> methods;
};

struct SourceFile {
  std::deque<std::string> texts;  // What the views refer to.
  std::map<std::string_view, Class> classes;
  std::map<std::string_view, Function> functions;
};

// Fails with Code::DamagedFile, giving the path and the line.
void parseSource(std::string source, std::string_view path, SourceFile& file);

}  // namespace tomnn::torch
