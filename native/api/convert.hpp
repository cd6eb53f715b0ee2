// The core's entry points. Each throws Failure when the model or the call is refused.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "options.generated.hpp"
#include "reports.generated.hpp"
#include "vfs/file.hpp"

namespace tomnn {

struct Observer {
  // The stage is "import", "optimize", "calibrate" or "repair"; `done` of `total` counts its nodes, phases or runs.
  std::function<void(std::string_view stage, int64_t done, int64_t total)> progress;
  // With the `dumpPass` option: the graph's text after a pass that changed it.
  std::function<void(std::string_view pass, std::string_view graph)> dump;
};

// Describes a model without writing anything. Blockers are listed in the result; only a file that cannot be read as
// a model throws.
Inspection inspect(FileSystem& files, const std::string& modelPath, const Options& options);

std::vector<PassInfo> listPasses();

enum class OutputForm : uint8_t {
  Mnn,
  // MNN's JSON form of a model that is in MNN's format already, with nothing changed.
  Json,
};

class Conversion {
 public:
  // Imports and optimises the model and plans the file. Weights are not read until they are written.
  Conversion(FileSystem& files, const std::string& modelPath, const Options& options, const Observer& observer = {},
             OutputForm form = OutputForm::Mnn);
  ~Conversion();

  // Sizes are final from the start; the compression errors and their warnings once the last step is done.
  const Report& report() const;
  uint64_t bytesWritten() const;

  // What the next step will read, so that a host with slow synchronous reads can fetch it beforehand. This is only a
  // hint: a host must still answer any read.
  std::vector<FileRange> upcomingReads() const;

  // Writes a few megabytes, and returns whether more is left. `weights` is used only if the report has weight bytes.
  bool writeStep(Sink& model, Sink& weights);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tomnn
