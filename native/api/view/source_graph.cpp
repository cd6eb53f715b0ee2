// An importer builds several ops for one source node, and notes that node as their origin. This draws each such group
// as one node again. Ops that belong to no source node, or to the one whose body they are in, are looked through.
#include <algorithm>
#include <set>
#include <unordered_map>

#include "api/view/graph_json.hpp"
#include "mnn/ops/ops.hpp"
#include "support/text.hpp"

namespace tomnn::view {
namespace {

constexpr uint32_t kNone = UINT32_MAX;
constexpr size_t kListedOps = 8;
// A smaller constant without a name is one that an expansion made.
constexpr int64_t kLeastUnnamedWeight = 9;

uint32_t originOf(const Node& node) { return node.origins.empty() ? kNone : node.origins.front(); }

// False for a loop that is only how an op such as a recurrent layer is computed.
bool hasSourceBodies(const Node& node) {
  for (const Region* region : node.regions()) {
    for (const Node& inner : *region) {
      if (!inner.is(op::Constant) && (originOf(inner) != originOf(node) || hasSourceBodies(inner))) return true;
    }
  }
  return false;
}

bool namesControlFlow(std::string_view op) {
  return std::ranges::any_of(std::initializer_list<std::string_view>{"If", "IF", "While", "WHILE", "Loop", "Scan",
                                                                     "Case", "CASE", "Map", "Merge", "Exit"},
                             [&](std::string_view word) { return op.find(word) != std::string_view::npos; });
}

Values readsOf(const Node& node) {
  Values reads = node.operands();
  for (Value* captured : capturedValues(node)) reads.push_back(captured);
  return reads;
}

class SourceGraph final : public GraphJson {
 public:
  explicit SourceGraph(const ImportedModel& model)
      : GraphJson(model),
        blockers_(model.blockers),
        groupOf_(graph_.nodeIdLimit(), kNone),
        lastReader_(graph_.valueIdLimit(), kNone),
        isRead_(graph_.valueIdLimit()),
        isIdle_(graph_.nodeIdLimit()) {
    // Past a refused node, readers may be missing.
    if (!blockers_.empty() || model.net) return;
    const std::vector<Node*> nodes = allNodes(graph_.main());
    const auto isIdleUse = [&](const Use& use) { return isIdle_[use.node->id()]; };
    for (size_t i = nodes.size(); i-- > 0;) {
      isIdle_[nodes[i]->id()] =
          !nodes[i]->is(op::Return) && std::ranges::all_of(nodes[i]->results(), [&](Value* result) {
            return std::ranges::all_of(result->uses(), isIdleUse);
          });
    }
  }

 private:
  struct Group {
    // kNone for control flow that is a statement in the source, and so no node of it.
    uint32_t origin;
    std::vector<const Node*> nodes = {};
    Values inputs = {};
    std::vector<std::string> weights = {};
  };

  std::vector<std::string> nodesOf(const Region& region) override {
    std::vector<Group> groups = groupsOf(region);
    for (Value* result : region.results()) {
      for (const Value* shown : shownFor(result)) isRead_[shown->id()] = true;
    }
    for (Group& group : groups) findInputs(group);
    std::vector<std::string> nodes;
    nodes.reserve(groups.size());
    for (const Group& group : groups) nodes.push_back(describeGroup(group));
    if (region.owner() == nullptr) addUnbuiltBlockers(nodes);
    return nodes;
  }

  Values shownFor(Value* value) override {
    const auto found = lookedThrough_.find(value->producer());
    return found != lookedThrough_.end() ? found->second : GraphJson::shownFor(value);
  }

  std::vector<Group> groupsOf(const Region& region) {
    const uint32_t outer = region.owner() != nullptr ? originOf(*region.owner()) : kNone;
    std::vector<Group> groups;
    std::unordered_map<uint32_t, size_t> places;
    for (const Node& node : region) {
      if (node.is(op::Constant) || node.is(mnn_op::Subgraph) || isIdle_[node.id()]) continue;
      uint32_t origin = originOf(node);
      const bool isGlue = origin == kNone || origin == outer;
      if (hasSourceBodies(node)) {
        if (isGlue || !namesControlFlow(graph_.sources[origin].op)) origin = kNone;
      } else if (isGlue) {
        lookThrough(node);
        continue;
      }
      const size_t place = origin == kNone ? groups.size() : places.try_emplace(origin, groups.size()).first->second;
      if (place == groups.size()) groups.push_back({origin});
      groups[place].nodes.push_back(&node);
      groupOf_[node.id()] = groups[place].nodes.front()->id();
    }
    return groups;
  }

