// The typed SSA graph that a model is from import to export. Nodes are in dependency order within their region, and a
// node may use any value that precedes it there or in an enclosing region.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "ir/attributes.hpp"
#include "ir/op.hpp"
#include "ir/types.hpp"
#include "support/diagnostic.hpp"

namespace tomnn {

class Graph;
class Node;
class Record;
class Region;
struct StoredNet;

struct Use {
  Node* node;
  uint32_t index;
};

class Value {
 public:
  Type type;
  Layout layout = Layout::NCHW;
  // Only the values around mnn.* ops have one of these two. The second keeps the producer out of fp16 on an ARM CPU.
  std::optional<CodeRange> codes;
  bool staysFloat32 = false;
  // The source tensor's name; empty for a value that the converter made.
  std::string name;

  // Null for a region's argument.
  Node* producer() const { return producer_; }
  Region& region() const;
  std::span<const Use> uses() const { return uses_; }
  // A region's result counts as a use.
  bool hasOneUse() const { return uses_.size() == 1; }
  // Dense and unique in the graph, to index side tables.
  uint32_t id() const { return id_; }

  // The producer if it is that op, else null.
  Node* producedBy(const OpDef& op) const;
  // Null unless a Constant node produces it.
  ConstantPtr constant() const;

  void replaceUsesWith(Value* other);

 private:
  friend Graph;
  friend Node;
  friend Region;
  Node* producer_ = nullptr;
  Region* argumentOf_ = nullptr;
  std::vector<Use> uses_;
  uint32_t id_ = 0;
};

using Values = std::vector<Value*>;

class Node {
 public:
  const OpDef* op = nullptr;
  Attributes attributes;
  // Indexes into Graph::sources.
  std::vector<uint32_t> origins;
  // What it was read from, in Graph::stored; else null.
  const Record* record = nullptr;
  // Passes neither erase it, even when nothing reads it, nor merge it with another.
  bool isPinned = false;

  bool is(const OpDef& other) const { return op == &other; }
  decltype(auto) get(const auto& key) const { return attributes.get(key); }

  const Values& operands() const { return operands_; }
  Value* operand(size_t index) const { return operands_.at(index); }
  void setOperand(size_t index, Value* value);
  void addOperand(Value* value);
  void setOperands(const Values& values);

  const Values& results() const { return results_; }
  Value* result(size_t index = 0) const { return results_.at(index); }
  Value* addResult(Type type) { return insertResult(results_.size(), std::move(type)); }
  Value* insertResult(size_t index, Type type);
  // The result must have no use.
  void removeResult(size_t index);

  const std::vector<Region*>& regions() const { return regions_; }
  void addRegion(Region& region);

  // Null once the node is erased. An erased node stays addressable as long as its graph.
  Region* parent() const { return parent_; }
  Node* next() const { return next_; }
  Node* previous() const { return previous_; }
  uint32_t id() const { return id_; }

  void moveBefore(Node& anchor);
  bool isUnused() const;
  // Removes the node and its regions. Its results must have no use.
  void erase();

 private:
  friend Graph;
  friend Region;
  void link(size_t index);
  void unlink(size_t index);
  void leaveRegion();

  Values operands_;
  std::vector<uint32_t> useSlots_;  // Where each operand lists this use, so that removing one takes constant time.
  Values results_;
  std::vector<Region*> regions_;
  Region* parent_ = nullptr;
  Node* previous_ = nullptr;
  Node* next_ = nullptr;
  uint32_t id_ = 0;
};

class Region {
 public:
  // Visits every node but the final Return. The node in hand may be moved or erased.
  class Iterator {
   public:
    explicit Iterator(Node* node) : node_(node), next_(node->next()) {}
    Node& operator*() const { return *node_; }
    Iterator& operator++() { return *this = Iterator(next_); }
    bool operator==(const Iterator& other) const { return node_ == other.node_; }

   private:
    Node* node_;
    Node* next_;
  };

  Iterator begin() const { return Iterator(first_); }
  Iterator end() const { return Iterator(terminator_); }
  Node& front() const { return *first_; }
  Node& terminator() const { return *terminator_; }

  const Values& arguments() const { return arguments_; }
  Value* addArgument(Type type, std::string name = {}) {
    return insertArgument(arguments_.size(), std::move(type), std::move(name));
  }
  Value* insertArgument(size_t index, Type type, std::string name = {});
  // The argument must have no use.
  void removeArgument(size_t index);
  const Values& results() const { return terminator_->operands(); }

  Graph& graph() const { return *graph_; }
  // Null for the main region.
  Node* owner() const { return owner_; }
  // True for the region itself too.
  bool contains(const Region& inner) const;

 private:
  friend Graph;
  friend Node;
  Graph* graph_ = nullptr;
  Node* owner_ = nullptr;
  Node* first_ = nullptr;
  Node* terminator_ = nullptr;
  Values arguments_;
};

struct SourceNode {
  std::string name;
  std::string op;  // With its version, such as "Conv (opset 13)".
  // As the source file has them. They are only shown.
  std::vector<Attribute> attributes = {};

  // Keeps no more than can be shown.
  void addAttribute(std::string_view key, AttributeValue value);
};

// An input or output, as the source model declares it.
struct Port {
  std::string name;
  std::string sourceType = {};             // Such as "int64".
  std::vector<std::string> dimNames = {};  // By axis; empty for a dimension without a name.
};

class Graph {
 public:
  Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  std::string sourceFormat;  // A NetSource name, such as "ONNX".
  std::vector<SourceNode> sources;
  std::vector<Port> inputs;   // One for each argument of the main region.
  std::vector<Port> outputs;  // One for each of its results.
  std::vector<std::pair<std::string, std::string>> metadata;
  // Warnings and notes for the report.
  std::vector<Diagnostic> remarks;
  // Set when the source is MNN's own format. The graph is then already lowered and laid out.
  std::shared_ptr<const StoredNet> stored;

  Region& main() const { return *main_; }

  // A node without results, placed before `anchor`.
  Node& createNode(const OpDef& op, const Values& operands, Attributes attributes, Node& anchor);
  // An empty region, for Node::addRegion.
  Region& createRegion();

  // Above every id given out so far.
  size_t nodeIdLimit() const { return nodes_.size(); }
  size_t valueIdLimit() const { return values_.size(); }

  // Fills in the source node of diagnostics that have none yet.
  void locate(std::vector<Diagnostic>& diagnostics, std::span<const uint32_t> origins) const;
  // Adds a remark, unless one with the same code and message is there.
  void remark(Diagnostic diagnostic, std::span<const uint32_t> origins = {});

 private:
  friend Node;
  friend Region;
  Node& newNode(const OpDef& op);
  Value* newValue(Type type);

  std::deque<Node> nodes_;
  std::deque<Value> values_;
  std::deque<Region> regions_;
  Region* main_;
};

// Every node of the region and of the regions inside it, Returns included; an owner comes before its bodies.
std::vector<Node*> allNodes(const Region& region);
// The values that the node's regions use from outside, in order of first use.
Values capturedValues(const Node& node);
// Erases the nodes of a region, and the uses of its Return.
void clear(Region& region);

}  // namespace tomnn
