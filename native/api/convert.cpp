#include "api/convert.hpp"

#include <algorithm>
#include <optional>

#include "api/calibrate/calibrate.hpp"
#include "api/import_model.hpp"
#include "api/option_files.hpp"
#include "api/pipeline.hpp"
#include "api/sampled.hpp"
#include "api/stages.hpp"
#include "compress/activation_scales.hpp"
#include "ir/text_form.hpp"
#include "ir/verifier.hpp"
#include "mnn/compress/quantize_constants.hpp"
#include "mnn/file/write/json_form.hpp"
#include "mnn/file/write/writer.hpp"
#include "mnn/lower/analysis/module_api.hpp"
#include "mnn/lower/analysis/static_model.hpp"
#include "mnn/lower/pack_rows.hpp"
#include "mnn/ops/ops.hpp"
#include "mnn/ops/shapes.hpp"
#include "ops/baked_sizes.hpp"
#include "ops/folding_budget.hpp"
#include "passes/analysis/fixed_sizes.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

std::string typeInFile(Element element) {
  return isFloat(element) ? "float32" : element == Element::I8 ? "int8" : element == Element::U8 ? "uint8" : "int32";
}

std::vector<TensorInfo> describePorts(const std::vector<Port>& ports, const Values& values) {
  std::vector<TensorInfo> reports;
  for (size_t i = 0; i < ports.size(); ++i) {
    const Port& port = ports[i];
    TensorInfo& report = reports.emplace_back(
        TensorInfo{.name = port.name, .type = port.sourceType, .sourceType = port.sourceType, .layout = "NCHW"});
    // A model with blockers has outputs that were never computed.
    if (values.size() != ports.size()) continue;
    report.type = typeInFile(values[i]->type.element);
    report.layout = nameOf(values[i]->layout);
    if (report.sourceType.empty()) report.sourceType = report.type;
    if (!values[i]->type.hasRank()) continue;
    std::vector<Extent>& shape = report.shape.emplace();
    for (const Dim& dim : values[i]->type.dims()) {
      const bool isNamed = shape.size() < port.dimNames.size() && !port.dimNames[shape.size()].empty();
      shape.push_back(dim.isStatic() ? Extent(dim.value()) : isNamed ? port.dimNames[shape.size()] : "?");
    }
  }
  return reports;
}

void describeModel(const ImportedModel& model, Inspection& into) {
  into.format = model.format;
  into.sourceOps = model.sourceOps;
  into.sourceBytes = model.sourceBytes;
  into.inputs = describePorts(model.graph->inputs, model.graph->main().arguments());
  into.outputs = describePorts(model.graph->outputs, model.graph->main().results());
  into.diagnostics = model.graph->remarks;
  for (TensorInfo& input : into.inputs) {
    const auto found = model.preprocessing.find(input.name);
    if (found != model.preprocessing.end()) input.preprocessing = found->second;
  }
  if (!model.net) return;
  for (auto* tensors : {&into.inputs, &into.outputs}) {
    for (TensorInfo& tensor : *tensors) tensor.type = tensor.sourceType;
  }
}

void remarkOnTypes(Graph& graph) {
  std::vector<std::string> narrowed;
  for (const auto& tensors :
       {describePorts(graph.inputs, graph.main().arguments()), describePorts(graph.outputs, graph.main().results())}) {
    for (const TensorInfo& tensor : tensors) {
      if (tensor.type != tensor.sourceType)
        narrowed.push_back(cat("'", tensor.name, "' (", tensor.sourceType, ") as ", tensor.type));
    }
  }
  if (narrowed.empty()) return;
  graph.remark({.code = Code::NarrowedType,
                .message = cat("The runtime passes ", join(narrowed, ", "), "."),
                .severity = Severity::Note});
}

// A source model's branches are written as loops for this reason.
void remarkOnStoredBranches(Graph& graph) {
  const std::vector<Node*> nodes = allNodes(graph.main());
  const auto branch = std::ranges::find_if(nodes, [](const Node* node) { return node->is(mnn_op::If); });
  if (branch == nodes.end()) return;
  graph.remark({.code = Code::RuntimeLimit,
                .message = "In fp16 or on a GPU, the runtime can give an If the inputs of an earlier run.",
                .hint = "Convert the model from its source, which gives a file without that op.",
                .severity = Severity::Warning},
               (*branch)->origins);
}

