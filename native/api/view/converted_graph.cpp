#include "api/view/graph_json.hpp"
#include "mnn/ops/ops.hpp"

namespace tomnn::view {
namespace {

class ConvertedGraph final : public GraphJson {
 public:
  using GraphJson::GraphJson;

 private:
  std::vector<std::string> nodesOf(const Region& region) override {
    std::vector<std::string> nodes;
    for (const Node& node : region) {
      if (!node.is(op::Constant) && !node.is(mnn_op::Subgraph)) nodes.push_back(describeNode(node));
    }
    return nodes;
  }

  std::string describeNode(const Node& node) {
    Values inputs;
    std::vector<std::string> weights;
    for (Value* operand : node.operands()) {
      if (const ConstantPtr constant = operand->constant()) {
        weights.push_back(weight(operand->name, *constant));
      } else {
        inputs.push_back(operand);
      }
    }
    for (const Attribute& attribute : node.attributes) {
      const auto* constant = std::get_if<ConstantPtr>(&attribute.value);
      if (constant != nullptr && *constant != nullptr) weights.push_back(weight(attribute.name, **constant));
    }
    std::vector<std::string> sources;
    for (const uint32_t origin : node.origins) {
      const SourceNode& source = graph_.sources[origin];
      sources.push_back(json::Object().addText("name", source.name).addText("op", source.op).text());
    }
    std::vector<std::string> bodies;
    for (const Region* region : node.regions()) bodies.push_back(body(*region));

    json::Object object;
    object.addText("op", opOf(node)).addText("name", node.results().empty() ? "" : node.result()->name);
    object.add("inputs", tensors(inputs));
    object.add("outputs", tensors(node.results()));
    addList(object, "weights", weights);
    addAttributes(object, node.attributes);
    addList(object, "sources", sources);
    addList(object, "bodies", bodies);
    return object.text();
  }

  static std::string_view opOf(const Node& node) {
    return node.is(mnn_op::Opaque) ? node.attributes.text("type") : opTypeOf(*node.op);
  }
};

}  // namespace

json::Object convertedGraph(const ImportedModel& model) { return ConvertedGraph(model).object(); }

}  // namespace tomnn::view
