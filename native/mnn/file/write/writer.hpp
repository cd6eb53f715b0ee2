// Writes a lowered graph as a .mnn file, and perhaps a .weight file, in steps.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "compress/layer_settings.hpp"
#include "ir/graph.hpp"
#include "mnn/file/write/payload.hpp"
#include "options.generated.hpp"
#include "reports.generated.hpp"
#include "vfs/file.hpp"

namespace tomnn {

class MnnWriter {
 public:
  // Plans the files without reading a weight. The graph holds only mnn.* and Constant nodes, its regions use no value
  // from outside, and it outlives the writer.
  MnnWriter(const Graph& graph, const Options& options, const LayerSettings& layers = {});
  // Writes these bytes as the file of a model that was read from MNN's own format, and nothing else.
  MnnWriter(const Graph& graph, const std::vector<PayloadPtr>& contents);
  MnnWriter(MnnWriter&&) noexcept;
  ~MnnWriter();

  uint64_t modelBytes() const;
  // 0 when there is no .weight file.
  uint64_t weightBytes() const;
  // To both files.
  uint64_t bytesWritten() const;
  // Fills in `ops`, `oldestRuntime`, `cpuFallbacks` and `bytesByOp`.
  void describe(Report& report) const;

  // What the next step will read.
  std::vector<FileRange> upcomingReads() const;
  // Writes a few megabytes, and returns whether more is left.
  bool step(Sink& model, Sink& weights);

  // Overflows and errors are known once the last step is done.
  std::vector<Diagnostic> remarks() const;
  std::optional<CompressionReport> compression() const;

 private:
  struct Plan;
  std::unique_ptr<Plan> plan_;
};

}  // namespace tomnn
