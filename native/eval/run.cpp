#include "eval/run.hpp"

#include <algorithm>
#include <unordered_set>

#include "ops/inference.hpp"

namespace tomnn::check {

void RunState::spend(const Constants& results) {
  constexpr int64_t kElementsInAStep = 4096;
  --stepsLeft;
  for (const ConstantPtr& result : results) stepsLeft -= result ? result->count() / kElementsInAStep : 0;
  if (stepsLeft < 0) fail(Code::LimitExceeded, "a loop runs for too long");
}

void Program::schedule(const Graph& graph) {
  graph_ = &graph;
  std::vector<bool> isRead(graph.valueIdLimit());
  for (const Value* result : graph.main().results()) isRead[result->id()] = true;
  for (const Node* node = graph.main().terminator().previous(); node != nullptr; node = node->previous()) {
    if (std::ranges::none_of(node->results(), [&](const Value* result) { return isRead[result->id()]; })) continue;
    Step step{node, node->operands(), {}};
    for (Value* captured : capturedValues(*node)) step.reads.push_back(captured);
    for (const Values* values : {&node->results(), static_cast<const Values*>(&step.reads)}) {
      for (Value* value : *values) {
        if (!isRead[value->id()]) step.lastUses.push_back(value);
        isRead[value->id()] = true;
      }
    }
    steps_.push_back(std::move(step));
  }
  std::ranges::reverse(steps_);
}

std::vector<Program::Place> Program::places() const {
  std::vector<Place> places;
  for (const Step& step : steps_) places.push_back({step.node, places.size()});
  // A file's subgraph may have several users, or use itself.
  std::unordered_set<const Region*> seen;
  for (size_t i = 0; i < places.size(); ++i) {
    const Place outer = places[i];
    for (const Body& body : bodiesOf(*outer.node)) {
      if (!seen.insert(body.region).second) continue;
      for (const Node& node : *body.region)
        places.push_back({&node, outer.step, outer.node, outer.loops + (body.repeats ? 1 : 0)});
    }
  }
  return places;
}

Precision Program::precision() const {
  Precision all;
  for (const Place& place : places()) all.add(precisionOf(*place.node));
  return all;
}

Run::Run(const Program& program, const Constants& arguments, RunState& state)
    : program_(program), state_(state), values_(program.graph().valueIdLimit()) {
  for (size_t i = 0; i < arguments.size(); ++i) valueOf(program.graph().main().arguments()[i]) = arguments[i];
}

Constants Run::valuesOf(const Values& values) const {
  Constants tensors;
  for (const Value* value : values) {
    tensors.push_back(values_[value->id()]);
    require(tensors.back() != nullptr, "the tensor '", value->name, "' is read, but was given no value");
  }
  return tensors;
}

const Node& Run::step() {
  if (done_ > 0) {
    for (const Value* value : program_.steps()[done_ - 1].lastUses) valueOf(value) = nullptr;
  }
  const Program::Step& step = program_.steps()[done_];
  try {
    Constants results = program_.evaluate(step, valuesOf(step.reads), state_);
    require(results.size() >= step.node->results().size(), "it has more outputs than it computes");
    if (state_.observer) state_.observer(*step.node, results);
    for (size_t i = 0; i < step.node->results().size(); ++i) valueOf(step.node->result(i)) = results[i];
  } catch (Failure& failure) {
    if (state_.failedNode == nullptr) state_.failedNode = step.node;
    program_.graph().locate(failure.diagnostics, step.node->origins);
    throw;
  }
  ++done_;
  return *step.node;
}

Constants Run::results() {
  while (!isDone()) step();
  return valuesOf(program_.graph().main().results());
}

}  // namespace tomnn::check
