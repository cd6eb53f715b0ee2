#include "mnn/file/write/writer.hpp"

#include <algorithm>
#include <bit>

#include "mnn/file/write/compressor.hpp"
#include "mnn/file/write/merged_session.hpp"
#include "mnn/file/write/net_builder.hpp"
#include "mnn/file/write/net_edits.hpp"
#include "mnn/file/write/payload_stream.hpp"
#include "mnn/file/write/record_builder.hpp"
#include "mnn/file/write/weight_storage.hpp"
#include "mnn/ops/ops.hpp"
#include "mnn/target/runtime_features.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

static_assert(std::endian::native == std::endian::little, "payloads are copied from memory as they are");

// The runtime keeps the file's size in an int, and pads it when it allocates.
constexpr uint64_t kLargestModel = (uint64_t{1} << 31) - (uint64_t{1} << 20);

NetLabels labelsOf(const Options& options) {
  // As in MNNConvert.
  constexpr std::string_view kUsualLabel = "MNNTest";
  if (options.bizCode != Options().bizCode) return {options.bizCode, options.authCode};
  return {options.benchmarkModel ? kBenchmarkLabel : kUsualLabel, options.authCode};
}

NetSurvey surveyOf(const NetStructure& structure, const PayloadStream& tail) {
  return surveyNet({structure.bytes.data(), structure.bytes.size()}, tail);
}

// The file does not state its tensors' ranks.
void noteVectorProducts(const Graph& graph, NetSurvey& survey) {
  const auto isVector = [](const Value* operand) { return operand->type.hasRank() && operand->type.rank() == 1; };
  for (const Node* node : allNodes(graph.main())) {
    if (node->is(mnn_op::MatMul) && std::ranges::any_of(node->operands(), isVector))
      survey.facts.try_emplace({"MatMul", "operand=vector"}, node->result()->name);
  }
}

void describeNet(const OpCounts& ops, const NetSurvey& survey, Version target, Report& report) {
  report.ops = ops;
  report.oldestRuntime = oldestRuntimeFor(survey, target).text();
  report.cpuFallbacks = cpuFallbacksOf(survey);
  report.bytesByOp = survey.bytesByOp;
}

}  // namespace

struct MnnWriter::Plan {
  Plan(const Graph& source, const Options& options, LayerSettings given)
      : graph(source), layers(std::move(given)), compressor(options, layers) {}

  Plan(const Graph& source, const StoredNet* net, const Options& options, const LayerSettings& given,
       bool withWeightFile)
      : Plan(source, options, given) {
    WeightStorage storage(compressor, withWeightFile || (net != nullptr && net->weights) ? &weightFile : nullptr);
    structure = net != nullptr ? buildStoredNet(*net, storageFor(*net, storage, withWeightFile), tail)
                               : buildNet(graph, labelsOf(options), storage, tail);
    compressor.requireAllSettingsUsed();
    structureBytes = structure.bytes.size();
  }

  RecordStorage storageFor(const StoredNet& net, WeightStorage& storage, bool withWeightFile) {
    const bool compresses = compressor.makesHalves() || compressor.quantizes() || compressor.options().benchmarkModel;
    if (!net.refersToWeights)
      return {compresses || withWeightFile ? &storage : nullptr, withWeightFile ? &weightFile : nullptr};
    if ((compresses || compressor.options().splitBlockQuant) && net.weights) return {&storage, &weightFile};
    if (compresses) {
      fail(Code::MissingExternalData, "the weights cannot be compressed, since the JSON form only refers to them",
           "Convert it to a .mnn file, put the .weight file beside that, and compress that model.");
    }
    if (net.weights) {
      const PayloadPtr whole =
          bytesOf(fileConstant(Element::U8, {static_cast<int64_t>(net.weights->size())}, net.weights, 0));
      weightFile.addRun({&whole, 1});
    }
    return {};
  }

  const Graph& graph;
  LayerSettings layers;
  Compressor compressor;
  NetStructure structure;
  NetSurvey survey;
  Version target = kStockRuntime;
  uint64_t structureBytes = 0;
  bool structureWritten = false;
  PayloadStream tail;
  PayloadStream weightFile;
  bool weightFileWasForced = false;
  bool isMerged = false;
  TileBuffers buffers;
};

MnnWriter::MnnWriter(const Graph& graph, const Options& options, const LayerSettings& layers) {
  makePlan(graph, nullptr, options, layers);
}

MnnWriter::MnnWriter(const Graph& graph, const StoredNet& net, const Options& options, const LayerSettings& layers) {
  const StoredNet changed = edited(net, options);
  makePlan(graph, &changed, options, layers);
}

MnnWriter::MnnWriter(const Graph& graph, std::span<const PayloadPtr> contents)
    : plan_(std::make_unique<Plan>(graph, Options(), LayerSettings())) {
  plan_->tail.addRun(contents);
  plan_->structureWritten = true;
}

void MnnWriter::makePlan(const Graph& graph, const StoredNet* net, const Options& options,
                         const LayerSettings& layers) {
  plan_ = std::make_unique<Plan>(graph, net, options, layers, options.saveExternalData);
  if (modelBytes() > kLargestModel && !options.saveExternalData) {
    plan_ = std::make_unique<Plan>(graph, net, options, layers, true);
    plan_->weightFileWasForced = true;
  }
  if (modelBytes() > kLargestModel) {
    fail(Code::LimitExceeded,
         cat("the .mnn file would take ", modelBytes(), " bytes even with a .weight file, and must stay below 2 GiB"),
         "fp16 constants and 3-D convolutions cannot go to a .weight file. Convert without fp16, or split the model.");
  }
  plan_->survey = surveyOf(plan_->structure, plan_->tail);
  if (net == nullptr) noteVectorProducts(graph, plan_->survey);
  plan_->target = targetOf(options).version;
  requireRunsOn(plan_->target, plan_->survey);
  if (!options.mergeSession) return;
  plan_->structure.bytes = mergedSession(plan_->structure.bytes, plan_->tail.size(), graph, options);
  plan_->structureBytes = plan_->structure.bytes.size();
  plan_->isMerged = true;
}

MnnWriter::MnnWriter(MnnWriter&&) noexcept = default;
MnnWriter::~MnnWriter() = default;

uint64_t MnnWriter::modelBytes() const { return plan_->structureBytes + plan_->tail.size(); }
uint64_t MnnWriter::weightBytes() const { return plan_->weightFile.size(); }
OpCounts MnnWriter::ops() const { return plan_->structure.ops; }
void MnnWriter::describe(Report& report) const {
  describeNet(plan_->structure.ops, plan_->survey, plan_->target, report);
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
  for (Diagnostic& remark : remarksOnTarget(plan_->target, weightBytes() > 0)) remarks.push_back(std::move(remark));
  if (plan_->isMerged) remarks.push_back(mergedSessionWarning());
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

void describeStoredNet(const StoredNet& net, Report& report) {
  PayloadStream tail;
  const NetStructure structure = buildStoredNet(net, {}, tail);
  describeNet(structure.ops, surveyOf(structure, tail), kStockRuntime, report);
}

}  // namespace tomnn
