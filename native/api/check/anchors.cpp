#include "api/check/anchors.hpp"

#include <algorithm>
#include <string_view>
#include <unordered_set>

namespace tomnn::check {
namespace {

// More values of one name tell nothing, and would all be held at once.
constexpr size_t kMostCandidates = 16;

// What is left without the "_12" that the writer adds to tell tensors apart; empty when there is no such ending.
std::string_view stemOf(std::string_view name) {
  const size_t mark = name.find_last_not_of("0123456789");
  return mark != std::string_view::npos && mark + 1 < name.size() && name[mark] == '_' ? name.substr(0, mark) : "";
}

using Namesakes = std::vector<std::pair<const Value*, int>>;  // Each with the number of loops around it.

Anchor anchorAmong(const Namesakes& namesakes, int loops) {
  Anchor anchor;
  anchor.isTentative = std::ranges::count(namesakes, loops, &Namesakes::value_type::second) == 0;
  for (const auto& [value, itsLoops] : namesakes) {
    if (anchor.isTentative || itsLoops == loops) anchor.candidates.push_back(value);
  }
  return anchor;
}

}  // namespace

Anchors::Anchors(const Program& source, const NetProgram& file) {
  std::unordered_map<std::string_view, Namesakes> named;
  for (const Program::Place& place : source.places()) {
    if (place.node->operands().empty()) continue;
    for (const Value* result : place.node->results()) {
      if (!result->name.empty()) named[result->name].emplace_back(result, place.loops);
    }
  }
  for (const Program::Place& place : file.places()) {
    const Node& node = *place.node;
    if (place.owner != nullptr) owners_.emplace(node.parent(), place.owner);
    for (const Value* tensor : node.operands().empty() ? Values() : node.results()) {
      const std::string_view stem = stemOf(tensor->name);
      const auto exact = named.find(tensor->name);
      Namesakes namesakes = exact != named.end() ? exact->second : Namesakes();
      // A numbered name may happen to be another of the source's. The codes of a tensor may be there beside its floats.
      const auto numbered = named.find(stem);
      if (numbered != named.end() &&
          (numbered->second.size() > 1 || (namesakes.empty() && file.gridsOf(node).describes(*tensor)))) {
        if (namesakes.size() + numbered->second.size() > kMostCandidates) continue;
        namesakes.insert(namesakes.begin(), numbered->second.begin(), numbered->second.end());
      }
      if (namesakes.empty() || namesakes.size() > kMostCandidates) continue;
      Anchor& anchor = anchors_[tensor] = anchorAmong(namesakes, place.loops);
      anchor.isTentative |= stem == file.recordOf(node).member("type");
    }
  }
  const std::vector<Port>& ports = source.graph().outputs;
  const Values& outputs = file.graph().main().results();
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto port = std::ranges::find(ports, file.graph().outputs[i].name, &Port::name);
    if (port == ports.end()) continue;
    anchors_[outputs[i]] = {.candidates = {source.graph().main().results()[port - ports.begin()]}, .isOutput = true};
  }
}

const Value* Anchors::sourceValueAfter(const Node& fileNode) const {
  std::unordered_set<const Node*> seen;
  Values pending = fileNode.results();
  for (size_t i = 0; i < pending.size(); ++i) {
    const auto anchor = anchors_.find(pending[i]);
    if (anchor != anchors_.end() && !anchor->second.isTentative) return anchor->second.candidates.back();
    for (const Use& use : pending[i]->uses()) {
      const auto owner = use.node->is(op::Return) ? owners_.find(use.node->parent()) : owners_.end();
      const Node* reader = owner != owners_.end() ? owner->second : use.node;
      if (seen.insert(reader).second) pending.insert(pending.end(), reader->results().begin(), reader->results().end());
    }
  }
  return nullptr;
}

}  // namespace tomnn::check