  void lookThrough(const Node& node) {
    Values behind;
    for (Value* read : readsOf(node)) {
      for (Value* shown : shownFor(read)) {
        if (std::ranges::find(behind, shown) == behind.end()) behind.push_back(shown);
      }
    }
    lookedThrough_[&node] = std::move(behind);
  }

  void findInputs(Group& group) {
    const uint32_t own = group.nodes.front()->id();
    const auto isNew = [&](const Value* value) { return std::exchange(lastReader_[value->id()], own) != own; };
    for (const Node* node : group.nodes) {
      for (Value* read : readsOf(*node)) {
        const ConstantPtr constant = read->constant();
        if (constant && (!read->name.empty() || constant->count() >= kLeastUnnamedWeight) && isNew(read))
          group.weights.push_back(weight(read->name, *constant));
        for (Value* shown : shownFor(read)) {
          if ((shown->producer() != nullptr && groupOf_[shown->producer()->id()] == own) || !isNew(shown)) continue;
          group.inputs.push_back(shown);
          isRead_[shown->id()] = true;
        }
      }
    }
  }

  std::string describeGroup(const Group& group) {
    Values outputs;
    std::vector<std::string> ops;
    std::vector<std::string> bodies;
    int64_t count = 0;
    for (const Node* node : group.nodes) {
      for (Value* result : node->results()) {
        if (isRead_[result->id()]) outputs.push_back(result);
      }
      if (hasSourceBodies(*node)) {
        for (const Region* region : node->regions()) bodies.push_back(body(*region));
      }
      // What stands in for a refused node is no op.
      if ((node->op->infer == nullptr && !node->op->isMnn()) || std::cmp_greater(++count, kListedOps)) continue;
      json::Object object;
      addAttributes(object.addText("op", node->op->name), node->attributes);
      ops.push_back(object.text());
    }
    if (outputs.empty()) outputs = group.nodes.back()->results();

    const SourceNode statement{{}, std::string(group.nodes.front()->op->name)};
    json::Object object =
        nodeObject(group.origin == kNone ? statement : graph_.sources[group.origin], group.inputs, outputs);
    addList(object, "weights", group.weights);
    if (count > 0)
      object.add("importedAs", json::Object().add("ops", json::array(ops)).add("count", cat(count)).text());
    addList(object, "bodies", bodies);
    return object.text();
  }

  json::Object nodeObject(const SourceNode& source, const Values& inputs, const Values& outputs) {
    if (!blockers_.empty()) drawn_.insert(cat(source.op, "\n", source.name));
    json::Object object;
    object.addText("op", source.op).addText("name", source.name).add("inputs", tensors(inputs));
    object.add("outputs", tensors(outputs));
    addAttributes(object, source.attributes);
    return object;
  }

  // Nothing is known of where these belong, so they stand alone.
  void addUnbuiltBlockers(std::vector<std::string>& nodes) {
    for (const Diagnostic& blocker : blockers_) {
      if (!blocker.op.empty() && !drawn_.contains(cat(blocker.op, "\n", blocker.node)))
        nodes.push_back(nodeObject({blocker.node, blocker.op}, {}, {}).text());
    }
  }

  const std::vector<Diagnostic>& blockers_;
  std::vector<uint32_t> groupOf_;     // By node id. A group goes by the id of its first node.
  std::vector<uint32_t> lastReader_;  // By value id: the last group that listed it.
  std::vector<bool> isRead_;          // By value id: whether it leaves its group.
  std::vector<bool> isIdle_;          // By node id: whether all that it led to was folded into constants.
  std::unordered_map<const Node*, Values> lookedThrough_;
  std::set<std::string> drawn_;
};

}  // namespace

json::Object sourceGraph(const ImportedModel& model) { return SourceGraph(model).object(); }

}  // namespace tomnn::view
