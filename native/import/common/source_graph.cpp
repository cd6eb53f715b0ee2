#include "import/common/source_graph.hpp"

#include <unordered_map>

#include "ops/inference.hpp"

namespace tomnn {
namespace {

// Of a model.
struct Part {
  Names cuts;
  Names results;
  // All the model's inputs stay, and not only those that the results need.
  bool keepsUnread = false;
};

// Returns the nodes that were refused or that follow from one.
std::vector<uint32_t> buildPart(SourceGraph& source, const Part& part, const SourceGraph* upstream,
                                const ImportProgress& progress) {
  const std::vector<SourceGraph::Input> inputs = source.inputs();
  std::unordered_map<std::string_view, bool> isKept;
  for (const auto& [name, isOptional] : inputs) isKept[name] = part.keepsUnread && !isOptional;
  for (const std::string_view name : part.cuts) isKept[name] = true;
  const std::vector<uint32_t> order = source.schedule(part.results, [&](std::string_view name) {
    const auto input = isKept.find(name);
    if (input != isKept.end()) input->second = true;
    return input != isKept.end();
  });
  const auto addOnce = [&](std::string_view name, const SourceGraph* origin) {
    if (std::exchange(isKept[name], false)) source.addInput(name, origin);
  };
  for (const std::string_view name : part.cuts) addOnce(name, upstream);
  for (const SourceGraph::Input& input : inputs) addOnce(input.name, nullptr);

  std::vector<uint32_t> unsound;
  for (int64_t done = 0; done < std::ssize(order); ++done) {
    if (progress && done % kProgressStep == 0) progress(done, std::ssize(order));
    if (source.importNode(order[done]) != Driver::Outcome::Sound) unsound.push_back(order[done]);
  }
  if (progress) progress(std::ssize(order), std::ssize(order));
  source.driver().build.origins.clear();
  source.addOutputs(part.results);
  return unsound;
}

}  // namespace

ImportedModel importSourceGraph(const Boundary& boundary, const ImportProgress& progress,
                                const std::function<std::unique_ptr<SourceGraph>(Graph&)>& open) {
  ImportedModel imported{.graph = std::make_unique<Graph>()};
  const std::unique_ptr<SourceGraph> source = open(*imported.graph);
  std::vector<std::string> inputs;
  for (const SourceGraph::Input& input : source->inputs()) inputs.emplace_back(input.name);
  boundary.checkNames(std::move(inputs), [&] { return source->tensors(); });
  const Part part{boundary.cutInputs(), boundary.cutOutputs().empty() ? source->outputs() : boundary.cutOutputs(),
                  !boundary.cuts()};
  require(!part.results.empty(), "the model has no output");

  Graph scratch;
  std::unique_ptr<SourceGraph> upstream = part.cuts.empty() || source->declaresAllTypes() ? nullptr : open(scratch);
  try {
    if (upstream) buildPart(*upstream, {.results = part.cuts}, nullptr, {});
  } catch (const Failure& failure) {
    if (failure.diagnostics.front().code == Code::InvalidOption) throw;
    upstream = nullptr;
  }

  const std::vector<uint32_t> unsound = buildPart(*source, part, upstream.get(), progress);
  imported.blockers = std::move(source->driver().blockers());
  NamedValues frontier;
  const auto offer = [&](const Names& names) {
    for (const std::string_view name : names) frontier.emplace_back(name, source->soundValue(name));
  };
  offer(part.results);
  for (const uint32_t node : unsound) offer(source->readsOf(node));
  suggestCut(imported.blockers, frontier);
  return imported;
}

}  // namespace tomnn
