#pragma once

#include <functional>
#include <string>

#include "options.generated.hpp"
#include "reports.generated.hpp"
#include "vfs/file.hpp"

namespace tomnn::llm {

// As the checkModel of other models. It runs the source's graph on a text twice: with the source's matrices, and with
// those that it decodes from the result, which is llm.mnn or its folder.
CheckReport checkModel(FileSystem& files, const std::string& sourcePath, FileSystem& resultFiles,
                       const std::string& resultPath, const Options& options,
                       const std::function<void(int64_t done, int64_t total)>& progress);

}  // namespace tomnn::llm