void optimizeStored(const StoredNet& net, Pipeline& pipeline) {
  remarkOnStoredBranches(pipeline.rewriter().graph());
  const Options& options = pipeline.rewriter().options();
  if (net.mayBeRewritten && (options.optimizeLevel > 0 || !options.passes.empty())) pipeline.tidyLowered();
  // A static model describes each of its tensors, so it takes no new one.
  if (net.root.member("usage") != "INFERENCE_STATIC") pipeline.adaptLowered();
}

void optimizeImported(Pipeline& pipeline, LayerSettings& layers, const Observer& observer) {
  constexpr int64_t kPhases = 4;
  const auto finished = [&](int64_t phases) {
    if (observer.progress) observer.progress("optimize", phases, kPhases);
  };
  Graph& graph = pipeline.rewriter().graph();
  pipeline.simplify();
  if (const Node* node = firstFixingASize(graph)) remarkOnBakedSizes(graph, node->origins);
  finished(1);
  pipeline.merge();
  applyActivationScales(layers, pipeline.rewriter());
  quantizeConstants(layers, pipeline.rewriter());
  finished(2);
  pipeline.lower();
  finished(3);
  pipeline.layOut();
  finished(kPhases);
}

// Lowers the model's graph, and fills in all of the report but what the writer knows.
void optimize(ImportedModel& model, const Options& options, const Observer& observer, Report& report,
              LayerSettings& layers) {
  Graph& graph = *model.graph;
  if (model.net) {
    packRows(graph, options);
    inferShapes(graph);
  }
  verify(graph, "the importer");
  const FoldingBudget budget(model.sourceBytes);
  FoldingBudget::spendOnConstantsOf(graph);
  const auto dump = [&](std::string_view pass) {
    if (observer.dump && options.dumpPass) observer.dump(pass, print(graph));
  };
  dump("Import");
  Pipeline pipeline(graph, options, dump);
  if (model.net) {
    optimizeStored(*model.net, pipeline);
  } else {
    optimizeImported(pipeline, layers, observer);
  }
  report.passes = pipeline.reports();

  if (options.saveStaticModel) requireStaticSizes(graph);
  if (!model.net) remarkOnTypes(graph);
  if (const Node* node = firstNeedingModuleApi(graph)) {
    report.needsModuleApi = true;
    graph.remark({.code = Code::NeedsModuleApi,
                  .message = "The model has control flow or shapes that depend on values, which a Session cannot run.",
                  .hint = "Load it with MNN's Module API.",
                  .severity = Severity::Note},
                 node->origins);
  }
  if (options.forTraining && !model.net) {
    graph.remark({.code = Code::ForTraining,
                  .message = "This file keeps BatchNorm and Dropout for MNN's training tools. The inference runtime "
                             "cannot run those ops.",
                  .severity = Severity::Warning});
  }
  describeModel(model, report);
}

// Tensors may overlap in their file, so a small one could fill a disk.
void requireProportion(uint64_t outputBytes, uint64_t sourceBytes) {
  constexpr uint64_t kBytesOfAnyModel = uint64_t{1} << 31;
  constexpr uint64_t kBytesPerSourceByte = 256;
  if (const uint64_t most = kBytesOfAnyModel + kBytesPerSourceByte * sourceBytes; outputBytes > most)
    fail(Code::LimitExceeded,
         cat("the output would take more than ", most, " bytes, which is out of proportion to the model's size"));
}

bool changesTheModel(const Options& options) {
  return options != Options{.framework = options.framework,
                            .allowCustomOp = options.allowCustomOp,
                            .optimizeLevel = options.optimizeLevel,
                            .dumpPass = options.dumpPass,
                            .verifyEachPass = options.verifyEachPass};
}

}  // namespace

ImportedModel importChecked(FileSystem& files, const std::string& path, const Options& options,
                            const Observer& observer) {
  checkPassOptions(options);
  const FoldingBudget budget(0);  // Importers fold only small tensors.
  return importModel(files, path, options, [&](int64_t done, int64_t total) {
    if (observer.progress) observer.progress("import", done, total);
  });
}

