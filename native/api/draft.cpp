#include "api/draft.hpp"

#include "api/stages.hpp"
#include "eval/source_program.hpp"
#include "mnn/file/write/tensor_names.hpp"
#include "mnn/file/write/writer.hpp"
#include "vfs/memory.hpp"

namespace tomnn {
namespace {

ImportedModel writtenAndRead(const Graph& graph, Options options, const LayerSettings& layers) {
  options.mergeSession = options.benchmarkModel = false;
  MnnWriter writer(graph, options, layers);
  MemorySink model(writer.modelBytes());
  MemorySink weights(writer.weightBytes());
  while (writer.step(model, weights)) {
  }
  MemoryFileSystem files;
  files.add("draft.mnn", model.take());
  files.add("draft.mnn.weight", weights.take());
  Options asMnn;
  asMnn.framework = "MNN";
  ImportedModel read = importChecked(files, "draft.mnn", asMnn, {});
  if (!read.blockers.empty()) throw Failure(read.blockers);
  return read;
}

}  // namespace

Draft::Draft(const Graph& graph, const Options& options, const LayerSettings& layers)
    : model_(writtenAndRead(graph, options, layers)),
      file_(std::make_unique<check::NetProgram>(*model_.net, check::outputNamesOf(graph))) {
  const std::vector<std::string> names = uniqueTensorNames(graph);
  std::unordered_map<std::string_view, Value*> named;
  for (Value* input : graph.main().arguments()) named[names[input->id()]] = input;
  for (const Node* node : allNodes(graph.main())) {
    for (Value* result : node->results()) named[names[result->id()]] = result;
  }
  const auto pair = [&](const Values& tensors) {
    for (const Value* tensor : tensors) {
      const auto value = named.find(tensor->name);
      if (value == named.end()) continue;
      inGraph_[tensor] = value->second;
      inFile_[value->second] = tensor;
    }
  };
  pair(file_->graph().main().arguments());
  for (const check::Program::Place& place : file_->places()) pair(place.node->results());
}

Value* Draft::inGraph(const Value* ofFile) const {
  const auto found = inGraph_.find(ofFile);
  return found != inGraph_.end() ? found->second : nullptr;
}

const Value* Draft::inFile(const Value* ofGraph) const {
  const auto found = inFile_.find(ofGraph);
  return found != inFile_.end() ? found->second : nullptr;
}

}  // namespace tomnn
