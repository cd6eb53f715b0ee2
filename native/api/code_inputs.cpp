#include "api/code_inputs.hpp"

#include <algorithm>

#include "api/check/program_of.hpp"
#include "api/check/working_inputs.hpp"
#include "api/stages.hpp"
#include "eval/inputs/trial.hpp"

namespace tomnn {
namespace {

using check::InputPlan;
using check::InputPlans;

double countOf(const InputPlan& plan) {
  double count = 1;
  for (const int64_t size : plan.shape) count *= static_cast<double>(size);
  return count;
}

// A few numbers may be a size or a threshold, so a program gets the very ones that were tried.
bool isSpelledOut(const InputPlan& plan) {
  constexpr double kMostValues = 8;
  return plan.kind != InputPlan::Kind::Constant && countOf(plan) <= kMostValues;
}

code::Sample sampleOf(const InputPlan& plan, const Constant& drawn) {
  using Kind = InputPlan::Kind;
  if (isSpelledOut(plan)) {
    const Floats values = toFloats(drawn);
    return {plan.shape, "values", {values.begin(), values.end()}};
  }
  const char* kind = plan.kind == Kind::Reals ? "reals" : plan.kind == Kind::Mask ? "mask" : "integers";
  const int64_t high = plan.kind == Kind::Constant ? plan.low : plan.high;
  return {plan.shape, kind, {static_cast<double>(plan.low), static_cast<double>(high)}};
}

bool hasOpenBatch(const Value* input) {
  return input->type.hasRank() && input->type.rank() > 0 && !input->type.dim(0).isStatic();
}

// An importer has put sizes to its shape rules, but a file of MNN's ops has to be run. Large inputs are not tried.
bool runsOn(const ImportedModel& model, const InputPlans& plans, int64_t seed) {
  constexpr double kLargestTried = 1 << 22;
  double count = 0;
  for (const InputPlan& plan : plans) count += countOf(plan);
  if (!model.net || count > kLargestTried) return true;
  int64_t workLeft = check::kWorkOfTrials / 4;
  const Constants inputs = check::drawInputs(Constants(plans.size()), plans, *model.graph, seed);
  return !check::trySource(*check::programOf(model), inputs, workLeft).trouble;
}

// The check prefers a batch of two, and a program needs no more than one.
std::optional<InputPlans> smallWorkingInputs(const ImportedModel& model, const CodeSource& source,
                                             const Options& options) {
  if (std::ranges::any_of(model.graph->main().arguments(), hasOpenBatch)) {
    Options oneSample = options;
    oneSample.batch = 1;
    std::optional<InputPlans> plans = findWorkingInputs(source.files, source.path, oneSample);
    if (plans && runsOn(model, *plans, options.checkSeed)) return plans;
  }
  return findWorkingInputs(source.files, source.path, options);
}

}  // namespace

void learnOfInputs(code::Model& model, const CodeSource& source, const Options& options) {
  ImportedModel imported = importChecked(source.files, source.path, options, {});
  model.preprocessing = std::move(imported.preprocessing);
  const std::optional<InputPlans> plans = smallWorkingInputs(imported, source, options);
  if (!plans || plans->size() != imported.graph->inputs.size()) return;

  const ConstantPtr notDrawn = floatConstant({}, Floats{0});
  Constants values;
  for (const InputPlan& plan : *plans) values.push_back(isSpelledOut(plan) ? nullptr : notDrawn);
  values = check::drawInputs(std::move(values), *plans, *imported.graph, options.checkSeed);
  for (size_t i = 0; i < values.size(); ++i) model.samples[(*plans)[i].name] = sampleOf((*plans)[i], *values[i]);
}

}  // namespace tomnn
