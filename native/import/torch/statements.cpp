#include "import/common/invalid_branch.hpp"
#include "import/torch/custom_ops.hpp"
#include "import/torch/interpreter.hpp"
#include "ops/inference.hpp"

namespace tomnn::torch {

Object Interpreter::call(const Function& function, const Arguments& arguments, std::string_view path) {
  require(arguments.positional.size() <= function.parameters.size(), "a call has too many arguments");
  Objects variables = arguments.positional;
  for (size_t i = variables.size(); i < function.parameters.size(); ++i) {
    const Parameter& parameter = function.parameters[i];
    const size_t given = findEntry(arguments.keywords, Object::ofText(parameter.name));
    require(given != 0 || parameter.fallback, "a call lacks the argument '", parameter.name, "'");
    variables.push_back(given != 0 ? arguments.keywords[given] : evaluateAlone(*parameter.fallback));
  }
  variables.resize(function.slots);
  Frame frame{heap_.make(Kind::Tuple, std::move(variables)).cell, path};
  const Object result = execute(function.body, frame);
  frame.variables->items = Objects();
  return result.is(Kind::Unset) ? Object::none() : result;
}

Object Interpreter::execute(const Block& block, Frame& frame) {
  using Form = Statement::Form;
  const Deeper deeper(*this);
  for (const Statement& statement : block) {
    switch (statement.form) {
      case Form::Evaluate: evaluate(statement.value, frame); break;
      case Form::Assign: assign(statement.target.value(), evaluate(statement.value, frame), frame); break;
      case Form::Return: return evaluate(statement.value, frame);
      case Form::If: executeIf(statement, frame); break;
      case Form::For:
      case Form::While: executeLoop(statement, frame); break;
      case Form::With: {
        const Object manager = evaluate(statement.value, frame);
        const Object entered = callMethod(manager, "__enter__", {});
        if (statement.target) assign(*statement.target, entered, frame);
        executeBody(statement.body, frame);
        callMethod(manager, "__exit__", {Objects(3, Object::none())});
      }
    }
  }
  return {};
}

void Interpreter::executeBody(const Block& block, Frame& frame) {
  require(execute(block, frame).is(Kind::Unset), "the code returns from inside a block, which PyTorch never writes");
}

void Interpreter::assign(const Expression& target, const Object& value, Frame& frame) {
  if (target.form == Expression::Form::Variable) {
    heap_.edit(*frame.variables).at(target.slot) = value;
  } else if (target.form == Expression::Form::Attribute) {
    setAttribute(evaluate(target.parts[0], frame), target.name, value);
  } else {
    const bool isOpaque = value.is(Kind::Blocked) || value.is(Kind::Lost) || value.is(Kind::Placeholder);
    const Objects items = isOpaque                 ? Objects(target.parts.size(), value)
                          : value.is(Kind::Tensor) ? unpackCustomResults(value, target.parts.size(), tensors_)
                                                   : itemsOf(value);
    require(items.size() == target.parts.size(), items.size(), " values are unpacked into ", target.parts.size());
    for (size_t i = 0; i < items.size(); ++i) assign(target.parts[i], items[i], frame);
  }
}

void Interpreter::setAttribute(const Object& owner, std::string_view name, const Object& value) {
  if (!owner.is(Kind::Instance)) failKind(owner, "an object");
  Objects& items = heap_.edit(*owner.cell);
  const size_t index = findEntry(items, Object::ofText(name));
  if (index == 0) {
    items.insert(items.end(), {Object::ofText(name), value});
    return;
  }
  if (name == "_has_warned") return;  // torchvision's detectors print one warning, and keep nothing else.
  // What a call writes matters to the next one only if a call reads it first.
  const std::pair key(owner.cell->id, index);
  const Object old = items[index];
  if (owner.cell->isSaved && readFirst_.contains(key) && !stateAttributes_.contains(key) && old.is(Kind::Tensor) &&
      old.cell->stored && old != value) {
    if (old.cell->stored->count() == 0) failStateful(cat("'", name, "', whose shape changes"));
    tensors_.read(old);
    const auto state = tensors_.states.find(old.cell->path);
    if (state == tensors_.states.end()) throw NeedsState{std::string(old.cell->path)};
    state->second = {old.cell, owner.cell, index};
    stateAttributes_.insert(key);
  } else if (owner.cell->isSaved && old != value && !stateAttributes_.contains(key)) {
    const bool isInBody = build_.anchor().parent() != &build_.graph().main();
    if (isInBody || readFirst_.contains(key)) failStateful(cat("the attribute '", name, "'"));
    writtenFirst_.insert(key);
  }
  items[index] = value;
}

Value* Interpreter::conditionOf(const Object& object) {
  if (!object.isNumber()) failKind(object, "a condition");
  return build_.cast(tensors_.read(object), Element::Bool);
}

void Interpreter::executeIf(const Statement& statement, Frame& frame) {
  const Object condition = evaluate(statement.value, frame);
  const auto branch = [&](const Block& block) {
    Frame inner = frame;
    ++inner.openBranches;
    executeBody(block, inner);
  };
  const auto undecided = [&](const Block& block) { return [&] { executeUndecided([&] { branch(block); }); }; };
  if (!condition.isKnownNumber())
    return runBranches(tensors_, conditionOf(condition), undecided(statement.body), undecided(statement.otherwise));
  try {
    branch(condition.real != 0 ? statement.body : statement.otherwise);
  } catch (Raised& raised) {
    raised.isIncidental = true;
    throw;
  }
}

// Throws InvalidBranch if an op in the branch does not fit its operands. A search for ranks wants those that suit both.
void Interpreter::executeUndecided(const std::function<void()>& branch) {
  if (stopsAtFirstBlocker) return branch();
  const size_t first = blockers.size();
  try {
    branch();
  } catch (Failure& failure) {
    if (failure.diagnostics.front().code == Code::InvalidGraph) block(failure.diagnostics);
    throwIfInvalid(blockers, first);
    throw;
  } catch (const UsesBlocked&) {
    throwIfInvalid(blockers, first);
    throw;
  } catch (const Raised&) {
    throwIfInvalid(blockers, first);
    throw;
  }
  throwIfInvalid(blockers, first);
}

void Interpreter::executeLoop(const Statement& statement, Frame& frame) {
  constexpr int64_t kUnrolled = 1024;
  // A body's own variables end with it.
  std::vector<size_t> locals;
  heap_.spend(frame.variables->items.size() / 8);
  for (size_t slot = 0; slot < frame.variables->items.size(); ++slot) {
    if (frame.variables->items[slot].is(Kind::Unset)) locals.push_back(slot);
  }
  const auto iterate = [&](const Object& iteration) {
    if (statement.target) assign(*statement.target, iteration, frame);
    executeBody(statement.body, frame);
    heap_.spend(locals.size() / 8);
    for (const size_t slot : locals) heap_.edit(*frame.variables)[slot] = {};
  };

  LoopContext context{{&statement, std::string(frame.path)}, *frame.variables, loops_};
  // Optional arguments decide what a function's loop changes.
  for (const Object& variable : frame.variables->items) context.site.second += variable.is(Kind::None) ? '0' : '1';
  Object control = evaluate(statement.value, frame);
  if (statement.form == Statement::Form::For) {
    if (control.is(Kind::Int) && control.integer <= kUnrolled) {
      for (int64_t i = 0; i < control.integer; ++i) iterate(Object::ofInt(i));
      return;
    }
    if (!control.isNumber()) failKind(control, "a count");
    return runLoop(tensors_, context, tensors_.read(control), nullptr, [&](Value* iteration) -> Value* {
      iterate({.kind = Kind::Number, .value = iteration});
      return nullptr;
    });
  }
  for (int64_t i = 0; control.isKnownNumber() && i < kUnrolled; ++i) {
    if (control.real == 0) return;
    iterate({});
    control = evaluate(statement.value, frame);
  }
  runLoop(tensors_, context, nullptr, conditionOf(control), [&](Value* /*iteration*/) {
    iterate({});
    return conditionOf(evaluate(statement.value, frame));
  });
}

}  // namespace tomnn::torch
