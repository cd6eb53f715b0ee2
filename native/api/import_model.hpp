// Reads a model of any supported format into a graph.
#pragma once

#include "import/common/import.hpp"
#include "reports.generated.hpp"

namespace tomnn {

// Honours the options `framework`, `inputShape`, `inputs` and `outputs`. Throws Failure for a file that cannot be read
// as a model and for a wrong option; what is wrong with single nodes goes to `blockers`.
ImportedModel importModel(FileSystem& files, const std::string& path, const Options& options,
                          const ImportProgress& progress);

std::vector<ListedOp> listImportedOps(std::string_view format);

}  // namespace tomnn
