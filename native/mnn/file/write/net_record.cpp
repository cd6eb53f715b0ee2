#include "mnn/file/write/net_record.hpp"

#include <unordered_map>
#include <utility>

#include "mnn/file/op_record.hpp"
#include "mnn/file/write/serializer.hpp"
#include "mnn/file/write/tensor_names.hpp"
#include "mnn/file/write/unused_tensors.hpp"
#include "mnn/ops/ops.hpp"
#include "mnn/target/target.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

Record inputOpOf(const Value& argument) {
  Ints dims;
  for (const Dim& dim : argument.type.shape.value_or(Dims())) dims.push_back(dim.isStatic() ? dim.value() : -1);
  Record op = newOp(mnn_op::Input);
  op.setMember("defaultDimentionFormat", "NCHW");
  Record& input = *op.child("main");
  setField(input, "dims", dims);
  input.setMember("dtype", dataTypeFor(argument.type.element));
  input.setMember("dformat", nameOf(argument.layout));
  return op;
}

// A FlatBuffer of its own, with an Extra as the root.
ConstantPtr packedMetadata(const Graph& graph) {
  Record extra(net_schema::tableNamed("Extra"));
  for (const auto& [key, value] : graph.metadata) {
    Record& entry = extra.append("attr");
    entry.set("key", key);
    entry.set("s", value);
  }
  PayloadStream noTail;
  const flatbuffers::DetachedBuffer packed = serialize(extra, noTail);
  const auto bytes = std::make_shared<Tensor>(Element::I8, Ints{static_cast<int64_t>(packed.size())});
  std::copy_n(packed.data(), packed.size(), bytes->elements<uint8_t>().begin());
  return bytes;
}

Record newNet(const Graph& graph) {
  Record net(net_schema::net());
  // As in MNNConvert.
  net.set("bizCode", "MNNTest");
  net.setMember("sourceType", graph.sourceFormat);
  net.nested("extraInfo").set("version", kStockRuntime.text());
  if (!graph.metadata.empty()) net.nested("extraInfo").set("buffer", packedMetadata(graph));
  return net;
}

void label(Record& net, const Options& options) {
  // By this MNN's benchmark tool knows that it has to fill in the weights.
  if (options.benchmarkModel) net.set("bizCode", "benchmark");
  if (!options.bizCode.empty()) net.set("bizCode", options.bizCode);
  if (!options.authCode.empty()) net.nested("extraInfo").set("name", options.authCode);
}

class NetRecorder {
 public:
  NetRecorder(const Graph& graph, WeightStorage& storage)
      : graph_(graph), storage_(storage), names_(uniqueTensorNames(graph)), places_(graph.valueIdLimit()) {}

  Record run() {
    Record net = graph_.stored ? readBody(graph_.main(), graph_.stored->root) : newBody(graph_.main(), newNet(graph_));
    for (const Node& node : graph_.main()) {
      if (node.is(mnn_op::Subgraph)) subgraphs_.push_back(readBody(*node.regions().front(), *node.record));
    }
    if (!subgraphs_.empty()) net.set("subgraphs", std::move(subgraphs_));
    return net;
  }

 private:
  // The ops of one region, which has tensor indexes of its own.
  struct Body {
    const Region& region;
    Record table;  // A Net or a SubGraphProto.
    // Of the tensors that the file had.
    std::unordered_map<std::string, int64_t> indexByName = {};
    // Beside quantisation entries that the file had, compressed weights switch a convolution to int8.
    bool keepsWeights = false;
  };
  struct Place {
    const Region* region = nullptr;
    int64_t index = 0;
  };

  Record newBody(const Region& region, Record table) {
    Body body{region, std::move(table)};
    for (Value* argument : region.arguments()) addOp(inputOpOf(*argument), {}, {argument}, body);
    for (const Node& node : region) addNode(node, body);
    if (&region != &graph_.main()) {
      setField(body.table, "inputs", indexesOf(region.arguments(), body));
      setField(body.table, "outputs", indexesOf(region.results(), body));
      return std::move(body.table);
    }
    for (const Value* result : region.results()) {
      // An output that has an input's name is that input.
      body.table.list<Texts>("outputName").push_back(result->name.empty() ? names_[result->id()] : result->name);
    }
    return std::move(body.table);
  }

  Record readBody(const Region& region, const Record& source) {
    Body body{region, source};
    body.table.remove(opListOf(source));
    for (std::string& name : distinctTensorNames(source))
      body.indexByName.emplace(std::move(name), std::ssize(body.indexByName));
    body.keepsWeights = graph_.stored->root.member("usage") != "INFERENCE" ||
                        std::ranges::any_of(source.records("extraTensorDescribe"), describesCodes);
    for (const Value* argument : region.arguments()) define(*argument, body);

    // The Input ops are no nodes, and keep their places among the other ops.
    std::span<const Record> rest = source.records(opListOf(source));
    const auto addInputsBefore = [&](const Record* op) {
      for (; !rest.empty() && (op == nullptr || rest.data() < op); rest = rest.subspan(1)) {
        if (rest.front().member("type") == "Input") body.table.list<Records>(opListOf(source)).push_back(rest.front());
      }
    };
    for (const Node& node : region) {
      if (node.is(mnn_op::Unwritten)) {
        places_[node.result()->id()] = {&region, -1};
        if (!node.result()->name.empty()) define(*node.result(), body);
      } else if (!node.is(mnn_op::Subgraph)) {
        addInputsBefore(node.record);
        addNode(node, body);
      }
    }
    addInputsBefore(nullptr);
    if (&region != &graph_.main()) body.table.setInts("outputs", indexesOf(region.results(), body));
    if (graph_.stored->mayBeRewritten) dropUnusedTensors(body.table, source);
    if (&region == &graph_.main() && source.integer("tensorNumber") != 0 &&
        body.table.texts("tensorName").size() != source.texts("tensorName").size()) {
      body.table.set("tensorNumber", std::ssize(body.table.texts("tensorName")));
    }
    return std::move(body.table);
  }

