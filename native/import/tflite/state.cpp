#include "import/tflite/state.hpp"

#include <algorithm>

#include "ops/constants/recipes.hpp"
#include "ops/inference.hpp"

namespace tomnn::tflite {
namespace {

bool startsAtZero(const Variable& variable) {
  const ConstantPtr known = variable.initial != nullptr ? variable.initial->constant() : nullptr;
  return variable.initial == nullptr || (known && recipe::isSplat(*recipe::cast(known, Element::F32), 0));
}

Port portOf(std::string name, const Value* value) {
  const Element element = value->type.element;
  return {std::move(name), isFloat(element)          ? "float32"
                           : element == Element::I32 ? "int32"
                                                     : std::string(nameOf(element))};
}

}  // namespace

Variable& State::named(const std::string& name) { return variables_.try_emplace(name, Variable{name}).first->second; }

Value* State::read(Variable& variable, const Type& type) {
  if (variable.current != nullptr) return variable.current;
  if (isInitializing) {
    require(variable.initial != nullptr, "the variable '", variable.name, "' is read before it is set");
    return variable.initial;
  }
  Graph& graph = build_.graph();
  const Type& known = variable.initial != nullptr ? variable.initial->type : type;
  variable.input = graph.main().addArgument(known.withElement(known.element), variable.name);
  graph.inputs.push_back(portOf(variable.name, variable.input));
  inputs_.push_back(&variable);
  return variable.current = variable.input;
}

void State::write(Variable& variable, Value* value) {
  if (isInBody()) fail(Code::UnsupportedOp, cat("the state '", variable.name, "' changes inside a loop or a branch"));
  if (isInitializing) {
    variable.initial = value;
    return;
  }
  variable.current = value;
  written_.insert(&variable);
}

void State::finish() {
  Graph& graph = build_.graph();
  std::vector<std::string> names;
  for (Variable* variable : inputs_) {
    Value* next = variable->current;
    const bool isKept = written_.contains(variable);
    if (!isKept || !startsAtZero(*variable)) {
      require(variable->initial != nullptr, "the variable '", variable->name, "' is read, but never set");
      // The caller holds the difference from the initial value, and so can always start with zeros.
      build_.insertBefore(*variable->initial->producer()->next());
      const std::vector uses(variable->input->uses().begin(), variable->input->uses().end());
      Value* value = isKept ? build_.add(variable->input, variable->initial) : variable->initial;
      for (const Use use : uses) use.node->setOperand(use.index, value);
      build_.insertBefore(graph.main().terminator());
      if (isKept && next != variable->input) next = build_.sub(next, variable->initial);
    }
    if (isKept) {
      graph.main().terminator().addOperand(next);
      graph.outputs.push_back(portOf(variable->name + "_next", next));
      names.push_back(cat("'", variable->name, "'"));
      continue;
    }
    const ptrdiff_t position =
        std::ranges::find(graph.main().arguments(), variable->input) - graph.main().arguments().begin();
    graph.main().removeArgument(position);
    graph.inputs.erase(graph.inputs.begin() + position);
  }
  if (names.empty()) return;
  graph.remark({.code = Code::RuntimeLimit,
                .message = cat("MNN keeps no state between calls, so the model's state is now the inputs ",
                               join(names, ", "), "."),
                .hint = "Feed zeros at first, and then the last call's output of the same name with '_next'.",
                .severity = Severity::Note});
}

}  // namespace tomnn::tflite
