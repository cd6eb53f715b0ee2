#include "import/common/stand_in.hpp"

namespace tomnn {
namespace {

const OpDef kStandIn{.name = "StandIn", .maxOperands = OpDef::kMany};

}  // namespace

Value* standIn(Builder& build, Values reads, Type type, std::string_view name) {
  std::erase_if(reads, [&](const Value* read) {
    if (read == nullptr || (read->producer() != nullptr && read->producer()->parent() == nullptr)) return true;
    return !read->region().contains(*build.anchor().parent());
  });
  Value* result = build.createTyped(kStandIn, reads, {}, {std::move(type)}).result();
  result->name = name;
  return result;
}

void eraseStandIns(Graph& graph) {
  const std::vector<Node*> nodes = allNodes(graph.main());
  for (Node* node : nodes) {
    if (node->is(kStandIn)) node->setOperands({});
  }
  for (Node* node : nodes) {
    if (node->is(kStandIn)) node->erase();
  }
}

}  // namespace tomnn
