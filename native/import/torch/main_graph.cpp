#include "import/torch/main_graph.hpp"

#include <algorithm>

#include "import/common/invalid_branch.hpp"
#include "import/torch/interpreter.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/inference.hpp"
#include "support/limits.hpp"

namespace tomnn::torch {
namespace {

std::string typeName(Element element) {
  if (element == Element::Bool || isFloat(element)) return isFloat(element) ? "float32" : "bool";
  return cat(isSigned(element) ? "int" : "uint", 8 * sizeOf(element));
}

class MainGraph {
 public:
  MainGraph(Archive& archive, const Boundary& boundary, Graph& graph)
      : boundary_(boundary),
        graph_(graph),
        build_(graph, Builder::Folding::Small),
        tensors_(heap_, build_),
        interpreter_(archive, tensors_),
        examples_(archive.load("traced_inputs", heap_)) {}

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

  void run(std::vector<Input>& inputs, const std::set<std::string>& states, bool isProbe, Run& result) {
    for (const std::string& path : states) tensors_.states.emplace(path, State());
    tensors_.addInput = [&](const std::string& name, const Type& type) { return addInput(name, type); };
    const bool cuts = boundary_.cuts() && !isProbe;
    interpreter_.stopsAtFirstBlocker = isProbe;
    interpreter_.keepsCustomOps = boundary_.options().allowCustomOp;
    if (cuts) interpreter_.onTensor = [&](const std::string& name, Object& tensor) { cutAt(name, tensor); };
    const Object returned = interpreter_.run(bindInputs(inputs));
    result.model.blockers = std::move(interpreter_.blockers);
    result.model.sourceOps = std::move(interpreter_.opCounts);
    result.addedBatchAxis = interpreter_.addedBatchAxis;
    result.steps = heap_.spent();
    for (const Cell* cell : inputCells_) result.readInputs.push_back(cell == nullptr || cell->wasRead);
    try {
      setOutputs(returned, cuts);
      if (cuts && !boundary_.cutOutputs().empty()) result.model.blockers.clear();
      if (cuts) dropUnreadInputs();
    } catch (const UsesBlocked&) {
      require(!result.model.blockers.empty(), "an output is not computed");
    } catch (const Failure& failure) {
      if (result.model.blockers.empty()) result.model.blockers = failure.diagnostics;
    }
    if (cuts && !returned.is(Kind::Blocked)) boundary_.checkNames(inputNames(inputs), [&] { return tensorNames(); });
  }

  static std::vector<std::string> inputNames(const std::vector<Input>& inputs) {
    std::vector<std::string> names;
    for (const Input& input : inputs) names.push_back(input.name);
    return names;
  }

 private:
  Value* addInput(const std::string& name, const Type& type) {
    graph_.inputs.push_back({name, typeName(type.element)});
    return graph_.main().addArgument(type, name);
  }

  Object bind(const std::string& name, const Expression& type, const Object& example, std::vector<Input>& inputs) {
    if (type.form == Expression::Form::Subscript && type.parts.size() > 1) {
      const std::string_view container = type.parts[0].name;
      if (container == "Optional") return bind(name, type.parts[1], example, inputs);
      if (container == "Tuple" || (container == "List" && example.isSequence())) {
        const Objects examples = example.isSequence() ? itemsOf(example) : Objects{};
        Objects items;
        for (size_t i = 0; i < (container == "Tuple" ? type.parts.size() - 1 : examples.size()); ++i) {
          items.push_back(bind(cat(name, "_", i), type.parts[container == "Tuple" ? i + 1 : 1],
                               i < examples.size() ? examples[i] : Object(), inputs));
        }
        return heap_.make(container == "Tuple" ? Kind::Tuple : Kind::List, std::move(items));
      }
    }
    const bool isTensor = type.name == "Tensor";
    if (!isTensor && type.name != "int" && type.name != "float" && type.name != "bool") {
      fail(Code::UnsupportedType, cat("the input '", name, "' is not a tensor, a number or a tuple of them"),
           "Export a module whose forward takes each tensor as an argument.");
    }
    if (inputCells_.size() == inputs.size()) inputs.push_back(declare(name, type.name, example));
    Value* argument = addInput(name, inputs[inputCells_.size()].type);
    const Object object = isTensor ? tensors_.fresh(argument, true) : Object::ofNumber(argument);
    inputCells_.push_back(object.cell);
    return object;
  }

  Input declare(const std::string& name, std::string_view kind, const Object& example) const {
    Input input{name};
    if (kind != "Tensor") {
      input.type = {kind == "int" ? Element::I64 : kind == "bool" ? Element::Bool : Element::F32, Dims{}};
      input.hasKnownElement = true;
    } else if (example.is(Kind::Tensor)) {
      const Constant& traced = *example.cell->stored;
      input.type.element = traced.element();
      input.hasKnownElement = true;
      if (boundary_.shapeFor(name) == nullptr) {
        input.type.shape = unknownDims(std::ssize(traced.dims()));
        input.tracedSizes = traced.dims();
      }
    }
    input.type = boundary_.inputType(name, input.type);
    return input;
  }

