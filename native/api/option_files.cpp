#include "api/option_files.hpp"

#include <algorithm>

#include "compress/compression_params.hpp"
#include "import/common/format.hpp"
#include "import/common/input_config.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

template <class Read>
auto readOptionFile(FileSystem& files, std::string_view option, const std::string& path, const char* ifMissing,
                    Read read) {
  const std::shared_ptr<const File> file = files.open(path);
  if (file == nullptr) fail(Code::InvalidOption, cat(option, " '", path, "' does not exist"), ifMissing);
  std::string subject = cat(option, " ");
  try {
    // These name the file themselves.
    refusePlaceholder(*file);
    refuseWideText(*file);
    subject += cat("'", path, "': ");
    return read(*file);
  } catch (Failure& failure) {
    Diagnostic& problem = failure.diagnostics.front();
    if (problem.code == Code::DamagedFile || problem.code == Code::UnknownFormat) problem.code = Code::InvalidOption;
    problem.message.insert(0, subject);
    throw;
  }
}

}  // namespace

Options withConfiguredShapes(FileSystem& files, Options options) {
  if (options.inputConfigFile.empty()) return options;
  const auto shapes = readOptionFile(files, "inputConfigFile", options.inputConfigFile, "", readInputShapes);
  // The later of two shapes for one input counts.
  options.inputShape.insert(options.inputShape.begin(), shapes.begin(), shapes.end());
  return options;
}

LayerSettings layerSettingsFor(const ImportedModel& model, FileSystem& files, const Options& options) {
  if (options.compressionParamsFile.empty() || !model.blockers.empty()) return {};
  LayerSettings layers =
      readOptionFile(files, "compressionParamsFile", options.compressionParamsFile,
                     R"(tomnn does not create one. List only the layers that differ: {"algo": [{"quantParams": )"
                     R"({"layer": [{"opName": "conv1", "weight": [{"bits": 4}]}]}}]})",
                     // With int8 it lists the layers that stay in floats, and there may be none.
                     [&](const File& file) { return readCompressionParams(file, options.int8); });
  if (!model.net) {
    findSources(layers, *model.graph);
  } else if (std::ranges::any_of(layers, &LayerSetting::hasScales)) {
    fail(Code::InvalidOption, "activations' scales cannot be applied to a model that is already in MNN's format",
         "Convert its source with compressionParamsFile.");
  }
  return layers;
}

}  // namespace tomnn
