// Reads a written file back, and holds its answers against the source model's or the user's own.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "options.generated.hpp"
#include "reports.generated.hpp"
#include "vfs/file.hpp"

namespace tomnn {

// `files` has the source and the user's inputs; `resultFiles` has the result, and `resultPath` + ".weight" if it needs
// one. A wrong result is a verdict. Failure is thrown for a source that is refused, a result that is no MNN file, and
// inputs or answers that cannot be used. `progress` starts again from 0 for each run of the model.
CheckReport checkModel(FileSystem& files, const std::string& sourcePath, FileSystem& resultFiles,
                       const std::string& resultPath, const Options& options,
                       const std::function<void(int64_t done, int64_t total)>& progress);

}  // namespace tomnn