  void cutAt(const std::string& name, Object& tensor) {
    if (std::ranges::count(boundary_.cutInputs(), name) > 0) {
      if (tensor.is(Kind::Blocked) && !boundary_.setsShapeOf(name)) failUntypedInput(name);
      Value* argument = addInput(name, boundary_.inputType(name, tensor.cell ? tensors_.read(tensor)->type : Type()));
      if (tensor.cell == nullptr || tensor.cell->parent != nullptr) tensor = tensors_.fresh(argument, false);
      tensors_.write(tensor, argument);
    }
    named_[name] = tensor.is(Kind::Tensor) ? tensors_.read(tensor) : nullptr;
  }

  std::vector<std::string> tensorNames() const {
    std::vector<std::string> names;
    for (const auto& [name, value] : named_) names.push_back(name);
    return names;
  }

  void flatten(const Object& object, Values& values, int depth) {
    heap_.spend(1);
    require(depth < limits::kNesting, "the results are nested too deeply");
    if (object.is(Kind::None)) return;
    if (!object.isSequence() && !object.is(Kind::Dict)) return values.push_back(tensors_.read(object));
    const Objects& items = itemsOf(object);
    const size_t stride = object.is(Kind::Dict) ? 2 : 1;
    for (size_t i = stride - 1; i < items.size(); i += stride) flatten(items[i], values, depth + 1);
  }

  void setOutputs(const Object& returned, bool cuts) {
    Values values;
    std::vector<std::string> names;
    if (cuts) names.assign(boundary_.cutOutputs().begin(), boundary_.cutOutputs().end());
    for (const std::string& name : names) {
      const auto found = named_.find(name);
      if (found == named_.end() && !returned.is(Kind::Blocked)) return;  // The check of the names will say so.
      if (found == named_.end() || found->second == nullptr) throw UsesBlocked();
      values.push_back(found->second);
    }
    if (names.empty()) flatten(returned, values, 0);
    require(!values.empty(), "the model has no output");
    for (size_t i = 0; i < values.size(); ++i) {
      if (i == names.size()) names.push_back(values.size() == 1 ? "output" : cat("output_", i));
      addOutput(names[i], values[i]);
    }
    if (cuts && !boundary_.cutOutputs().empty()) return;
    for (const auto& [path, state] : tensors_.states) addStateOutput(path, state);
  }

  void addOutput(const std::string& name, Value* value) {
    graph_.main().terminator().addOperand(value);
    graph_.outputs.push_back({name, typeName(value->type.element)});
  }

  void addStateOutput(const std::string& path, const State& state) {
    if (state.tensor == nullptr) return;
    const ConstantPtr& initial = state.tensor->stored;
    Value* next = tensors_.read(state.owner != nullptr ? state.owner->items.at(state.index)
                                                       : Object{.kind = Kind::Tensor, .cell = state.tensor});
    if (!compatible(next->type, typeOf(*initial))) {
      failStateful(cat("'", path, "', whose shape changes"));
    }
    addOutput(path + "_next", next);
    const bool startsAtZero = recipe::isSplat(*recipe::cast(initial, Element::F32), 0);
    graph_.remark({.code = Code::RuntimeLimit,
                   .message = cat("MNN keeps no state between calls, so the model's '", path, "' is now an input."),
                   .hint = cat("Feed ", startsAtZero ? "zeros" : "the values that it has in PyTorch",
                               " at first, and then the last call's output '", path, "_next'."),
                   .severity = Severity::Warning});
  }

  void dropUnreadInputs() {
    guardOutputs(graph_);  // Until then nothing reads a requirement.
    Region& main = graph_.main();
    for (Node* node = main.terminator().previous(); node != nullptr;) {
      Node* current = std::exchange(node, node->previous());
      if (current->isUnused()) current->erase();
    }
    for (size_t i = inputCells_.size(); i-- > 0;) {
      if (!main.arguments()[i]->uses().empty()) continue;
      main.removeArgument(i);
      graph_.inputs.erase(graph_.inputs.begin() + static_cast<ptrdiff_t>(i));
    }
  }

  const Boundary& boundary_;
  Graph& graph_;
  Heap heap_;
  Builder build_;
  Tensors tensors_;
  Interpreter interpreter_;
  Object examples_;
  std::vector<const Cell*> inputCells_;  // Null for a number.
  std::map<std::string, Value*> named_;  // Null where the op was refused.
};

}  // namespace

std::vector<Input> declaredInputs(Archive& archive, const Boundary& boundary) {
  Graph scratch;
  std::vector<Input> inputs;
  MainGraph(archive, boundary, scratch).bindInputs(inputs);
  if (!boundary.cuts()) boundary.checkNames(MainGraph::inputNames(inputs), {});
  return inputs;
}

Run runForward(Archive& archive, const Boundary& boundary, std::vector<Input>& inputs, bool isProbe) {
  constexpr size_t kMostStates = 256;
  std::set<std::string> states;
  for (;;) {
    Run run{{.graph = std::make_unique<Graph>()}};
    run.model.graph->sourceFormat = "TORCH";
    try {
      MainGraph(archive, boundary, *run.model.graph).run(inputs, states, isProbe, run);
      return run;
    } catch (const NeedsState& state) {
      if (!states.insert(state.path).second || states.size() > kMostStates) failStateful(cat("'", state.path, "'"));
    } catch (const WrongElement& wrong) {
      const auto input = std::ranges::find(inputs, wrong.input, &Input::name);
      require(input != inputs.end() && !input->hasKnownElement, "the input '", wrong.input, "' is used as ",
              typeName(wrong.wanted), ", but is not of that type");
      input->type.element = wrong.wanted;
      input->hasKnownElement = true;
    }
  }
}

}  // namespace tomnn::torch
