#include "api/calibrate/budget.hpp"

#include <algorithm>
#include <cmath>

#include "compress/coded_weights.hpp"
#include "mnn/emulate/op_call.hpp"
#include "ops/constants/recipes.hpp"

namespace tomnn::calibration {
namespace {

using namespace check;

// So that the probes take about as long for a large model as for a small one.
size_t samplesFor(size_t probes, const Draft& draft, const Trials& trials, const GraphSurvey& survey) {
  constexpr double kWorkOfProbes = 2e11;
  constexpr double kWorkOfOp = 2e6;
  double work = 0;
  for (const Program::Step& step : draft.file().steps()) {
    const Value* value = draft.inGraph(step.node->result());
    const auto found = survey.multiplyAdds.find(value != nullptr ? value->producer() : nullptr);
    work += kWorkOfOp + (found != survey.multiplyAdds.end() ? found->second / static_cast<double>(trials.learnt()) : 0);
  }
  return static_cast<size_t>(std::clamp(kWorkOfProbes / (work * static_cast<double>(probes + 1)), 2.0, 16.0));
}

ConstantPtr onGrid(const ConstantPtr& tensor, const CodeRange& codes) {
  const Grid grid{codes.scale, codes.zero, codes.low, codes.high};
  auto result = std::make_shared<Tensor>(Element::F32, tensor->dims());
  tensor->read(0, tensor->count(), result->data());
  for (float& real : result->elements<float>()) real = grid.realOf(grid.codeOf(real));
  return tagged(result, layoutOf(*tensor));
}

// It leaves out the rounding of an input itself, which nearly always reaches a layer through a conversion.
Probe roundingProbe(const Draft& draft, const Int8Plan::Grid& grid) {
  std::unordered_set<const Value*> tensors;
  for (const Value* value : grid.values) tensors.insert(draft.inFile(value));
  const auto& steps = draft.file().steps();
  const auto first =
      std::ranges::find_if(steps, [&](const Program::Step& step) { return tensors.contains(step.node->result()); });
  return {first != steps.end() ? first->node : nullptr, [tensors, codes = grid.codes](Run& run, const Node& node) {
            if (tensors.contains(node.result())) run.valueOf(node.result()) = onGrid(run.valueOf(node.result()), codes);
          }};
}

Probe weightProbe(const Draft& draft, const WeightedLayer& layer, int bits) {
  const Value* result = draft.inFile(layer.node->result());
  const Constants stored{CodedWeights(layer.weights(), {bits, layer.channels * layer.area, true}, layer.name).held(),
                         layer.node->attributes.constant("bias")};
  return {result != nullptr ? result->producer() : nullptr, [&draft, stored, result](Run& run, const Node& node) {
            if (&node != result->producer()) return;
            RunState state;
            run.valueOf(result) =
                evaluateOp(draft.file().recordOf(node), {run.valueOf(node.operand(0))}, stored, std::nullopt, state)[0];
          }};
}

// A half has 11 bits, and its error shrinks with the weight.
double levelsOf(int64_t bits) { return static_cast<double>((1 << std::min<int64_t>(bits, 13)) - 1); }

}  // namespace

std::vector<Step> stepsOutOfInt8(const Draft& draft, Trials& trials, const Int8Plan& plan,
                                 std::span<const WeightedLayer> layers, const GraphSurvey& survey) {
  const std::vector<Int8Plan::Grid>& grids = plan.grids();
  std::vector<Probe> probes;
  for (const Int8Plan::Grid& grid : grids) probes.push_back(roundingProbe(draft, grid));
  const std::vector<double> errors =
      trials.errorsOf(draft.file(), probes, samplesFor(probes.size(), draft, trials, survey));
  const auto workOf = [&](const Node* op) { return survey.multiplyAdds.contains(op) ? survey.multiplyAdds.at(op) : 0; };
  std::vector<Step> steps;
  Int8Ops excluded;
  // Rounding a picture again costs smooth ones far more than others, which the samples may not show.
  for (const WeightedLayer& layer : layers) {
    if (layer.readsImage() && excluded.insert(layer.node).second) steps.push_back({{layer.node}});
  }
  for (Int8Ops ops = plan.without(excluded); !ops.empty(); ops = plan.without(excluded)) {
    const Int8Plan::Grid* best = nullptr;
    double bestGain = -1;
    for (size_t i = 0; i < grids.size(); ++i) {
      double lost = 0;
      for (const Node* op : grids[i].ops) lost += ops.contains(op) ? workOf(op) + 1 : 0;
      if (lost > 0 && errors[i] / lost > bestGain) std::tie(best, bestGain) = std::pair(&grids[i], errors[i] / lost);
    }
    if (best == nullptr) break;
    excluded.insert(best->ops.begin(), best->ops.end());
    steps.push_back({best->ops});
  }
  return steps;
}

std::vector<Step> stepsToMoreBits(const Draft& draft, Trials& trials, std::span<const WeightedLayer> layers,
                                  std::span<const std::vector<Variant>> variants, const GraphSurvey& survey) {
  // With fewer, errors are too large to add up.
  constexpr int kProbedBits = 6;
  std::vector<Probe> probes;
  for (const WeightedLayer& layer : layers) probes.push_back(weightProbe(draft, layer, kProbedBits));
  std::vector<double> errors = trials.errorsOf(draft.file(), probes, samplesFor(probes.size(), draft, trials, survey));
  const double typical = errors.empty() ? 0 : std::ranges::max(errors) / static_cast<double>(errors.size());
  std::vector<Ladder> ladders(layers.size());
  double left = 0;
  for (size_t i = 0; i < layers.size(); ++i) {
    // A layer in a body has no probe.
    const double error = layers[i].node->parent()->owner() != nullptr ? typical : errors[i];
    for (const Variant& variant : variants[i]) {
      const double ratio = levelsOf(kProbedBits) / levelsOf(variant.bits);
      ladders[i].push_back({variant.bytes, error * ratio * ratio});
    }
    left += ladders[i].front().error;
  }
  std::vector<Step> steps;
  std::vector<size_t> rungs(layers.size());
  for (const Widening& widening : orderOfWidening(ladders)) {
    steps.push_back({.widening = widening, .plainErrorBefore = std::sqrt(std::max(left, 0.0))});
    const Ladder& ladder = ladders[widening.layer];
    left -= ladder[std::exchange(rungs[widening.layer], widening.rung)].error - ladder[widening.rung].error;
  }
  return steps;
}

}  // namespace tomnn::calibration
