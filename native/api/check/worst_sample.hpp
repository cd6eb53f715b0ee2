// A check on several samples is the check on the one that the file gets most wrong.
#pragma once

#include "api/check/comparison.hpp"
#include "options.generated.hpp"
#include "reports.generated.hpp"
#include "vfs/file.hpp"

namespace tomnn::check {

// Whether `checkInputs` has a picture or a folder. Each file is then a sample of its own.
bool checksOnSamples(FileSystem& files, const Options& options);

// Its inputs. Of many samples only some are tried, spread evenly, and those are added to `tried`.
Constants worstSample(FileSystem& files, const Options& options, const Program& source, const NetProgram& file,
                      const Progress& progress, std::vector<CheckReport::Sample>& tried);

}  // namespace tomnn::check