  void addNode(const Node& node, Body& body) {
    try {
      if (node.results().empty()) fail(Code::Internal, cat(node.op->name, " has no result"));
      if (!node.op->isMnn() && !node.is(op::Constant)) fail(Code::Internal, cat(node.op->name, " was not lowered"));
      Record op = recordOf(node);
      if (node.is(mnn_op::While) && !graph_.stored) addLoopBody(node, *op.child("main"));
      if (node.is(mnn_op::MoE) && !graph_.stored) addExperts(node, *op.child("main"));
      storage_.store(op, layerOf(node, body), body.keepsWeights);
      addOp(std::move(op), node.operands(), node.results(), body, node.record != nullptr);
    } catch (Failure& failure) {
      graph_.locate(failure.diagnostics, node.origins);
      throw;
    }
  }

  Layer layerOf(const Node& node, const Body& body) const {
    if (!graph_.stored) return {node, names_[node.result()->id()]};
    return {node, graph_.sources[node.origins.front()].name,
            &body.region == &graph_.main() ? std::string() : std::string(body.table.text("name"))};
  }

  void describe(const Value& value, Body& body) {
    if (!value.codes && !value.staysFloat32) return;
    Record& description = body.table.append("extraTensorDescribe");
    description.set("index", places_[value.id()].index);
    Record& info = description.nested("quantInfo");
    info.setMember("type", value.codes ? "DT_INT8" : "DT_FLOAT");
    if (!value.codes) return;
    info.set("scale", value.codes->scale);
    info.set("zero", value.codes->zero);
    info.set("min", value.codes->low);
    info.set("max", value.codes->high);
  }

  void addOp(Record op, const Values& operands, const Values& results, Body& body, bool keepsName = false) {
    // The serialiser counts exactly; this stops a model that is far too large before its records fill the memory.
    requireFewTables(tables_ += op.has("main") ? 2 : 1);
    if (!operands.empty() || !op.ints("inputIndexes").empty()) op.setInts("inputIndexes", indexesOf(operands, body));
    for (const Value* result : results) {
      define(*result, body);
      describe(*result, body);
    }
    const Ints outputs = indexesOf(results, body);
    op.setInts("outputIndexes", outputs);
    if (!keepsName) op.set("name", body.table.texts(tensorListOf(body.table))[outputs.front()]);
    body.table.list<Records>(opListOf(body.table)).push_back(std::move(op));
  }

  // A value that has the name of a tensor of the file is that tensor.
  void define(const Value& value, Body& body) {
    Texts& tensors = body.table.list<Texts>(tensorListOf(body.table));
    const auto found = body.indexByName.find(value.name);
    places_[value.id()] = {&body.region, found != body.indexByName.end() ? found->second : std::ssize(tensors)};
    if (found != body.indexByName.end()) return;
    tensors.push_back(names_[value.id()]);
    while (body.indexByName.contains(tensors.back())) tensors.back() += '_';
  }

  void addLoopBody(const Node& node, Record& table) {
    if (node.regions().size() != 1 || node.regions()[0]->arguments().size() != node.operands().size() ||
        node.regions()[0]->results().size() != node.results().size() + 1) {
      fail(Code::Internal, "a While does not fit its body");
    }
    table.set("body_graph", addSubgraph(*node.regions()[0], "body"));
  }

  // The runtime finds an expert by its name.
  void addExperts(const Node& node, Record& table) {
    const auto layer = static_cast<int64_t>(node.id());
    const std::pair<const char*, int64_t> settings[] = {{"layer_id", layer},
                                                        {"num_experts", std::ssize(node.regions())},
                                                        {"top_k", node.operand(2)->type.dim(1).value()}};
    for (const auto& [key, number] : settings) {
      Record& entry = table.append("attr");
      entry.set("key", key);
      entry.set("i", number);
    }
    for (size_t index = 0; index < node.regions().size(); ++index) {
      addSubgraph(*node.regions()[index], "expert");
      subgraphs_.back().set("name", cat("/expert/", layer, "_", index));
    }
  }

  // Returns its name. It joins the list after the subgraphs inside it, as the runtime wants.
  std::string addSubgraph(const Region& region, std::string_view role) {
    Record subgraph = newBody(region, Record(net_schema::tableNamed("SubGraphProto")));
    std::string name = cat(role, "_", subgraphs_.size());
    subgraph.set("name", name);
    subgraphs_.push_back(std::move(subgraph));
    return name;
  }

  Ints indexesOf(const Values& values, const Body& body) const {
    Ints indexes;
    for (const Value* value : values) {
      const Place& place = places_[value->id()];
      if (place.region != &body.region)
        fail(Code::Internal, cat("'", names_[value->id()], "' is used where the runtime cannot see it"));
      indexes.push_back(place.index);
    }
    return indexes;
  }

  const Graph& graph_;
  WeightStorage& storage_;
  std::vector<std::string> names_;  // By Value::id, like `places_`.
  std::vector<Place> places_;
  Records subgraphs_;
  int64_t tables_ = 0;
};

}  // namespace

Record netOf(const Graph& graph, const Options& options, WeightStorage& storage) {
  Record net = NetRecorder(graph, storage).run();
  label(net, options);
  return net;
}

}  // namespace tomnn
