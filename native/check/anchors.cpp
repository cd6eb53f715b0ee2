#include "check/anchors.hpp"

#include <algorithm>
#include <string_view>
#include <unordered_map>

namespace tomnn::check {
namespace {

// More values of one name tell nothing, and would all be held at once.
constexpr size_t kMostCandidates = 16;

// What is left without the "_12" that the writer adds to tell tensors apart; empty when there is no such ending.
std::string_view stemOf(std::string_view name) {
  const size_t mark = name.find_last_not_of("0123456789");
  return mark != std::string_view::npos && mark + 1 < name.size() && name[mark] == '_' ? name.substr(0, mark) : "";
}

}  // namespace

std::vector<Anchor> findAnchors(const Program& source, const NetProgram& file) {
  std::unordered_map<std::string_view, std::vector<const Value*>> named;
  for (const Program::Step& step : source.steps()) {
    for (const Value* result : step.node->results()) {
      if (!result->name.empty() && !step.reads.empty()) named[result->name].push_back(result);
    }
  }
  std::vector<Anchor> anchors(file.graph().valueIdLimit());
  for (const Program::Step& step : file.steps()) {
    for (const Value* tensor : step.reads.empty() ? Values() : step.node->results()) {
      Anchor& anchor = anchors[tensor->id()];
      const std::string_view stem = stemOf(tensor->name);
      auto found = named.find(tensor->name);
      anchor.isTentative = stem == file.recordOf(*step.node).member("type");
      if (found == named.end()) {
        found = named.find(stem);
        // The codes of a tensor may be there beside its floats.
        if (found == named.end() || (found->second.size() == 1 && !file.grids().describes(*tensor))) continue;
      }
      if (found->second.size() <= kMostCandidates) anchor.candidates = found->second;
    }
  }
  const Values& outputs = file.graph().main().results();
  for (size_t i = 0; i < outputs.size(); ++i)
    anchors[outputs[i]->id()] = {.candidates = {source.graph().main().results()[i]}, .isOutput = true};
  return anchors;
}

const Value* sourceValueAfter(const Node& fileNode, const std::vector<Anchor>& anchors) {
  std::vector<bool> isSeen(anchors.size());
  Values pending = fileNode.results();
  for (size_t i = 0; i < pending.size(); ++i) {
    const Anchor& anchor = anchors[pending[i]->id()];
    if (!anchor.candidates.empty() && !anchor.isTentative) return anchor.candidates.back();
    for (const Use& use : pending[i]->uses()) {
      for (Value* result : use.node->results()) {
        if (!isSeen[result->id()]) pending.push_back(result);
        isSeen[result->id()] = true;
      }
    }
  }
  return nullptr;
}

}  // namespace tomnn::check
