#include "import/torch/edges.hpp"

#include <algorithm>

#include "import/common/unread_inputs.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/inference.hpp"
#include "support/limits.hpp"

namespace tomnn::torch {
namespace {

std::string typeName(Element element) {
  if (element == Element::Bool || isFloat(element)) return isFloat(element) ? "float32" : "bool";
  return cat(isSigned(element) ? "int" : "uint", 8 * sizeOf(element));
}

}  // namespace

Edges::Edges(const Boundary& boundary, Graph& graph, const std::set<std::string>& states)
    : build(graph, Builder::Folding::Small), tensors(heap, build), boundary_(boundary), graph_(graph) {
  graph.sourceFormat = "TORCH";
  for (const std::string& path : states) tensors.states.emplace(path, State());
  tensors.addInput = [this](const std::string& name, const Type& type) { return addInput(name, type); };
}

Value* Edges::addInput(const std::string& name, const Type& type) {
  graph_.inputs.push_back({name, typeName(type.element)});
  return graph_.main().addArgument(type, name);
}

Object Edges::addArgument(const std::string& name, const Type& type, Kind kind) {
  Value* value = addInput(name, type);
  argumentNames_.push_back(name);
  return arguments.emplace_back(kind == Kind::Number ? Object::ofNumber(value)
                                                     : tensors.fresh(value, true).viewedAs(kind));
}

void Edges::watch(OpRunner& runner, bool isProbe) {
  runner.stopsAtFirstBlocker = isProbe;
  runner.keepsCustomOps = boundary_.options().allowCustomOp;
  if (boundary_.cuts() && !isProbe)
    runner.onTensor = [this](const std::string& name, Object& tensor) { cutAt(name, tensor); };
}

void Edges::finish(OpRunner& runner, const Object& returned, ImportedModel& model) {
  const bool cuts = runner.onTensor != nullptr;
  model.blockers = std::move(runner.blockers);
  model.sourceOps = std::move(runner.opCounts);
  try {
    setOutputs(returned, cuts);
    if (cuts && !boundary_.cutOutputs().empty()) model.blockers.clear();
    if (cuts) dropUnreadInputs(graph_, [&](size_t input) { return input < arguments.size(); });
  } catch (const UsesBlocked&) {
    require(!model.blockers.empty(), "an output is not computed");
  } catch (const Failure& failure) {
    if (model.blockers.empty()) model.blockers = failure.diagnostics;
  }
  if (cuts && !returned.is(Kind::Blocked)) boundary_.checkNames(argumentNames_, [&] { return tensorNames(); });
}

void Edges::cutAt(const std::string& name, Object& tensor) {
  if (std::ranges::count(boundary_.cutInputs(), name) > 0) {
    if (tensor.is(Kind::Blocked) && !boundary_.setsShapeOf(name)) failUntypedInput(name);
    Value* argument = addInput(name, boundary_.inputType(name, tensor.cell ? tensors.read(tensor)->type : Type()));
    if (tensor.cell == nullptr || tensor.cell->parent != nullptr) tensor = tensors.fresh(argument, false);
    tensors.write(tensor, argument);
  }
  named_[name] = tensor.is(Kind::Tensor) ? tensors.read(tensor) : nullptr;
}

std::vector<std::string> Edges::tensorNames() const {
  std::vector<std::string> names;
  for (const auto& [name, value] : named_) names.push_back(name);
  return names;
}

void Edges::flatten(const Object& object, Values& values, int depth) {
  heap.spend(1);
  require(depth < limits::kNesting, "the results are nested too deeply");
  if (object.is(Kind::None)) return;
  if (!object.isSequence() && !object.is(Kind::Dict))
    return values.push_back(tensors.read(object.viewedAs(Kind::Tensor)));
  const Objects& items = itemsOf(object);
  const size_t stride = object.is(Kind::Dict) ? 2 : 1;
  for (size_t i = stride - 1; i < items.size(); i += stride) flatten(items[i], values, depth + 1);
}

void Edges::setOutputs(const Object& returned, bool cuts) {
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
  for (const auto& [path, state] : tensors.states) addStateOutput(path, state);
  for (size_t i = 0; returnsChangedInputs && i < arguments.size(); ++i) {
    Value* now = arguments[i].isTensor() ? arguments[i].cell->items[0].value : nullptr;
    if (now != nullptr && now != graph_.main().arguments()[i]) addOutput(graph_.inputs[i].name + "_next", now);
  }
}

void Edges::addOutput(const std::string& name, Value* value) {
  graph_.main().terminator().addOperand(value);
  graph_.outputs.push_back({name, typeName(value->type.element)});
}

void Edges::addStateOutput(const std::string& path, const State& state) {
  if (state.tensor == nullptr) return;
  const ConstantPtr& initial = state.tensor->stored;
  Value* next = tensors.read(state.owner != nullptr ? state.owner->items.at(state.index)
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

}  // namespace tomnn::torch
