// All that a conversion does with samples: compression that learns from them, and the repair for fp16.
#pragma once

#include <memory>

#include "api/calibrate/trials.hpp"
#include "compress/layer_settings.hpp"
#include "import/common/import.hpp"

namespace tomnn {

class Sampled {
 public:
  // It imports the model once more if an option asks for runs, since lowering changes the graph.
  Sampled(FileSystem& files, const std::string& path, const Options& options, const Observer& observer);

  void beforeLowering(LayerSettings& settings);
  void afterLowering(ImportedModel& model, LayerSettings& settings, Report& report);

 private:
  void compress(Graph& graph, LayerSettings& settings, Report& report);

  const Options& options_;
  const Observer& observer_;
  ImportedModel source_;
  std::unique_ptr<check::Program> program_;
  std::optional<check::Samples> samples_;
  // Set when compression learns.
  std::optional<calibration::Trials> trials_;
};

}  // namespace tomnn
