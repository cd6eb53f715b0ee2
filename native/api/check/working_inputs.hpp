// Inputs that a source model takes, as the check's search settles them, for programs that make up their own.
#pragma once

#include <optional>
#include <string>

#include "eval/inputs/input_plan.hpp"
#include "options.generated.hpp"
#include "vfs/file.hpp"

namespace tomnn {

// One plan for each of the source's inputs, in its order. Empty when the source is refused, or takes none of the
// guesses.
std::optional<check::InputPlans> findWorkingInputs(FileSystem& files, const std::string& sourcePath,
                                                   const Options& options);

}  // namespace tomnn
