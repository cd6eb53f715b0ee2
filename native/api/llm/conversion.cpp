#include "api/llm/conversion.hpp"

#include "api/llm/calibration.hpp"
#include "api/pass_table.hpp"
#include "api/stages.hpp"
#include "mnn/file/read/readers.hpp"
#include "mnn/file/write/writer.hpp"
#include "mnn/llm/chat_template.hpp"
#include "mnn/llm/configs.hpp"
#include "mnn/llm/driver.hpp"
#include "mnn/llm/tokenizer_file.hpp"
#include "mnn/llm/weight_plan.hpp"
#include "mnn/target/target.hpp"
#include "support/text.hpp"
#include "vfs/memory.hpp"

namespace tomnn::llm {
namespace {

void refuseIdleOptions(const Options& options) {
  const auto refuseIf = [](bool isGiven, std::string_view option) {
    if (isGiven) fail(Code::InvalidOption, cat(option, " cannot be applied to a language model"));
  };
  refuseIf(!options.inputShape.empty(), "inputShape");
  refuseIf(!options.inputConfigFile.empty(), "inputConfigFile");
  refuseIf(options.batch != 0, "batch");
  refuseIf(!options.inputs.empty(), "inputs");
  refuseIf(!options.outputs.empty(), "outputs");
  refuseIf(!options.keepInputFormat, "keepInputFormat");
  refuseIf(options.forTraining, "forTraining");
  refuseIf(!options.compressionParamsFile.empty(), "compressionParamsFile");
  refuseIf(options.int8, "int8");
  refuseIf(options.maxError > 0, "maxError");
  refuseIf(options.splitBlockQuant, "splitBlockQuant");
  refuseIf(options.saveStaticModel, "saveStaticModel");
  refuseIf(options.benchmarkModel, "benchmarkModel");
  refuseIf(options.mergeSession, "mergeSession");
  refuseIf(!options.testdir.empty(), "testdir");
  refuseIf(!options.emit.empty(), "emit");
  refuseIf(isAmong(options.backend, {"auto", "nn"}), cat("the backend ", options.backend));
  targetOf(options);
  checkPassOptions(options);
}

Source checkedSource(FileSystem& files, const std::string& path, const Options& options) {
  refuseIdleOptions(options);
  Source source = readSource(files, path);
  const std::string_view format = source.isGguf ? "GGUF" : "HF";
  const auto sameLetter = [](char given, char capital) { return (given & ~0x20) == capital; };
  if (!options.framework.empty() && !std::ranges::equal(options.framework, format, sameLetter)) {
    fail(Code::UnknownFormat, cat("'", path, "' is a language model, but -f says ", options.framework),
         "Leave -f out: the format is recognised from the content.");
  }
  return source;
}

// Its weights are planned here: the passes leave them be, and the writer only carries the plan out.
Options optionsForPasses(Options options) {
  options.fp16 = false;
  options.weightQuantBits = 0;
  // Each matrix is planned from the source's, and the engine mostly runs in fp16.
  options.skipPasses.insert(options.skipPasses.end(), {"HoistScales", "ComposeGelu"});
  return options;
}

Options optionsForWriter(Options options) {
  if (std::exchange(options.fp16, false)) options.weightQuantBits = 0;
  // Otherwise a language model's own defaults would be reported as options without effect.
  if (options.weightQuantBits == 0) {
    options.weightQuantBlock = Options().weightQuantBlock;
    options.weightQuantScaleBit = Options().weightQuantScaleBit;
  }
  options.saveExternalData = true;
  return options;
}

}  // namespace

Options defaultOptions() {
  Options options;
  options.weightQuantBlock = 64;
  options.weightQuantScaleBit = 16;
  options.memory = "low";
  // These two then follow from the model.
  options.precision.clear();
  options.threshold = -1;
  return options;
}

ImportedModel importModel(FileSystem& files, const std::string& path, const Options& options) {
  Source source = checkedSource(files, path, options);
  return buildModel(source).imported;
}

struct Conversion::State {
  State(FileSystem& files, const std::string& path, Options given, const Observer& observer)
      : options(std::move(given)), source(checkedSource(files, path, options)), model(buildModel(source)) {
    if (observer.progress) observer.progress("import", 1, 1);
    Graph& graph = *model.imported.graph;
    const std::string chatTemplate = engineTemplate(source.tokenizer, source.pooling.has_value(), graph.remarks);
    try {
      sideFiles.push_back(
          {std::string(kTokenizerFile), tokenizerFile(source.tokenizer, chatTemplate, graph.remarks), false});
    } catch (const Failure& failure) {
      std::ranges::copy(failure.diagnostics, std::back_inserter(model.imported.blockers));
    }
    optimizeOrBlock(model.imported, files, optionsForPasses(options), report, observer);
    if (!model.imported.blockers.empty()) throw Failure(std::move(model.imported.blockers));
    // The engine loads it as a Module in any case.
    std::erase_if(graph.remarks, [](const Diagnostic& remark) { return remark.code == Code::NeedsModuleApi; });
    report.needsModuleApi = true;

    const LayerSettings layers = planWeights(model, options, calibrationFor(source, model, files, options));
    writer.emplace(graph, optionsForWriter(options), layers);
    writer->describe(report);
    report.modelBytes = writer->modelBytes();
    report.weightBytes = writer->weightBytes();
    sideFiles.push_back({"llm_config.json", modelConfig(model, source.tokenizer, chatTemplate, writeGraph())});
    sideFiles.push_back({"config.json", runConfig(model, source.generation, options)});
    if (!options.driver.empty()) {
      auto [name, text] = driverFor(options.driver, source.pooling.has_value());
      sideFiles.push_back({std::move(name), std::move(text)});
    }
    source.tokenizer = {};
    model.facts.folderBytes = report.modelBytes + report.weightBytes;
    for (const SideFile& file : sideFiles) model.facts.folderBytes += file.bytes.size();
    remarkOnWeights(model, options, report.weightBytes);
    remarkOnPrecision();
    report.language = model.facts;
    takeWriterRemarks();
  }

