// All of a node that is being imported. Most ops need only what OnnxNode offers; this is for those with tensor
// attributes, bodies or sequences.
#pragma once

#include <string_view>
#include <vector>

#include "import/onnx/item.hpp"
#include "import/onnx/model.hpp"
#include "import/onnx/node.hpp"

namespace tomnn::onnx {

class GraphImporter;
struct Scope;

// An attribute, once a function's references to its caller's are resolved.
struct BoundAttribute {
  std::string_view name;
  const AttributeProto* value;
  Scope* scope;  // Where it was written, and so what a graph in it can see.
  bool isRead = false;
};

struct NodeState {
  GraphImporter& importer;
  const NodeProto& proto;
  int64_t opset = 0;
  std::vector<BoundAttribute> attributes = {};
  Items inputs = {};
  // An importer may fill these in itself and return no values.
  Items outputs = {};
  std::vector<bool> isWanted = {};

  // Fails with Code::InvalidGraph when it is absent.
  const Item& input(size_t index) const;
  // Marks the attribute as read. Fails with Code::InvalidGraph when it is absent or of another kind.
  const BoundAttribute& attribute(std::string_view name, AttributeProto::Kind kind);
  const GraphProto& graph(std::string_view name);
  // Builds the graph in that attribute, in place.
  Items inlineGraph(std::string_view name, const Items& arguments);
  // Sets the outputs, and gives what the importer then returns.
  Values give(Items results);
};

// NodeState::inlineGraph, for a graph of tensors.
Values inlineGraph(OnnxNode& node, Builder& build, std::string_view attribute, const Values& arguments);

}  // namespace tomnn::onnx
