#include <algorithm>
#include <exception>

#include "api/pass_table.hpp"
#include "api/view/view.hpp"
#include "ir/text_form.hpp"
#include "ir/verifier.hpp"
#include "mnn/ops/catalog.hpp"
#include "mnn/ops/ops.hpp"
#include "reports.generated.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

// So that a diagnostic names a node as the text does.
void makeNodesTheirOwnSources(Graph& graph) {
  for (Node* node : allNodes(graph.main())) {
    if (node->is(op::Constant) || node->is(op::Return)) continue;
    const bool isNamed = !node->results().empty() && !node->result()->name.empty();
    node->origins = {static_cast<uint32_t>(graph.sources.size())};
    graph.sources.push_back({isNamed ? cat("%", node->result()->name) : "", std::string(node->op->name)});
  }
}

// The runtime's ops have no shape rule to check them, and passes index by this one's axes.
void checkPermutations(const Graph& graph) {
  for (const Node* node : allNodes(graph.main())) {
    if (!node->is(mnn_op::Permute)) continue;
    const Ints& axes = node->attributes.ints("dims");
    bool fits = true;
    for (int64_t axis = 0; axis < std::ssize(axes); ++axis) fits &= std::ranges::find(axes, axis) != axes.end();
    for (const Value* end : {node->operand(0), node->result()})
      fits &= !end->type.hasRank() || end->type.rank() == std::ssize(axes);
    if (fits) continue;
    std::vector<Diagnostic> faults{{Code::InvalidGraph, cat(axes, " is no order of the operand's axes")}};
    graph.locate(faults, node->origins);
    throw Failure(std::move(faults));
  }
}

// A pass takes for granted what the importers and the passes before it ensure. Typed text has no such history, so
// what would otherwise be a bug of ours is here a fault of the text.
int64_t runOnTypedGraph(const Pass& pass, Rewriter& rewriter) {
  std::vector<Diagnostic> faults;
  try {
    checkPermutations(rewriter.graph());
    const int64_t rewrites = runPass(pass, rewriter);
    verify(rewriter.graph(), pass.name);
    return rewrites;
  } catch (Failure& failure) {
    if (failure.diagnostics.front().code != Code::Internal) throw;
    faults = std::move(failure.diagnostics);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception&) {
    faults = {{.message = "a node lacks an operand, a result or a body"}};
    rewriter.graph().locate(faults, rewriter.origins);
  }
  for (Diagnostic& fault : faults) {
    fault.code = Code::InvalidGraph;
    const std::string prefix = cat("in ", pass.name, ": ");
    if (fault.message.starts_with(prefix)) fault.message.erase(0, prefix.size());
    fault.message = cat(pass.name, " cannot take this graph: ", fault.message);
    fault.hint = "Check the node, and that the passes which prepare for this one run before it.";
  }
  throw Failure(std::move(faults));
}

}  // namespace

std::string rewriteGraphText(std::string_view text, const Options& options) {
  for (const std::string& name : options.passes) {
    const Pass& pass = passNamed(name);
    if (!pass.doneBy.empty())
      fail(Code::InvalidOption, cat(name, " is not a pass of its own: it is done by ", pass.doneBy));
  }
  const std::unique_ptr<Graph> graph = parseGraph(text, findOp);
  makeNodesTheirOwnSources(*graph);
  Rewriter rewriter(*graph, options, Builder::Folding::All);
  std::string current = print(*graph);
  std::vector<std::string> passes;
  for (const std::string& name : options.passes) {
    const int64_t rewrites = runOnTypedGraph(passNamed(name), rewriter);
    json::Object object;
    passes.push_back(object.addText("name", name).add("rewrites", cat(rewrites)).addText("before", current).text());
    current = print(*graph);
  }
  json::Object object;
  object.addText("text", current).add("passes", json::array(passes));
  return object.add("diagnostics", toJson(graph->remarks)).text();
}

}  // namespace tomnn
