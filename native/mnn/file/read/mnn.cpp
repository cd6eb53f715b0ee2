#include "mnn/file/read/mnn.hpp"

#include <algorithm>

#include "mnn/file/read/checks.hpp"
#include "mnn/file/read/lifted_graph.hpp"
#include "mnn/file/read/merged_session.hpp"
#include "mnn/file/read/readers.hpp"
#include "support/text.hpp"

namespace tomnn::mnn_file {
namespace {

void refuseBoundary(const Options& options) {
  if (options.inputShape.empty() && options.inputs.empty() && options.outputs.empty()) return;
  fail(Code::InvalidOption, "inputShape, inputs and outputs do not apply to a model that is already in MNN's format",
       "Convert its source with them, or name the tensors and resize them when the app loads the model.");
}

// Of the main graph and of the subgraphs.
std::vector<const Record*> allOps(const Record& root) {
  std::vector<const Record*> ops;
  for (const Record& op : root.records("oplists")) ops.push_back(&op);
  for (const Record& subgraph : root.records("subgraphs")) {
    for (const Record& op : subgraph.records("nodes")) ops.push_back(&op);
  }
  return ops;
}

ImportedModel importRecord(Record root, const ImportProgress& progress) {
  ImportedModel model;
  model.net = std::make_shared<StoredNet>(StoredNet{std::move(root)});
  StoredNet& net = *model.net;
  const bool wasMerged = unpackSessions(net.root);
  model.blockers = findFaults(net.root);
  const std::vector<const Record*> ops = allOps(net.root);
  for (const Record* op : ops) ++model.sourceOps[std::string(op->member("type"))];
  net.refersToWeights = std::ranges::any_of(ops, [](const Record* op) { return externalParameterOf(*op) != nullptr; });
  model.graph = std::make_unique<Graph>();
  model.graph->stored = model.net;
  if (model.blockers.empty()) net.mayBeRewritten = lift(*model.graph);
  if (wasMerged) {
    model.graph->remark({.code = Code::MergedSession,
                         .message = "The source's merged op was unpacked, without its backend settings.",
                         .severity = Severity::Note});
  }
  if (progress) progress(std::ssize(ops), std::ssize(ops));
  return model;
}

}  // namespace

ImportedModel importModel(ModelFiles& files, const Options& options, const ImportProgress& progress) {
  refuseBoundary(options);
  ImportedModel model = importRecord(readBinary(files.model()), progress);
  StoredNet& net = *model.net;
  if (!net.refersToWeights) return model;
  try {
    const std::string& path = files.model()->path();
    net.weights = files.companion(path.substr(path.find_last_of('/') + 1) + ".weight");
    for (const Record* op : allOps(net.root)) requireDataInside(*op, *net.weights);
  } catch (const Failure& failure) {
    model.blockers.push_back(failure.diagnostics.front());
  }
  return model;
}

ImportedModel importJson(ModelFiles& files, const Options& options, const ImportProgress& progress) {
  refuseBoundary(options);
  ImportedModel model = importRecord(readJson(*files.model()), progress);
  // Whoever edited the text means it as it stands.
  model.net->mayBeRewritten = false;
  if (model.net->refersToWeights) {
    model.graph->remark({.code = Code::ExternalData,
                         .message = "The model refers to a .weight file, which was neither read nor written.",
                         .hint = "Keep it beside the model, under the model's name with .weight added.",
                         .severity = Severity::Warning});
  }
  return model;
}

}  // namespace tomnn::mnn_file
