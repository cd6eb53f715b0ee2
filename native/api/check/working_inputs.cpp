#include "api/check/working_inputs.hpp"

#include <new>

#include "api/check/program_of.hpp"
#include "api/stages.hpp"
#include "eval/inputs/input_search.hpp"

namespace tomnn {

std::optional<check::InputPlans> findWorkingInputs(FileSystem& files, const std::string& sourcePath,
                                                   const Options& options) {
  try {
    const ImportedModel source = importChecked(files, sourcePath, options, {});
    if (!source.blockers.empty()) return std::nullopt;
    return check::workingPlans(*check::programOf(source), Constants(source.graph->inputs.size()), options.checkSeed);
  } catch (const Failure& failure) {
    if (failure.diagnostics.front().code == Code::ReadFailed) throw;
    return std::nullopt;
  } catch (const std::bad_alloc&) {
    return std::nullopt;
  }
}

}  // namespace tomnn
