#include "api/check/source_run.hpp"

#include "eval/trouble.hpp"

namespace tomnn::check {
namespace {

// A body runs to its end before the file's starts, so what the two share is held all at once. Past these bounds, the
// rest of it is one layer.
constexpr size_t kMostTimesHeld = 16;
constexpr int64_t kMostBytesOfBodies = 128 << 20;

void attempt(const std::function<void()>& work) {
  if (const std::optional<Diagnostic> trouble = troubleIn(work)) throw SourceFailure({*trouble});
}

}  // namespace

SourceRun::SourceRun(const Program& source, const Anchors& anchors, const Constants& inputs)
    : run_(source, inputs, state_) {
  for (const auto& [tensor, anchor] : anchors.all()) {
    for (const Value* candidate : anchor.candidates) ++held_[candidate].claims;
  }
  for (const Program::Place& place : source.places()) {
    for (const Value* result : place.node->results()) {
      const auto found = held_.find(result);
      if (found == held_.end()) continue;
      found->second.stepsNeeded = place.step + 1;
      found->second.isInBody = place.owner != nullptr;
    }
  }
  for (size_t i = 0; i < inputs.size(); ++i) hold(source.graph().main().arguments()[i], inputs[i]);
  state_.observer = [this](const Node& node, Constants& results) {
    for (size_t i = 0; i < node.results().size(); ++i) hold(node.result(i), results[i]);
  };
}

void SourceRun::hold(const Value* value, const ConstantPtr& tensor) {
  const auto found = held_.find(value);
  if (found == held_.end() || !tensor) return;
  Held& held = found->second;
  const size_t time = held.timesComputed++;
  if (held.isInBody) {
    if (time >= kMostTimesHeld || time > held.tensors.size() ||
        bytesOfBodies_ + tensor->byteSize() > kMostBytesOfBodies)
      return;
    bytesOfBodies_ += tensor->byteSize();
  }
  held.tensors.emplace_back(tensor, held.claims);
}

Constants SourceRun::claim(const std::vector<const Value*>& values, size_t time) {
  Constants tensors;
  bool isWhole = true;
  for (const Value* value : values) {
    Held& held = held_.at(value);
    attempt([&] {
      while (run_.stepsDone() < held.stepsNeeded) run_.step();
    });
    if (time >= held.tensors.size()) {
      isWhole &= time >= held.timesComputed;
      tensors.emplace_back();
      continue;
    }
    auto& [tensor, claimsLeft] = held.tensors[time];
    tensors.push_back(tensor);
    if (--claimsLeft > 0) continue;
    if (held.isInBody) bytesOfBodies_ -= tensor->byteSize();
    tensor = nullptr;
  }
  return isWhole ? tensors : Constants();
}

Constants SourceRun::outputs() {
  Constants results;
  attempt([&] { results = run_.results(); });
  return results;
}

}  // namespace tomnn::check
