#include "mnn/file/write/writer.hpp"

#include <algorithm>
#include <bit>

#include "mnn/file/write/compressor.hpp"
#include "mnn/file/write/merged_session.hpp"
#include "mnn/file/write/net_record.hpp"
#include "mnn/file/write/serializer.hpp"
#include "mnn/ops/ops.hpp"
#include "mnn/target/runtime_features.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

static_assert(std::endian::native == std::endian::little, "payloads are copied from memory as they are");

// The runtime keeps the file's size in an int, and pads it when it allocates.
constexpr uint64_t kLargestModel = (uint64_t{1} << 31) - (uint64_t{1} << 20);

}  // namespace

struct MnnWriter::Plan {
  Plan(const Graph& source, const Options& options, LayerSettings given)
      : graph(source), layers(std::move(given)), compressor(options, layers), target(targetOf(options).version) {}

  Plan(const Graph& source, const Options& options, const LayerSettings& given, bool wantsWeightFile)
      : Plan(source, options, given) {
    WeightStorage storage(compressor, graph.stored.get(), weightFile, wantsWeightFile);
    Record net = netOf(graph, options, storage);
    compressor.requireAllSettingsUsed();
    survey = surveyNet(net);
    noteOperands(graph, survey);
    if (options.mergeSession) mergeIntoSession(net, graph, options);
    structure = serialize(net, tail);
    structureBytes = structure.size();
  }

  const Graph& graph;
  LayerSettings layers;
  Compressor compressor;
  Version target;
  flatbuffers::DetachedBuffer structure;
  NetSurvey survey;
  uint64_t structureBytes = 0;
  bool structureWritten = false;
  PayloadStream tail;
  PayloadStream weightFile;
  bool weightFileWasForced = false;
  TileBuffers buffers;
};

MnnWriter::MnnWriter(const Graph& graph, const std::vector<PayloadPtr>& contents)
    : plan_(std::make_unique<Plan>(graph, Options(), LayerSettings())) {
  plan_->survey = surveyNet(graph.stored->root);
  plan_->tail.addRun(contents);
  plan_->structureWritten = true;
}

MnnWriter::MnnWriter(const Graph& graph, const Options& options, const LayerSettings& layers)
    : plan_(std::make_unique<Plan>(graph, options, layers, options.saveExternalData)) {
  if (modelBytes() > kLargestModel && !options.saveExternalData) {
    plan_ = std::make_unique<Plan>(graph, options, layers, true);
    plan_->weightFileWasForced = true;
  }
  if (modelBytes() > kLargestModel) {
    fail(Code::LimitExceeded,
         cat("the .mnn file would take ", modelBytes(), " bytes even with a .weight file, and must stay below 2 GiB"),
         "fp16 constants and 3-D convolutions cannot go to a .weight file. Convert without fp16, or split the model.");
  }
  requireRunsOn(plan_->target, plan_->survey);
}

MnnWriter::MnnWriter(MnnWriter&&) noexcept = default;
MnnWriter::~MnnWriter() = default;

uint64_t MnnWriter::modelBytes() const { return plan_->structureBytes + plan_->tail.size(); }
uint64_t MnnWriter::weightBytes() const { return plan_->weightFile.size(); }

void MnnWriter::describe(Report& report) const {
  report.ops = plan_->survey.ops;
  report.oldestRuntime = oldestRuntimeFor(plan_->survey, plan_->target).text();
  report.cpuFallbacks = cpuFallbacksOf(plan_->survey);
  report.bytesByOp = plan_->survey.bytesByOp;
}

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
    model.append(std::as_bytes(std::span(plan.structure.data(), plan.structure.size())));
    plan.structure = {};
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
  for (Diagnostic& remark : remarksOnTarget(plan_->target, weightBytes() > 0)) remarks.push_back(std::move(remark));
  if (plan_->compressor.options().mergeSession) remarks.push_back(mergedSessionWarning());
  if (plan_->weightFileWasForced) {
    remarks.push_back({.code = Code::ExternalData,
                       .message = "The weights are in a .weight file, since a .mnn file must stay below 2 GiB.",
                       .hint = "Keep it beside the model, under the model's name with .weight added.",
                       .severity = Severity::Note});
  }
  if (plan_->compressor.options().benchmarkModel) {
    remarks.push_back({.code = Code::NoWeights,
                       .message = "The convolutions have no weights, so the runtime cannot run this file as it is.",
                       .hint = "MNN's benchmark tool fills them in, if the bizCode is 'benchmark'.",
                       .severity = Severity::Warning});
  }
  return remarks;
}

std::optional<CompressionReport> MnnWriter::compression() const { return plan_->compressor.report(); }

}  // namespace tomnn
