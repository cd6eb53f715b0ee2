#include "import/torch/main_graph.hpp"

#include <algorithm>

#include "import/torch/edges.hpp"
#include "import/torch/interpreter.hpp"
#include "ops/inference.hpp"

namespace tomnn::torch {
namespace {

class MainGraph {
 public:
  MainGraph(Archive& archive, const Boundary& boundary, Graph& graph, const std::set<std::string>& states = {})
      : boundary_(boundary),
        edges_(boundary, graph, states),
        interpreter_(archive, edges_.tensors),
        examples_(archive.load("traced_inputs", edges_.heap)) {}

  // Makes forward's arguments. With an empty list, it fills that in.
  Objects bindInputs(std::vector<Input>& inputs) {
    const size_t entry = examples_.is(Kind::Dict) ? findEntry(itemsOf(examples_), Object::ofText("forward")) : 0;
    const Objects examples = entry != 0 ? itemsOf(itemsOf(examples_)[entry]) : Objects{};
    const std::vector<Parameter>& parameters = interpreter_.forward().parameters;
    Objects arguments;
    for (size_t i = 1; i < parameters.size(); ++i) {
      const Parameter& parameter = parameters[i];
      const Object example = examples.size() + 1 == parameters.size() ? examples[i - 1] : Object();
      arguments.push_back(parameter.fallback && !boundary_.setsShapeOf(parameter.name)
                              ? interpreter_.evaluateAlone(*parameter.fallback)
                              : bind(std::string(parameter.name), parameter.type, example, inputs));
    }
    return arguments;
  }

  void run(std::vector<Input>& inputs, bool isProbe, Run& result) {
    edges_.watch(interpreter_, isProbe);
    const Object returned = interpreter_.run(bindInputs(inputs));
    result.addedBatchAxis = edges_.tensors.addedBatchAxis;
    result.steps = edges_.heap.spent();
    for (const Object& input : edges_.arguments) result.readInputs.push_back(!input.isTensor() || input.cell->wasRead);
    edges_.finish(interpreter_, returned, result.model);
  }

 private:
  // Without an example, a list has one item, or as many as have been given shapes.
  size_t lengthOf(const std::string& list) const {
    size_t length = 1;
    while (boundary_.setsShapeOf(cat(list, "_", length))) ++length;
    return length;
  }

  Object bind(const std::string& name, const Expression& type, const Object& example, std::vector<Input>& inputs) {
    if (type.form == Expression::Form::Subscript && type.parts.size() > 1) {
      const std::string_view container = type.parts[0].name;
      if (container == "Optional") return bind(name, type.parts[1], example, inputs);
      if (container == "Tuple" || container == "List") {
        const Objects examples = example.isSequence() ? itemsOf(example) : Objects{};
        const size_t length = container == "Tuple"   ? type.parts.size() - 1
                              : example.isSequence() ? examples.size()
                                                     : lengthOf(name);
        Objects items;
        for (size_t i = 0; i < length; ++i) {
          items.push_back(bind(cat(name, "_", i), type.parts[container == "Tuple" ? i + 1 : 1],
                               i < examples.size() ? examples[i] : Object(), inputs));
        }
        return edges_.heap.make(container == "Tuple" ? Kind::Tuple : Kind::List, std::move(items));
      }
    }
    const bool isTensor = type.name == "Tensor";
    if (!isTensor && type.name != "int" && type.name != "float" && type.name != "bool") {
      fail(Code::UnsupportedType, cat("the input '", name, "' is not a tensor, a number, or a tuple or a list of them"),
           "Export a module whose forward takes each tensor as an argument.");
    }
    const size_t index = edges_.arguments.size();
    if (index == inputs.size()) inputs.push_back(declare(name, type.name, example));
    return edges_.addArgument(name, inputs[index].type,
                              !isTensor            ? Kind::Number
                              : example.isTensor() ? example.kind
                                                   : Kind::Tensor);
  }

  Input declare(const std::string& name, std::string_view kind, const Object& example) const {
    Input input{name};
    if (kind != "Tensor") {
      input.type = {kind == "int" ? Element::I64 : kind == "bool" ? Element::Bool : Element::F32, Dims{}};
      input.hasKnownElement = true;
    } else if (example.isTensor()) {
      const Constant& traced = *example.cell->stored;
      input.type.element = traced.element();
      input.hasKnownElement = true;
      if (boundary_.shapeFor(name) == nullptr) {
        input.type.shape = unknownDims(std::ssize(traced.dims()));
        if (example.is(Kind::Complex)) input.type.shape->back() = 2;
        input.tracedSizes = traced.dims();
      }
    }
    input.type = boundary_.inputType(name, input.type);
    return input;
  }

  const Boundary& boundary_;
  Edges edges_;
  Interpreter interpreter_;
  Object examples_;
};

}  // namespace

std::vector<Input> declaredInputs(Archive& archive, const Boundary& boundary) {
  Graph scratch;
  std::vector<Input> inputs;
  MainGraph(archive, boundary, scratch).bindInputs(inputs);
  std::vector<std::string> names;
  for (const Input& input : inputs) names.push_back(input.name);
  if (!boundary.cuts()) boundary.checkNames(names, {});
  return inputs;
}

Run runForward(Archive& archive, const Boundary& boundary, std::vector<Input>& inputs, bool isProbe) {
  constexpr size_t kMostStates = 256;
  std::set<std::string> states;
  for (;;) {
    Run run{{.graph = std::make_unique<Graph>()}};
    try {
      MainGraph(archive, boundary, *run.model.graph, states).run(inputs, isProbe, run);
      return run;
    } catch (const NeedsState& state) {
      if (!states.insert(state.path).second || states.size() > kMostStates) failStateful(cat("'", state.path, "'"));
    } catch (const WrongElement& wrong) {
      const auto input = std::ranges::find(inputs, wrong.input, &Input::name);
      require(input != inputs.end() && !input->hasKnownElement, "the input '", wrong.input, "' is used as ",
              wrong.wanted == Element::Bool ? "bool" : "int64", ", but is not of that type");
      input->type.element = wrong.wanted;
      input->hasKnownElement = true;
    }
  }
}

}  // namespace tomnn::torch
