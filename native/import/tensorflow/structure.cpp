#include "import/tensorflow/structure.hpp"

#include <algorithm>
#include <set>

#include "ops/inference.hpp"
#include "support/limits.hpp"

namespace tomnn::tensorflow {

Structure::Structure(const Body& body) : body_(body), isNeeded_(body.nodes.size()), guardOf_(body.nodes.size()) {
  intern({});
  sortNodes();
  markNeeded();
  for (const uint32_t node : reached_) guardOf_[node] = intern(findGuard(node));
  std::map<Ref, std::vector<uint32_t>> mergesByPredicate;
  for (const uint32_t node : reached_) {
    if (!isNeeded_[node]) continue;
    addToFrame(node);
    if (const std::optional<Ref> predicate = choiceOf(node)) mergesByPredicate[*predicate].push_back(node);
  }
  for (const auto& [predicate, merges] : mergesByPredicate) groupMerges(predicate, merges);
}

void Structure::sortNodes() {
  enum class Visit : uint8_t { New, Open, Done };
  std::vector<Visit> visits(body_.nodes.size());
  std::vector<uint32_t> roots;
  for (const Ref& result : body_.results) roots.push_back(result.node);
  for (size_t root = 0; root < roots.size(); ++root) {
    for (std::vector<uint32_t> stack{roots[root]}; !stack.empty();) {
      const uint32_t node = stack.back();
      if (visits[node] != Visit::New) {
        if (std::exchange(visits[node], Visit::Done) == Visit::Open) reached_.push_back(node);
        stack.pop_back();
        continue;
      }
      visits[node] = Visit::Open;
      const auto follow = [&](uint32_t input) {
        if (body_[input].role == Role::NextIteration && body_[node].role == Role::Merge) return roots.push_back(input);
        require(visits[input] != Visit::Open, "the graph has a cycle through the node '", body_[input].def->name, "'");
        if (visits[input] == Visit::New) stack.push_back(input);
      };
      for (const Ref& input : body_[node].inputs) follow(input.node);
      std::ranges::for_each(body_[node].controls, follow);
    }
  }
}

void Structure::markNeeded() {
  for (Refs pending = body_.results; !pending.empty();) {
    const uint32_t node = pending.back().node;
    pending.pop_back();
    if (isNeeded_[node]) continue;
    isNeeded_[node] = true;
    pending.insert(pending.end(), body_[node].inputs.begin(), body_[node].inputs.end());
  }
}

uint32_t Structure::intern(Guard guard) {
  if (guard.size() > limits::kNesting) {
    fail(Code::LimitExceeded, cat("loops and conditionals are nested more than ", limits::kNesting, " deep"));
  }
  const auto [entry, isNew] = guardNumbers_.emplace(guard, guards_.size());
  if (isNew) guards_.push_back(std::move(guard));
  return entry->second;
}

Structure::Guard Structure::guardOf(Ref tensor) const {
  Guard guard = guards_[guardOf_[tensor.node]];
  if (body_[tensor.node].role != Role::Switch) return guard;
  const Term term{predicateOf(tensor.node), tensor.output};
  if (body_[term.first.node].role != Role::LoopCond) guard.insert(std::ranges::lower_bound(guard, term), term);
  return guard;
}

// Frames are numbered in dependency order, so the innermost one is a guard's last term.
std::optional<uint32_t> Structure::frameNumberOf(uint32_t node) const {
  const Guard& guard = guards_[guardOf_[body_[node].role == Role::Exit ? body_[node].inputs[0].node : node]];
  return !guard.empty() && guard.back().first == kFrame ? std::optional(guard.back().second) : std::nullopt;
}

const Frame* Structure::frameOf(uint32_t node) const {
  const std::optional<uint32_t> number = frameNumberOf(node);
  return number ? &frames_[*number] : nullptr;
}

bool Structure::isLoopVariable(uint32_t merge) const {
  return std::ranges::any_of(body_[merge].inputs,
                             [&](Ref input) { return body_[input.node].role == Role::NextIteration; });
}

Structure::Guard Structure::findGuard(uint32_t node) {
  const Vertex& vertex = body_[node];
  Guard guard;
  const auto include = [&](const Guard& more) { guard.insert(guard.end(), more.begin(), more.end()); };
  if (vertex.role == Role::Merge && !isLoopVariable(node)) {
    guard = guardOf(vertex.inputs[0]);
    for (const Ref& input : vertex.inputs) {
      const Guard other = guardOf(input);
      std::erase_if(guard, [&](const Term& term) { return !std::ranges::binary_search(other, term); });
    }
  } else {
    for (const Ref& input : vertex.inputs) {
      if (body_[input.node].role != Role::NextIteration) include(guardOf(input));
    }
    for (const uint32_t control : vertex.controls) include(guards_[guardOf_[control]]);
  }
  if (vertex.role == Role::Enter) {
    const AttrValue* attribute = vertex.def->find("frame_name");
    const std::string name = attribute != nullptr ? join(attribute->texts, "") : "";
    const auto [entry, isNew] = frameNumbers_.emplace(name, frames_.size());
    if (isNew) frames_.push_back({name});
    guard.emplace_back(kFrame, entry->second);
  }
  if (const auto left = vertex.role == Role::Exit ? frameNumberOf(node) : std::nullopt)
    std::erase(guard, Term{kFrame, *left});
  std::ranges::sort(guard);
  guard.erase(std::unique(guard.begin(), guard.end()), guard.end());
  return guard;
}

void Structure::addToFrame(uint32_t node) {
  const std::optional<uint32_t> number = frameNumberOf(node);
  if (!number) return;
  Frame& frame = frames_[*number];
  const Vertex& vertex = body_[node];
  if (vertex.role == Role::Enter) frame.entries.push_back(vertex.inputs[0]);
  if (vertex.role == Role::Exit) frame.exits.push_back(node);
  if (vertex.role == Role::LoopCond) frame.conditions.push_back(node);
  if (vertex.role != Role::Merge || vertex.inputs.size() != 2) return;
  for (size_t first = 0; first < 2; ++first) {
    const Vertex& enter = body_[vertex.inputs[first].node];
    const Vertex& next = body_[vertex.inputs[1 - first].node];
    if (enter.role != Role::Enter || next.role != Role::NextIteration) continue;
    frame.merges.push_back(node);
    frame.initial.push_back(enter.inputs[0]);
    frame.next.push_back(next.inputs[0]);
  }
}

std::optional<uint32_t> Structure::wayOf(Ref tensor, Ref predicate) const {
  const Guard guard = guardOf(tensor);
  const auto term = std::ranges::find(guard, predicate, &Term::first);
  return term != guard.end() ? std::optional(term->second) : std::nullopt;
}

std::optional<Ref> Structure::choiceOf(uint32_t merge) const {
  const Refs& inputs = body_[merge].inputs;
  if (body_[merge].role != Role::Merge || inputs.size() < 2 || isLoopVariable(merge)) return std::nullopt;
  for (const auto& [predicate, firstWay] : guardOf(inputs[0])) {
    std::set<uint32_t> ways;
    for (const Ref& input : inputs) ways.insert(wayOf(input, predicate).value_or(UINT32_MAX));
    if (predicate != kFrame && ways.size() == inputs.size() && *ways.rbegin() == ways.size() - 1) return predicate;
  }
  return std::nullopt;
}

// One predicate may steer many conditionals in a row, as a training flag does, so its Merges cannot all be one.
void Structure::groupMerges(Ref predicate, const std::vector<uint32_t>& merges) {
  std::unordered_map<uint32_t, Conditional*> owners;
  const auto absorb = [&](Conditional& into, Conditional& other) {
    if (&into == &other) return;
    for (const uint32_t merge : other.merges) conditionalOf_[merge] = &into;
    into.merges.insert(into.merges.end(), other.merges.begin(), other.merges.end());
    into.entries.insert(into.entries.end(), other.entries.begin(), other.entries.end());
  };
  for (const uint32_t merge : merges) {
    conditionals_.push_back({predicate, {}, {merge}});
    Conditional* const own = conditionalOf_[merge] = &conditionals_.back();
    for (Refs pending = body_[merge].inputs; !pending.empty();) {
      const Ref tensor = pending.back();
      pending.pop_back();
      const Refs& inputs = body_[tensor.node].inputs;
      if (!wayOf(tensor, predicate)) {
        conditionalOf_[merge]->entries.push_back(tensor);
      } else if (body_[tensor.node].role == Role::Switch && predicateOf(tensor.node) == predicate) {
        conditionalOf_[merge]->entries.push_back(inputs[0]);
      } else if (const auto [owner, isNew] = owners.emplace(tensor.node, own); isNew) {
        pending.insert(pending.end(), inputs.begin(), inputs.end());
      } else if (!inputs.empty()) {
        absorb(*conditionalOf_[owner->second->merges[0]], *conditionalOf_[merge]);
      }
    }
  }
}

const Conditional* Structure::conditionalOf(uint32_t merge) const {
  const auto found = conditionalOf_.find(merge);
  return found != conditionalOf_.end() ? found->second : nullptr;
}

}  // namespace tomnn::tensorflow