  // The graph is small, and it tells where the table of embeddings will be.
  StoredMatrix writeGraph() {
    MemorySink bytes;
    MemorySink none;
    while (writer->bytesWritten() < writer->modelBytes()) writer->step(bytes, none);
    MemoryFileSystem written;
    written.add("graph", graphBytes = bytes.take());
    return storedMatricesOf(mnn_file::readBinary(written.open("graph"))).at(std::string(kTableName));
  }

  void remarkOnPrecision() {
    if (!model.needsFloat32 || options.precision != "low") return;
    model.imported.graph->remark(
        {.code = Code::NotRepaired,
         .message = "This family's activations pass the range of fp16, so low precision can ruin its answers.",
         .hint = "Leave precision out.",
         .severity = Severity::Warning});
  }

  void takeWriterRemarks() {
    report.diagnostics = model.imported.graph->remarks;
    for (Diagnostic& remark : writer->remarks()) {
      // Its notes are about a single file.
      if (remark.severity != Severity::Note) report.diagnostics.push_back(std::move(remark));
    }
    // The writer does not see the error of fitted weights, which says little.
    if (options.weightQuantBits != 0 && !options.fp16 && options.samples.empty())
      report.compression = writer->compression();
  }

  Options options;
  Source source;
  Model model;
  Report report;
  std::optional<MnnWriter> writer;
  std::vector<std::byte> graphBytes;  // Until the first step.
  std::vector<SideFile> sideFiles;
};

Conversion::Conversion(FileSystem& files, const std::string& path, const Options& options, const Observer& observer)
    : state_(std::make_unique<State>(files, path, options, observer)) {}

Conversion::~Conversion() = default;

const Report& Conversion::report() const { return state_->report; }
uint64_t Conversion::bytesWritten() const { return state_->writer->bytesWritten(); }
std::vector<FileRange> Conversion::upcomingReads() const { return state_->writer->upcomingReads(); }
const std::vector<SideFile>& Conversion::sideFiles() const { return state_->sideFiles; }

bool Conversion::writeStep(Sink& model, Sink& weights) {
  if (!state_->graphBytes.empty()) model.append(std::exchange(state_->graphBytes, {}));
  const bool hasMore = state_->writer->step(model, weights);
  if (!hasMore) state_->takeWriterRemarks();
  return hasMore;
}

Inspection inspect(FileSystem& files, const std::string& path, const Options& options) {
  try {
    return Conversion(files, path, options).report();
  } catch (const Failure& failure) {
    const Code code = failure.diagnostics.front().code;
    if (code != Code::UnsupportedModel && code != Code::UnsupportedTokenizer && code != Code::UnsupportedType &&
        code != Code::InvalidGraph && code != Code::MissingExternalData) {
      throw;
    }
    const std::shared_ptr<const File> file = files.list(path) ? nullptr : files.open(path);
    return {.format = file != nullptr && file->head(4) == "GGUF" ? "GGUF" : "HF", .diagnostics = failure.diagnostics};
  }
}

}  // namespace tomnn::llm