void optimizeOrBlock(ImportedModel& model, FileSystem& files, const Options& options, Report& report,
                     const Observer& observer) {
  LayerSettings layers = layerSettingsFor(model, files, options);
  try {
    if (model.blockers.empty()) optimize(model, options, observer, report, layers);
  } catch (const Failure& failure) {
    if (failure.diagnostics.front().code == Code::Internal) throw;
    model.blockers = failure.diagnostics;
  }
}

Inspection inspect(FileSystem& files, const std::string& modelPath, const Options& options) {
  ImportedModel model = importChecked(files, modelPath, options, {});
  Report report;
  describeModel(model, report);
  optimizeOrBlock(model, files, options, report);
  Inspection inspection = std::move(static_cast<Inspection&>(report));
  inspection.diagnostics.insert(inspection.diagnostics.begin(), model.blockers.begin(), model.blockers.end());
  return inspection;
}

std::vector<PassInfo> listPasses() {
  std::vector<PassInfo> passes;
  for (const Pass& pass : passTable()) {
    passes.push_back({std::string(pass.name), std::string(pass.stage), std::string(pass.summary), pass.level,
                      pass.level > 0, std::string(pass.doneBy)});
  }
  return passes;
}

struct Conversion::State {
  State(FileSystem& files, const std::string& path, Options given, const Observer& observer, OutputForm form)
      : options(std::move(given)), model(importChecked(files, path, options, observer)) {
    if (form == OutputForm::Json) {
      planJson();
    } else {
      planMnn(files, path, observer);
    }
    writer->describe(report);
    report.modelBytes = writer->modelBytes();
    report.weightBytes = writer->weightBytes();
    takeWriterRemarks();
  }

  void planMnn(FileSystem& files, const std::string& path, const Observer& observer) {
    calibration::checkOptions(options);
    LayerSettings layers = layerSettingsFor(model, files, options);
    if (!model.blockers.empty()) throw Failure(std::move(model.blockers));
    Sampled sampled(files, path, options, observer);
    sampled.beforeLowering(layers);
    optimize(model, options, observer, report, layers);
    sampled.afterLowering(model, layers, report);
    writer = std::make_unique<MnnWriter>(*model.graph, options, layers);
    requireProportion(writer->modelBytes() + writer->weightBytes(), model.sourceBytes);
  }

  // Blockers do not stand in the way: the text is how one looks into a faulty model.
  void planJson() {
    if (!model.net) {
      fail(Code::InvalidOption, "only a model in MNN's format has a JSON form", "Convert it to a .mnn file first.");
    }
    if (changesTheModel(options)) {
      fail(Code::InvalidOption, "the JSON form shows a model as it is, and takes no option that changes it",
           "Write a .mnn file with those options first.");
    }
    for (Diagnostic& blocker : model.blockers) {
      blocker.severity = Severity::Warning;
      model.graph->remarks.push_back(std::move(blocker));
    }
    describeModel(model, report);
    writer = std::make_unique<MnnWriter>(*model.graph, jsonFormOf(model.net->root, model.sourceBytes));
  }

  void takeWriterRemarks() {
    report.diagnostics = model.graph->remarks;
    for (Diagnostic& remark : writer->remarks()) report.diagnostics.push_back(std::move(remark));
    report.compression = writer->compression();
  }

  Options options;
  ImportedModel model;
  Report report;
  std::unique_ptr<MnnWriter> writer;
};

Conversion::Conversion(FileSystem& files, const std::string& modelPath, const Options& options,
                       const Observer& observer, OutputForm form)
    : state_(std::make_unique<State>(files, modelPath, options, observer, form)) {}

Conversion::~Conversion() = default;

const Report& Conversion::report() const { return state_->report; }
uint64_t Conversion::bytesWritten() const { return state_->writer->bytesWritten(); }
std::vector<FileRange> Conversion::upcomingReads() const { return state_->writer->upcomingReads(); }

bool Conversion::writeStep(Sink& model, Sink& weights) {
  const bool hasMore = state_->writer->step(model, weights);
  if (!hasMore) state_->takeWriterRemarks();
  return hasMore;
}

}  // namespace tomnn
