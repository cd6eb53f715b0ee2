// Writes a lowered graph as a .mnn file, and perhaps a .weight file, in steps. The FlatBuffer's structure is built in
// memory. Every vector that comes from a constant follows it in a tail, which is an ordinary valid buffer since offsets
// only point forward.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "compress/layer_settings.hpp"
#include "ir/graph.hpp"
#include "mnn/file/write/payload.hpp"
#include "options.generated.hpp"
#include "reports.generated.hpp"
#include "vfs/file.hpp"

namespace tomnn {

struct StoredNet;

class MnnWriter {
 public:
  // Plans the files without reading a weight. The graph holds only mnn.* and Constant nodes, its regions use no value
  // from outside, and it outlives the writer.
  MnnWriter(const Graph& graph, const Options& options, const LayerSettings& layers = {});
  // Writes a model that was read from MNN's own format; `graph` is its view. Without compression its .weight file is
  // copied as it is, since other files may hold offsets into it.
  MnnWriter(const Graph& graph, const StoredNet& net, const Options& options, const LayerSettings& layers = {});
  // Writes these bytes as the model's file, and nothing else.
  MnnWriter(const Graph& graph, std::span<const PayloadPtr> contents);
  MnnWriter(MnnWriter&&) noexcept;
  ~MnnWriter();

  uint64_t modelBytes() const;
  // 0 when there is no .weight file.
  uint64_t weightBytes() const;
  // To both files.
  uint64_t bytesWritten() const;
  OpCounts ops() const;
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
  void makePlan(const Graph& graph, const StoredNet* net, const Options& options, const LayerSettings& layers);

  std::unique_ptr<Plan> plan_;
};

// As MnnWriter::describe, for a model that is not written as a .mnn file.
void describeStoredNet(const StoredNet& net, Report& report);

}  // namespace tomnn
