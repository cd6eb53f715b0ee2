#include "api/check/source_layer.hpp"

#include <algorithm>

#include "eval/tensors.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/match.hpp"
#include "ops/ops.hpp"

namespace tomnn::check {
namespace {

int weightOf(const Node* node) {
  if (node->origins.empty()) return -1;
  if (isOneOf(*node, {&op::Conv, &op::ConvTranspose, &op::MatMul, &op::Rnn, &op::Gru, &op::Lstm})) return 3;
  if (!node->regions().empty()) return 0;
  if (isOneOf(*node, {&op::Transpose, &op::Reshape, &op::Squeeze, &op::Unsqueeze, &op::Shape, &op::Identity, &op::Cast,
                      &op::Quantize, &op::Dequantize})) {
    return 0;
  }
  return node->op->has(kElementwise) || node->is(op::BatchNorm) ? 1 : 2;
}

bool jumpsItself(const Node* node) {
  if (node->operands().empty() || !isFloat(node->operand(0)->type.element)) return false;
  const auto isDiscrete = [](const Value* result) { return !isFloat(result->type.element); };
  return node->op->isMnn() || (std::ranges::any_of(node->results(), isDiscrete) && !node->is(op::Shape)) ||
         isOneOf(*node, {&op::Floor, &op::Ceil, &op::Round, &op::Sign, &op::Mod, &op::FloorMod, &op::Atan2,
                         &op::RoiMaxPool, &op::GridSample});
}

// A branch runs once, so its layers stand for themselves.
bool jumpsInBodies(const Node* node) {
  return node->is(op::Loop) && std::ranges::any_of(node->regions(), [](const Region* body) {
           return std::ranges::any_of(allNodes(*body), jumpsItself);
         });
}

}  // namespace

SourceLayer::SourceLayer(const Value& value, const ValueSet* shared) : value_(value) {
  if (value.producer() == nullptr) return;
  nodes_ = {value.producer()};
  std::unordered_set<const Node*> seen{value.producer()};
  for (size_t i = 0; shared != nullptr && i < nodes_.size(); ++i) {
    Values reads = nodes_[i]->operands();
    for (const Region* body : nodes_[i]->regions())
      reads.insert(reads.end(), body->results().begin(), body->results().end());
    for (const Value* read : reads) {
      const Node* producer = read->producer();
      if (shared->contains(read)) {
        inputs_.push_back(read);
      } else if (producer != nullptr && !producer->is(op::Constant) && seen.insert(producer).second) {
        nodes_.push_back(producer);
      }
    }
  }
}

Precision SourceLayer::precision(const Program& source) const {
  Precision all;
  for (const Node* node : nodes_) all.add(source.precisionOf(*node));
  return all;
}

SourceNode SourceLayer::principal() const {
  const auto best = std::ranges::max_element(nodes_, {}, weightOf);
  if (best == nodes_.end() || (*best)->origins.empty()) return {value_.name, ""};
  return value_.region().graph().sources[(*best)->origins[0]];
}

std::vector<std::string> SourceLayer::companions() const {
  constexpr size_t kMostNamed = 6;
  std::vector<std::string> names{principal().name};
  for (const Node* node : nodes_) {
    if (node->origins.empty() || names.size() > kMostNamed) continue;
    const std::string& name = value_.region().graph().sources[node->origins[0]].name;
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return {names.rbegin(), names.rend() - 1};
}

bool SourceLayer::hasAnyOf(const std::vector<uint32_t>& sources) const {
  return std::ranges::any_of(nodes_, [&](const Node* node) {
    return std::ranges::find_first_of(node->origins, sources) != node->origins.end();
  });
}

std::vector<double> SourceLayer::quantizationSteps() const {
  std::vector<double> steps;
  for (const Node* node : nodes_) {
    if (!node->is(op::Quantize)) continue;
    const ConstantPtr scales = node->operand(1)->constant();
    if (!isFloat(value_.type.element)) {
      steps.push_back(1);
    } else if (scales) {
      steps.push_back(largestOf(toFloats(*scales)));
    }
  }
  return steps;
}

bool SourceLayer::hasJumps() const { return std::ranges::any_of(nodes_, jumpsItself) || hasJumpsInBodies(); }

bool SourceLayer::hasJumpsInBodies() const {
  const auto decides = [](const Node* node) { return !node->regions().empty() || node->parent()->owner() != nullptr; };
  return std::ranges::any_of(nodes_, jumpsInBodies) ||
         (std::ranges::any_of(nodes_, decides) && std::ranges::any_of(nodes_, jumpsItself));
}

}  // namespace tomnn::check
