#include "export/mnn/writer.hpp"

#include <bit>

#include "export/mnn/compressor.hpp"
#include "export/mnn/net_builder.hpp"
#include "export/mnn/payload_stream.hpp"
#include "export/mnn/weight_storage.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

static_assert(std::endian::native == std::endian::little, "payloads are copied from memory as they are");

// The runtime keeps the file's size in an int, and pads it when it allocates.
constexpr uint64_t kLargestModel = (uint64_t{1} << 31) - (uint64_t{1} << 20);

}  // namespace

struct MnnWriter::Plan {
  Plan(const Graph& source, const Options& options, bool withWeightFile) : graph(source), compressor(options) {
    WeightStorage storage(compressor, withWeightFile ? &weightFile : nullptr);
    structure = buildNet(graph, options.bizCode, storage, tail);
    structureBytes = structure.bytes.size();
  }

  const Graph& graph;
  Compressor compressor;
  NetStructure structure;
  uint64_t structureBytes = 0;
  bool structureWritten = false;
  PayloadStream tail;
  PayloadStream weightFile;
  bool weightFileWasForced = false;
  TileBuffers buffers;
};

MnnWriter::MnnWriter(const Graph& graph, const Options& options)
    : plan_(std::make_unique<Plan>(graph, options, options.saveExternalData)) {
  if (modelBytes() > kLargestModel && !options.saveExternalData) {
    plan_ = std::make_unique<Plan>(graph, options, true);
    plan_->weightFileWasForced = true;
  }
  if (modelBytes() > kLargestModel) {
    fail(Code::LimitExceeded,
         cat("the .mnn file would take ", modelBytes(), " bytes even with a .weight file, and must stay below 2 GiB"),
         "fp16 constants and 3-D convolutions cannot go to a .weight file. Convert without fp16, or split the model.");
  }
}

MnnWriter::MnnWriter(MnnWriter&&) noexcept = default;
MnnWriter::~MnnWriter() = default;

uint64_t MnnWriter::modelBytes() const { return plan_->structureBytes + plan_->tail.size(); }
uint64_t MnnWriter::weightBytes() const { return plan_->weightFile.size(); }
OpCounts MnnWriter::ops() const { return plan_->structure.ops; }

uint64_t MnnWriter::bytesWritten() const {
  const Plan& plan = *plan_;
  return (plan.structureWritten ? plan.structureBytes : 0) + plan.tail.bytesWritten() + plan.weightFile.bytesWritten();
}

std::vector<FileRange> MnnWriter::upcomingReads() const {
  return (plan_->tail.finished() ? plan_->weightFile : plan_->tail).upcomingReads();
}

bool MnnWriter::step(Sink& model, Sink& weights) {
  Plan& plan = *plan_;
  if (!plan.structureWritten) {
    model.append(std::as_bytes(std::span(plan.structure.bytes.data(), plan.structure.bytes.size())));
    plan.structure.bytes = {};
    plan.structureWritten = true;
  }
  if (!plan.tail.finished()) {
    plan.tail.step(model, plan.buffers);
  } else {
    plan.weightFile.step(weights, plan.buffers);
  }
  return !plan.tail.finished() || !plan.weightFile.finished();
}

std::vector<Diagnostic> MnnWriter::remarks() const {
  std::vector<Diagnostic> remarks = plan_->compressor.remarks(plan_->graph);
  if (plan_->weightFileWasForced) {
    remarks.push_back({.code = Code::ExternalData,
                       .message = "The weights are in a .weight file, since a .mnn file must stay below 2 GiB.",
                       .hint = "Keep it beside the model, under the model's name with .weight added.",
                       .severity = Severity::Note});
  }
  return remarks;
}

std::optional<CompressionReport> MnnWriter::compression() const { return plan_->compressor.report(); }

}  // namespace tomnn
