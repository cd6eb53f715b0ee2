#include "import/tensorflow/body.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "import/tensorflow/table.hpp"
#include "ops/inference.hpp"

namespace tomnn::tensorflow {
namespace {

Role roleOf(std::string_view op) {
  constexpr std::array<std::string_view, 7> kOps{"Identity", "Switch",        "Merge",   "Enter",
                                                 "Exit",     "NextIteration", "LoopCond"};
  if (op == "_SwitchN") return Role::Switch;
  const auto found = std::ranges::find(kOps, op.starts_with("Ref") ? op.substr(3) : op);
  return found != kOps.end() ? static_cast<Role>(found - kOps.begin() + 1) : Role::Plain;
}

// Where an op's named output starts among all its outputs.
uint32_t offsetOf(std::string_view op, std::string_view output) {
  if (output == "output_true" || output == "value_index") return 1;  // Of a Switch, and of a Merge.
  const OpRow* row = opTable().find(op);
  const std::string names = cat(" ", row != nullptr ? row->traits.outputs : "", " ");
  const size_t place = names.find(cat(" ", output, " "));
  return place == std::string::npos ? 0 : static_cast<uint32_t>(std::ranges::count(names.substr(0, place), ' '));
}

}  // namespace

Body::Body(const FunctionDef& function) : argumentCount(function.arguments.size()) {
  for (const std::string& name : function.arguments) byName_[name] = addStandIn(name, kGivenOp);
  for (const NodeDef& def : function.nodes) {
    require(byName_.emplace(def.name, add(def)).second, "two nodes are named '", def.name, "'");
  }
  const size_t defined = nodes.size();
  for (size_t node = argumentCount; node < defined; ++node) {
    for (const std::string_view name : nodes[node].def->inputs) {
      if (!name.starts_with('^')) {
        const Ref input = resolve(name);
        nodes[node].inputs.push_back(input);
      } else if (const auto control = byName_.find(name.substr(1)); control != byName_.end()) {
        nodes[node].controls.push_back(control->second);
      }
    }
    const Vertex& vertex = nodes[node];
    const size_t fewest = vertex.role == Role::Plain ? 0 : vertex.role == Role::Switch ? 2 : 1;
    require(vertex.inputs.size() >= fewest, "the ", vertex.def->op, " node '", vertex.def->name, "' lacks an input");
  }
  for (const std::string& name : function.results) results.push_back(resolve(name));
}

uint32_t Body::add(const NodeDef& def) {
  nodes.push_back({&def, roleOf(def.op)});
  return static_cast<uint32_t>(nodes.size() - 1);
}

uint32_t Body::addStandIn(std::string name, std::string_view op) {
  standIns_.push_back({std::move(name), std::string(op)});
  return add(standIns_.back());
}

Ref Body::resolve(std::string_view tensor) {
  const std::optional<Ref> found = find(tensor);
  return found ? *found : Ref{addStandIn(std::string(tensor), kMissingOp)};
}

std::optional<Ref> Body::find(std::string_view tensor) const {
  const size_t first = tensor.find(':');
  const auto node = byName_.find(tensor.substr(0, first));
  if (node == byName_.end()) return std::nullopt;
  Ref ref{node->second};
  if (first == std::string_view::npos) return ref;
  const size_t last = tensor.rfind(':');
  const char* end = tensor.data() + tensor.size();
  const auto [stop, error] = std::from_chars(tensor.data() + last + 1, end, ref.output);
  if (error != std::errc() || stop != end) return std::nullopt;
  if (last > first) ref.output += offsetOf(nodes[ref.node].def->op, tensor.substr(first + 1, last - first - 1));
  return ref;
}

std::string Body::nameOf(Ref tensor) const {
  const std::string& name = nodes[tensor.node].def->name;
  return tensor.output == 0 ? name : cat(name, ":", tensor.output);
}

Ref Body::behindIdentities(Ref tensor) const {
  for (size_t steps = 0; steps < nodes.size() && nodes[tensor.node].role == Role::Identity; ++steps) {
    tensor = nodes[tensor.node].inputs[0];
  }
  return tensor;
}

Ref Body::cut(Ref tensor) {
  const Ref given{addStandIn(nameOf(tensor), kGivenOp)};
  for (Vertex& vertex : nodes) std::ranges::replace(vertex.inputs, tensor, given);
  std::ranges::replace(results, tensor, given);
  return given;
}

}  // namespace tomnn::tensorflow
