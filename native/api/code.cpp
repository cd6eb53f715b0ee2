#include "api/code.hpp"

#include <algorithm>

#include "api/code_inputs.hpp"
#include "api/import_model.hpp"
#include "mnn/code/programs.hpp"
#include "mnn/llm/driver.hpp"
#include "mnn/llm/weight_plan.hpp"
#include "mnn/lower/analysis/module_api.hpp"

namespace tomnn {
namespace {

// A Module runs every model, so it also takes those that the analysis cannot judge.
bool suitsSession(const Graph& graph) {
  for (const Node& node : graph.main()) {
    if (node.op->name == "mnn.Opaque" && !node.operands().empty()) return false;
  }
  // A Session does not list an input that nothing reads, and Python cannot copy every type out of one.
  const auto isUnread = [](const Value* input) { return input->uses().empty(); };
  const auto isUnusual = [](const Port& port) { return port.sourceType != "float32" && port.sourceType != "int32"; };
  return firstNeedingModuleApi(graph) == nullptr && std::ranges::none_of(graph.main().arguments(), isUnread) &&
         std::ranges::none_of(graph.outputs, isUnusual);
}

// Empty unless the file is the graph of a language model's folder, which only the engine can run.
std::optional<GeneratedFile> engineDriver(const Graph& graph, const Options& options) {
  const bool hasTable = std::ranges::find(graph.sources, llm::kTableName, &SourceNode::name) != graph.sources.end();
  if (!hasTable || options.driver.empty() || !options.emit.empty()) return std::nullopt;
  const auto [name, text] = llm::driverFor(options.driver, graph.outputs.empty() || graph.outputs[0].name != "logits");
  return GeneratedFile{name, true, text.size(),
                       [bytes = text](Sink& sink) { sink.append(std::as_bytes(std::span(bytes))); }};
}

}  // namespace

std::vector<GeneratedFile> generateCode(FileSystem& files, const std::string& mnnPath, const std::string& fileName,
                                        const Options& options, const std::optional<CodeSource>& source) {
  if (options.emit.empty() && options.driver.empty()) return {};
  Options reading;
  reading.framework = "MNN";
  reading.allowCustomOp = true;
  ImportedModel imported = importModel(files, mnnPath, reading, {});
  if (!imported.blockers.empty()) throw Failure(std::move(imported.blockers));
  if (std::optional<GeneratedFile> driver = engineDriver(*imported.graph, options)) return {std::move(*driver)};

  code::Model model{*imported.net, fileName};
  for (const Port& output : imported.graph->outputs) model.outputs.push_back(output.name);
  learnOfInputs(model, source.value_or(CodeSource{files, mnnPath}), source ? options : reading);
  std::vector<GeneratedFile> generated;
  if (!options.emit.empty()) generated = code::graphProgram(model, options);
  if (!options.driver.empty()) generated.push_back(code::driverProgram(model, options, suitsSession(*imported.graph)));
  for (GeneratedFile& file : code::meanFiles(model)) generated.push_back(std::move(file));
  return generated;
}

}  // namespace tomnn
