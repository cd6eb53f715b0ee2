#include <algorithm>
#include <charconv>
#include <cmath>

#include "import/torch/interpreter.hpp"
#include "ops/inference.hpp"

namespace tomnn::torch {
namespace {

using Form = Expression::Form;

bool removePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// As PyTorch names it: "torch.relu" is aten::relu, and "ops.prim.max" prim::max.
std::string opNamed(std::string_view name) {
  if (removePrefix(name, "torch.")) return cat("aten::", name);
  if (removePrefix(name, "ops.")) return cat(name.substr(0, name.find('.')), "::", name.substr(name.find('.') + 1));
  if (name == "int") return "aten::Int";
  if (name == "float") return "aten::Float";
  return name == "bool" ? "aten::Bool" : cat("aten::", name);
}

}  // namespace

Object Interpreter::evaluate(const Expression& expression, Frame& frame) {
  const Deeper deeper(*this);
  switch (expression.form) {
    case Form::Literal: return expression.literal;
    case Form::Variable:
      require(expression.slot < frame.variables->items.size(), "'", expression.name, "' is not defined");
      return frame.variables->items[expression.slot];
    case Form::Global: return global(expression.name);
    case Form::Attribute: return attribute(evaluate(expression.parts[0], frame), expression.name);
    case Form::Call: return evaluateCall(expression, frame);
    default: break;
  }
  Objects items;
  for (const Expression& part : expression.parts) items.push_back(evaluate(part, frame));
  if (expression.form == Form::Subscript) return applyOp("aten::__getitem__", {std::move(items)}, frame);
  if (expression.form == Form::Dict) return heap_.make(Kind::Dict, std::move(items));
  return heap_.make(expression.form == Form::List ? Kind::List : Kind::Tuple, std::move(items));
}

Object Interpreter::global(std::string_view name) {
  if (name == "inf" || name == "nan") return Object::ofFloat(name == "inf" ? INFINITY : NAN);
  if (removePrefix(name, "CONSTANTS.c")) {
    size_t index = SIZE_MAX;
    std::from_chars(name.data(), name.data() + name.size(), index);
    require(constants_.is(Kind::Tuple) && index < constants_.cell->items.size(), "the archive lacks constant ", name);
    return constants_.cell->items[index];
  }
  const size_t dot = name.rfind('.');
  if (name.starts_with("__torch__.") && archive_.findFunction(name) == nullptr) {
    // An enum's member is its value.
    if (const Class* type = archive_.findClass(name.substr(0, dot))) {
      const auto member = type->constants.find(name.substr(dot + 1));
      if (member != type->constants.end()) return evaluateAlone(member->second);
    }
  }
  return {.kind = Kind::Name, .text = name};
}

Object Interpreter::attribute(const Object& owner, std::string_view name) {
  if (owner.is(Kind::Blocked) || owner.is(Kind::Lost)) return owner;
  if (name == "value" && owner.cell == nullptr) return owner;
  const Class* type = owner.cell != nullptr && !owner.text.empty() ? archive_.findClass(owner.text) : nullptr;
  if (type == nullptr) {
    fail(Code::UnsupportedOp, cat("the attribute '", name, "' belongs to an object whose code is not in the archive"));
  }
  const Objects& items = owner.cell->items;
  if (owner.is(Kind::Tuple)) {
    const auto index = static_cast<size_t>(std::ranges::find(type->fields, name) - type->fields.begin());
    require(index < items.size(), "the tuple has no field '", name, "'");
    return items[index];
  }
  heap_.spend(items.size() / 64);
  if (const size_t index = findEntry(items, Object::ofText(name))) {
    const Object& found = items[index];
    if (const std::pair key(owner.cell->id, index); !writtenFirst_.contains(key)) readFirst_.insert(key);
    if (found.cell != nullptr && found.cell->isSaved && found.cell->path.empty()) {
      found.cell->path = heap_.keep(cat(owner.cell->path, owner.cell->path.empty() ? "" : ".", name));
    }
    return found;
  }
  const auto constant = type->constants.find(name);
  if (constant != type->constants.end()) return evaluateAlone(constant->second);
  fail(Code::InvalidGraph, cat("the module has no attribute '", name, "'"));
}

Object Interpreter::evaluateCall(const Expression& expression, Frame& frame) {
  const Expression& callee = expression.parts[0];
  const std::string_view name = callee.form == Form::Global ? callee.name : std::string_view();
  // These take a type, which is not evaluated.
  if (name == "uninitialized") return {Kind::Placeholder};
  if ((name == "annotate" || name == "unchecked_cast") && expression.parts.size() == 3) {
    const Object value = evaluate(expression.parts[2], frame);
    const std::string_view type = expression.parts[1].name;
    if (!value.is(Kind::Tensor) || (type != "int" && type != "float" && type != "number")) return value;
    return applyOp(type == "number" ? "aten::item" : opNamed(type), {{value}}, frame);
  }

  const bool isMethod = callee.form == Form::Attribute;
  const Object target = evaluate(isMethod ? callee.parts[0] : callee, frame);
  Arguments arguments;
  for (const Expression& part : std::span(expression.parts).subspan(1)) {
    if (!part.keyword.empty()) arguments.keywords.push_back(Object::ofText(part.keyword));
    (part.keyword.empty() ? arguments.positional : arguments.keywords).push_back(evaluate(part, frame));
  }
  if (isMethod) return callMethod(target, callee.name, std::move(arguments));
  if (!target.is(Kind::Name)) failKind(target, "a function");
  return callGlobal(target.text, std::move(arguments), frame);
}

Object Interpreter::callMethod(const Object& self, std::string_view name, Arguments arguments) {
  if (!self.is(Kind::Instance)) failKind(self, "an object");
  const Class* type = archive_.findClass(self.text);
  if (type == nullptr || !type->methods.contains(name)) {
    fail(Code::UnsupportedOp, cat("the code of ", self.text, ".", name, " is not in the archive"));
  }
  arguments.positional.insert(arguments.positional.begin(), self);
  return call(type->methods.at(name), arguments, self.cell->path);
}

Object Interpreter::callGlobal(std::string_view name, Arguments arguments, Frame& frame) {
  const Objects& given = arguments.positional;
  if (name == "getattr" && given.size() == 2) return attribute(given[0], given[1].text);
  if (!name.starts_with("__torch__.")) return applyOp(opNamed(name), std::move(arguments), frame);
  if (const Function* function = archive_.findFunction(name)) return call(*function, arguments, frame.path);
  const bool isNew = name.ends_with(".__new__");
  if (isNew) name = name.substr(0, name.rfind('.'));
  const Class* type = archive_.findClass(name);
  if (type == nullptr || type->isNamedTuple == isNew) {
    fail(Code::UnsupportedOp, cat("the code of ", name, " is not in the archive"));
  }
  Object made = isNew ? heap_.make(Kind::Instance, {}) : heap_.make(Kind::Tuple, given);
  made.text = name;
  return made;
}

}  // namespace tomnn::torch
