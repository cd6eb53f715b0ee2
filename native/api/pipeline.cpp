#include "api/pipeline.hpp"

#include <algorithm>
#include <string>

namespace tomnn {
namespace {

bool lists(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

bool isEnabled(const Pass& pass, const Options& options) {
  if (pass.level == 0) return true;
  if (lists(options.skipPasses, pass.name)) return false;
  return options.passes.empty() ? options.optimizeLevel >= pass.level : lists(options.passes, pass.name);
}

int64_t countNodes(Rewriter& rewriter) {
  return std::ranges::count_if(rewriter.nodes(),
                               [](const Node* node) { return !node->is(op::Constant) && !node->is(op::Return); });
}

}  // namespace

Pipeline::Pipeline(Graph& graph, const Options& options, std::function<void(std::string_view pass)> changed)
    : rewriter_(graph, options, Builder::Folding::All), changed_(std::move(changed)), nodes_(countNodes(rewriter_)) {}

void Pipeline::run(Phase phase) {
  for (const auto& [groupPhase, rounds, passes] : passGroups()) {
    if (groupPhase != phase) continue;
    // A pass that has seen the graph as it is has nothing left to do.
    size_t idle = 0;
    for (size_t turn = 0; turn < passes.size() * rounds && idle < passes.size(); ++turn)
      idle = runOne(passNamed(passes[turn % passes.size()].name)) ? 1 : idle + 1;
  }
}

bool Pipeline::runOne(const Pass& pass) {
  const int64_t rewrites = isEnabled(pass, rewriter_.options()) ? runPass(pass, rewriter_) : 0;
  if (rewrites == 0) return false;
  const int64_t before = std::exchange(nodes_, countNodes(rewriter_));
  const auto earlier = std::ranges::find(reports_, pass.name, &PassReport::name);
  PassReport& report = earlier != reports_.end()
                           ? *earlier
                           : reports_.emplace_back(PassReport{std::string(pass.name), 0, before, before});
  report.rewrites += rewrites;
  report.nodesAfter += nodes_ - before;
  if (changed_) changed_(pass.name);
  return true;
}

}  // namespace tomnn
