#include "api/check/working_inputs.hpp"

#include <algorithm>
#include <new>

#include "api/check/program_of.hpp"
#include "api/stages.hpp"
#include "eval/inputs/input_search.hpp"
#include "eval/inputs/trial.hpp"

namespace tomnn::check {
namespace {

std::optional<InputPlans> workingInputsOf(const Program& source, int64_t seed) {
  const Graph& graph = source.graph();
  const KnownInputs known{graph, Constants(graph.inputs.size())};
  const auto isPlain = [](const Value* input) { return isFloat(input->type.element) && input->type.isStatic(); };
  if (std::ranges::all_of(graph.main().arguments(), isPlain)) return guessValues(graph, guessShapes(known, 0), 0);

  std::optional<InputPlans> found;
  searchInputs(source, known, seed, [&](const InputPlans& plans) {
    int64_t workLeft = kWorkOfTrials / 4;
    const Trial trial = trySource(source, drawInputs(known.given, plans, graph, seed), workLeft);
    if (trial.trouble) throw Failure({*trial.trouble});
    found = trial.givesNans ? withPositiveReals(plans) : plans;
  });
  return found;
}

}  // namespace
}  // namespace tomnn::check

namespace tomnn {

std::optional<check::InputPlans> findWorkingInputs(FileSystem& files, const std::string& sourcePath,
                                                   const Options& options) {
  try {
    const ImportedModel source = importChecked(files, sourcePath, options, {});
    if (!source.blockers.empty()) return std::nullopt;
    return check::workingInputsOf(*check::programOf(source), options.checkSeed);
  } catch (const Failure& failure) {
    if (failure.diagnostics.front().code == Code::ReadFailed) throw;
    return std::nullopt;
  } catch (const std::bad_alloc&) {
    return std::nullopt;
  }
}

}  // namespace tomnn
