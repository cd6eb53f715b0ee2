#include "ir/graph.hpp"

#include <algorithm>
#include <unordered_set>

#include "support/limits.hpp"
#include "support/text.hpp"

namespace tomnn {

Region& Value::region() const { return producer_ != nullptr ? *producer_->parent() : *argumentOf_; }

Node* Value::producedBy(const OpDef& op) const {
  return producer_ != nullptr && producer_->is(op) ? producer_ : nullptr;
}

ConstantPtr Value::constant() const {
  return producedBy(op::Constant) != nullptr ? producer_->get(attr::value) : nullptr;
}

void Value::replaceUsesWith(Value* other) {
  if (other == this) return;
  while (!uses_.empty()) uses_.back().node->setOperand(uses_.back().index, other);
}

void Node::link(size_t index) {
  if (operands_[index] == nullptr) fail(Code::Internal, cat(op->name, " was given a null operand"));
  std::vector<Use>& uses = operands_[index]->uses_;
  useSlots_[index] = static_cast<uint32_t>(uses.size());
  uses.push_back({this, static_cast<uint32_t>(index)});
}

void Node::unlink(size_t index) {
  std::vector<Use>& uses = operands_[index]->uses_;
  const Use last = uses.back();
  uses[useSlots_[index]] = last;
  last.node->useSlots_[last.index] = useSlots_[index];
  uses.pop_back();
}

void Node::setOperand(size_t index, Value* value) {
  unlink(index);
  operands_[index] = value;
  link(index);
}

void Node::addOperand(Value* value) {
  operands_.push_back(value);
  useSlots_.push_back(0);
  link(operands_.size() - 1);
}

void Node::setOperands(const Values& values) {
  for (size_t i = 0; i < operands_.size(); ++i) unlink(i);
  operands_ = values;
  useSlots_.assign(operands_.size(), 0);
  for (size_t i = 0; i < operands_.size(); ++i) link(i);
}

Value* Node::insertResult(size_t index, Type type) {
  Value* value = parent_->graph().newValue(std::move(type));
  value->producer_ = this;
  results_.insert(results_.begin() + static_cast<ptrdiff_t>(index), value);
  return value;
}

void Node::removeResult(size_t index) { results_.erase(results_.begin() + static_cast<ptrdiff_t>(index)); }

void Node::addRegion(Region& region) {
  region.owner_ = this;
  regions_.push_back(&region);
}

void Node::leaveRegion() {
  if (parent_ == nullptr) return;
  (previous_ != nullptr ? previous_->next_ : parent_->first_) = next_;
  next_->previous_ = previous_;
  parent_ = nullptr;
}

void Node::moveBefore(Node& anchor) {
  if (&anchor == this) return;
  leaveRegion();
  parent_ = anchor.parent_;
  previous_ = anchor.previous_;
  next_ = &anchor;
  (previous_ != nullptr ? previous_->next_ : parent_->first_) = this;
  anchor.previous_ = this;
}

bool Node::isUnused() const {
  return !is(op::Return) && !isPinned &&
         std::ranges::all_of(results_, [](const Value* value) { return value->uses().empty(); });
}

void Node::erase() {
  if (!isUnused()) fail(Code::Internal, cat("a ", op->name, " node was erased while it had a use"));
  for (Region* region : regions_) {
    clear(*region);
    region->terminator_->parent_ = nullptr;
  }
  regions_.clear();
  setOperands({});
  attributes = {};
  for (Value* result : results_) result->type = {};
  leaveRegion();
}

Value* Region::insertArgument(size_t index, Type type, std::string name) {
  Value* value = graph_->newValue(std::move(type));
  value->argumentOf_ = this;
  value->name = std::move(name);
  arguments_.insert(arguments_.begin() + static_cast<ptrdiff_t>(index), value);
  return value;
}

void Region::removeArgument(size_t index) { arguments_.erase(arguments_.begin() + static_cast<ptrdiff_t>(index)); }

bool Region::contains(const Region& inner) const {
  for (const Region* region = &inner; region != nullptr;) {
    if (region == this) return true;
    region = region->owner_ != nullptr ? region->owner_->parent() : nullptr;
  }
  return false;
}

Graph::Graph() : main_(&createRegion()) {}

Node& Graph::newNode(const OpDef& op) {
  if (std::ssize(nodes_) >= limits::kNodes) {
    fail(Code::LimitExceeded, cat("the model expands to more than ", limits::kNodes, " nodes"));
  }
  Node& node = nodes_.emplace_back();
  node.id_ = static_cast<uint32_t>(nodes_.size() - 1);
  node.op = &op;
  return node;
}

Value* Graph::newValue(Type type) {
  Value& value = values_.emplace_back();
  value.id_ = static_cast<uint32_t>(values_.size() - 1);
  value.type = std::move(type);
  return &value;
}

Node& Graph::createNode(const OpDef& op, const Values& operands, Attributes attributes, Node& anchor) {
  Node& node = newNode(op);
  node.attributes = std::move(attributes);
  node.setOperands(operands);
  node.moveBefore(anchor);
  return node;
}

Region& Graph::createRegion() {
  Region& region = regions_.emplace_back();
  region.graph_ = this;
  region.first_ = region.terminator_ = &newNode(op::Return);
  region.terminator_->parent_ = &region;
  return region;
}

void Graph::locate(std::vector<Diagnostic>& diagnostics, std::span<const uint32_t> origins) const {
  if (origins.empty()) return;
  for (Diagnostic& diagnostic : diagnostics) {
    if (!diagnostic.op.empty()) continue;
    diagnostic.node = sources[origins.front()].name;
    diagnostic.op = sources[origins.front()].op;
  }
}

void SourceNode::addAttribute(std::string_view key, AttributeValue value) {
  constexpr size_t kMostAttributes = 32;
  constexpr size_t kLongest = 64;
  if (attributes.size() == kMostAttributes || key.size() > kLongest) return;
  if (const auto* text = std::get_if<std::string>(&value); text != nullptr && text->size() > kLongest) value = "...";
  if (const auto* list = std::get_if<Ints>(&value); list != nullptr && list->size() > kLongest)
    value = Ints(list->begin(), list->begin() + kLongest);
  if (const auto* list = std::get_if<Floats>(&value); list != nullptr && list->size() > kLongest)
    value = Floats(list->begin(), list->begin() + kLongest);
  attributes.emplace_back(key, std::move(value));
}

void Graph::remark(Diagnostic diagnostic, std::span<const uint32_t> origins) {
  const auto repeats = [&](const Diagnostic& other) {
    return other.code == diagnostic.code && other.message == diagnostic.message;
  };
  // More would tell nothing, and would make this search slow.
  constexpr int64_t kMostOfACode = 256;
  if (std::ranges::count(remarks, diagnostic.code, &Diagnostic::code) >= kMostOfACode) return;
  if (std::ranges::any_of(remarks, repeats)) return;
  std::vector<Diagnostic> located{std::move(diagnostic)};
  locate(located, origins);
  remarks.push_back(std::move(located.front()));
}

std::vector<Node*> allNodes(const Region& region) {
  std::vector<Node*> nodes;
  std::vector<Node*> pending{&region.front()};
  while (!pending.empty()) {
    Node* node = pending.back();
    pending.pop_back();
    nodes.push_back(node);
    if (node->next() != nullptr) pending.push_back(node->next());
    for (size_t i = node->regions().size(); i-- > 0;) pending.push_back(&node->regions()[i]->front());
  }
  return nodes;
}

Values capturedValues(const Node& node) {
  Values captured;
  std::unordered_set<const Value*> seen;
  for (const Region* region : node.regions()) {
    for (const Node* inner : allNodes(*region)) {
      for (Value* operand : inner->operands()) {
        if (!region->contains(operand->region()) && seen.insert(operand).second) captured.push_back(operand);
      }
    }
  }
  return captured;
}

void clear(Region& region) {
  region.terminator().setOperands({});
  while (Node* last = region.terminator().previous()) last->erase();
}

}  // namespace tomnn
