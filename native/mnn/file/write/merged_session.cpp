#include "mnn/file/write/merged_session.hpp"

#include <unordered_map>

#include "ops/custom.hpp"

namespace tomnn {
namespace {

// The numbers of MNN's BackendConfig.
int64_t modeNumbered(std::string_view mode) { return mode == "high" ? 1 : mode == "low" ? 2 : 0; }

std::string_view forwardTypeOf(std::string_view backend) {
  if (backend == "metal") return "METAL";
  if (backend == "cuda") return "CUDA";
  if (backend == "opencl") return "OPENCL";
  if (backend == "auto") return "AUTO";
  if (backend == "nn") return "NNAPI";
  return backend == "vulkan" ? "VULKAN" : "CPU";
}

// Each once, and without those that are inputs.
Ints computedOutputsOf(const Record& net, const Graph& graph) {
  std::unordered_map<std::string_view, int64_t> indexes;
  for (int64_t index = 0; const std::string& name : net.texts("tensorName")) indexes.emplace(name, index++);
  for (const Port& input : graph.inputs) indexes.erase(input.name);
  Ints outputs;
  for (const Port& output : graph.outputs) {
    if (const auto found = indexes.extract(output.name)) outputs.push_back(found.mapped());
  }
  if (outputs.empty()) fail(Code::InvalidOption, "mergeSession has nothing to merge: the outputs are the inputs");
  return outputs;
}

}  // namespace

void mergeIntoSession(Record& net, const Graph& graph, const Options& options) {
  Record merged(net_schema::tableNamed("Optimizer.Merge"));
  merged.set("tensorNumber", std::ssize(net.texts("tensorName")));
  Record& backend = merged.nested("backend");
  backend.setMember("type", forwardTypeOf(options.backend));
  backend.set("memroy", modeNumbered(options.memory));
  backend.set("precision", modeNumbered(options.precision));
  backend.set("power", modeNumbered(options.power));
  backend.set("numberThread", int64_t{options.threads});

  Records outerOps;
  Ints inputs;
  for (Record& op : net.records("oplists")) {
    const bool isInput = op.member("type") == "Input";
    if (isInput) inputs.push_back(op.ints("outputIndexes").front());
    (isInput ? outerOps : merged.list<Records>("oplists")).push_back(std::move(op));
  }
  Record& session = outerOps.emplace_back(newOp(mnn_op::Extra));
  session.set("name", "Session");
  for (Record* table : {&session, &merged}) {
    table->setInts("inputIndexes", inputs);
    table->setInts("outputIndexes", computedOutputsOf(net, graph));
  }
  session.setMember("defaultDimentionFormat", "NCHW");
  Record& extra = *session.child("main");
  extra.set("type", "Session");
  extra.set("engine", "MNN");
  extra.list<Records>("info").push_back(std::move(merged));
  net.set("oplists", std::move(outerOps));
}

Diagnostic mergedSessionWarning() {
  return {.code = Code::MergedSession,
          .message =
              "The graph is packed into one Extra op, which MNN 3.6.1 does not run. The report's ops and oldest "
              "runtime are those of the graph inside.",
          .hint = "Convert this file again, without --mergeSession, to unpack it.",
          .severity = Severity::Warning};
}

}  // namespace tomnn
