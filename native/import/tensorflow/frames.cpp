// The control flow of TensorFlow 1: the loops and conditionals that Structure found, as regions.
#include <algorithm>

#include "import/tensorflow/evaluator.hpp"
#include "import/tensorflow/regions.hpp"
#include "ops/inference.hpp"

namespace tomnn::tensorflow {
namespace {

[[noreturn]] void failUnstructured(const Frame* frame, std::string_view problem) {
  fail(Code::InvalidGraph, frame != nullptr ? cat("in the frame '", frame->name, "', ", problem) : std::string(problem),
       "Only control flow of the kind that tf.cond and tf.while_loop write can be converted.");
}

// The way that a predicate goes here, if a branch or a constant says so.
std::optional<size_t> decidedWay(Evaluator& evaluator, const Scope& scope, Ref predicate, size_t ways) {
  for (const Scope* at = &scope; at != nullptr; at = at->outer) {
    if (at->decision && at->decision->first == predicate) return at->decision->second;
  }
  return knownWay(evaluator.itemOf(scope, predicate), ways);
}

size_t inputOnWay(const Scope& scope, uint32_t merge, Ref predicate, size_t way) {
  const Refs& inputs = scope.body[merge].inputs;
  const auto input = std::ranges::find_if(inputs, [&](Ref at) { return scope.structure.wayOf(at, predicate) == way; });
  if (input == inputs.end()) failUnstructured(scope.structure.frameOf(merge), "a Merge has no input for one branch");
  return static_cast<size_t>(input - inputs.begin());
}

}  // namespace

Items Evaluator::importSwitch(const Scope& scope, uint32_t node) {
  const Item data = itemOf(scope, scope.body[node].inputs[0]);
  const Ref predicate = scope.structure.predicateOf(node);
  if (scope.body[predicate.node].role == Role::LoopCond) return {data, data};
  const NodeDef& def = *scope.body[node].def;
  const AttrValue* count = def.find("num_outs");
  const int64_t ways = count != nullptr && count->integers.size() == 1 ? count->integers[0] : 2;
  require(ways > 0 && ways <= std::ssize(scope.body.nodes), "a Switch cannot have ", ways, " outputs");
  const std::optional<size_t> way = decidedWay(*this, scope, predicate, static_cast<size_t>(ways));
  if (!way) failUnstructured(scope.structure.frameOf(node), "a branch's value is used without a Merge");
  Items outputs(static_cast<size_t>(ways), faults.add({{Code::InvalidGraph,
                                                        "a value is needed from a branch that is not taken",
                                                        {},
                                                        scope.prefix + def.name,
                                                        def.op}},
                                                      {}));
  require(*way < outputs.size(), "a Switch has no output ", *way);
  outputs[*way] = data;
  return outputs;
}

Refs Evaluator::mergeWaitsFor(const Scope& scope, uint32_t merge) {
  const Refs& inputs = scope.body[merge].inputs;
  const Conditional* conditional = scope.structure.conditionalOf(merge);
  if (conditional == nullptr) return inputs.size() == 1 && !scope.structure.isLoopVariable(merge) ? inputs : Refs{};
  const Ref predicate = conditional->predicate;
  if (scope.find(predicate.node) == nullptr) return {predicate};
  const std::optional<size_t> way = decidedWay(*this, scope, predicate, inputs.size());
  return way ? Refs{inputs[inputOnWay(scope, merge, predicate, *way)]} : conditional->entries;
}

Items Evaluator::importMerge(Scope& scope, uint32_t merge) {
  const Refs& inputs = scope.body[merge].inputs;
  const Frame* frame = scope.structure.frameOf(merge);
  if (scope.structure.isLoopVariable(merge)) failUnstructured(frame, "a loop's variable is used without an Exit");
  if (inputs.size() == 1) return {itemOf(scope, inputs[0])};
  const Conditional* conditional = scope.structure.conditionalOf(merge);
  if (conditional == nullptr) failUnstructured(frame, "the Merge's inputs are not the branches of one predicate");
  const Ref predicate = conditional->predicate;
  if (const std::optional<size_t> way = decidedWay(*this, scope, predicate, inputs.size())) {
    return {itemOf(scope, inputs[inputOnWay(scope, merge, predicate, *way)])};
  }
  const Items results =
      regions.buildChoice(*scope.body[merge].def, itemOf(scope, predicate), inputs.size(), [&](size_t way) {
        Scope branch = scope.inner();
        branch.decision = {predicate, way};
        Refs tensors;
        for (const uint32_t each : conditional->merges) {
          tensors.push_back(scope.body[each].inputs[inputOnWay(scope, each, predicate, way)]);
        }
        return evaluate(branch, tensors);
      });
  for (size_t i = 0; i < results.size(); ++i) scope.outputs[conditional->merges[i]] = {results[i]};
  return scope.outputs[merge];
}

Items Evaluator::importExit(Scope& scope, uint32_t exit) {
  const Frame* frame = scope.structure.frameOf(exit);
  if (frame == nullptr) failUnstructured(frame, "the Exit is in no frame");
  if (frame->conditions.size() != 1)
    failUnstructured(frame, cat("there are ", frame->conditions.size(), " LoopCond nodes"));
  const auto given = [&](const Items& state, const Refs& tensors) {
    Scope stage = scope.inner();
    for (size_t i = 0; i < state.size(); ++i) stage.outputs[frame->merges[i]] = {state[i]};
    return evaluate(stage, tensors);
  };
  const Items last = regions.buildWhile(
      *scope.body[exit].def, itemsOf(scope, frame->initial),
      [&](const Items& state) { return given(state, {{frame->conditions[0]}})[0]; },
      [&](const Items& state) { return given(state, frame->next); });
  Refs leaving;
  for (const uint32_t each : frame->exits) leaving.push_back(scope.body[each].inputs[0]);
  const Items results = given(last, leaving);
  for (size_t i = 0; i < results.size(); ++i) scope.outputs[frame->exits[i]] = {results[i]};
  return scope.outputs[exit];
}

}  // namespace tomnn::tensorflow
