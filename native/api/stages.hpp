// The first stages of a conversion, for the entry points that write no file.
#pragma once

#include "api/convert.hpp"
#include "import/common/import.hpp"

namespace tomnn {

ImportedModel importChecked(FileSystem& files, const std::string& path, const Options& options,
                            const Observer& observer);

// Optimises and lowers a model that has no blockers. Those that lowering finds go to `model.blockers`.
void optimizeOrBlock(ImportedModel& model, FileSystem& files, const Options& options, Report& report,
                     const Observer& observer = {});

}  // namespace tomnn
