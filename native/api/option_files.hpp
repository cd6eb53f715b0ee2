// The files that options name. Whatever is wrong with one is wrong with the call, and fails with Code::InvalidOption.
#pragma once

#include "compress/layer_settings.hpp"
#include "import/common/import.hpp"

namespace tomnn {

// With the shapes of `inputConfigFile` in `inputShape`.
Options withConfiguredShapes(FileSystem& files, Options options);
// Of `compressionParamsFile`, for a model that no pass has changed yet.
LayerSettings layerSettingsFor(const ImportedModel& model, FileSystem& files, const Options& options);

}  // namespace tomnn
