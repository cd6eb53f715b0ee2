#include "api/view/view.hpp"

#include "api/stages.hpp"
#include "api/view/graph_json.hpp"
#include "reports.generated.hpp"

namespace tomnn {

std::string describeGraphs(FileSystem& files, const std::string& modelPath, const Options& options) {
  ImportedModel model = importChecked(files, modelPath, options, {});
  // The passes rewrite the graph in place, and may find blockers of their own.
  json::Object before = view::sourceGraph(model);
  Report report;
  optimizeOrBlock(model, files, options, report);
  json::Object graphs;
  graphs.add("before", before.add("blockers", toJson(model.blockers)).text());
  return graphs.add("after", model.blockers.empty() ? view::convertedGraph(model).add("blockers", "[]").text() : "null")
      .text();
}

}  // namespace tomnn
