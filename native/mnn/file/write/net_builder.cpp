#include "mnn/file/write/net_builder.hpp"

#include <utility>

#include "mnn/file/write/table_builder.hpp"
#include "mnn/file/write/tensor_names.hpp"
#include "mnn/ops/ops.hpp"
#include "mnn/target/target.hpp"
#include "mnn_generated.h"
#include "support/text.hpp"

namespace tomnn {
namespace {

namespace wire = ::mnn;
using flatbuffers::Offset;
using Text = Offset<flatbuffers::String>;

std::string_view dataTypeOf(Element element) {
  switch (element) {
    case Element::F32: return "DT_FLOAT";
    case Element::I8: return "DT_INT8";
    case Element::U8: return "DT_UINT8";
    default: return "DT_INT32";
  }
}

int64_t memberFor(const reflection::Object& table, const char* field, std::string_view member) {
  return net_schema::memberNamed(*net_schema::enumerationOf(net_schema::fieldNamed(table, field)), member);
}

Fields inputFieldsOf(const Value& argument) {
  Ints dims;
  for (const Dim& dim : argument.type.shape.value_or(Dims())) dims.push_back(dim.isStatic() ? dim.value() : -1);
  return {
      {"dims", std::move(dims)}, {"dtype", dataTypeOf(argument.type.element)}, {"dformat", nameOf(argument.layout)}};
}

// A FlatBuffer of its own, with an Extra as the root.
flatbuffers::DetachedBuffer packMetadata(const Graph& graph) {
  flatbuffers::FlatBufferBuilder builder;
  std::vector<Offset<wire::Attribute>> entries;
  for (const auto& [key, value] : graph.metadata) {
    const Text keyText = builder.CreateString(key);
    const Text valueText = builder.CreateString(value);
    wire::AttributeBuilder entry(builder);
    entry.add_key(keyText);
    entry.add_s(valueText);
    entries.push_back(entry.Finish());
  }
  const auto list = builder.CreateVector(entries);
  wire::ExtraBuilder extra(builder);
  extra.add_attr(list);
  builder.Finish(extra.Finish());
  return builder.Release();
}

// Offsets are made in statements of their own: the order in which a call's arguments are evaluated, and with it the
// file's bytes, would depend on the compiler.
class NetBuilder {
 public:
  NetBuilder(const Graph& graph, WeightStorage& storage, PayloadStream& tail, int64_t mostTables)
      : graph_(graph),
        storage_(storage),
        tables_(builder_, tail),
        names_(uniqueTensorNames(graph)),
        places_(graph.valueIdLimit()),
        mostTables_(mostTables) {}

  NetStructure build(NetLabels labels) {
    const Body main = buildBody(graph_.main());
    std::vector<Text> outputNames;
    for (const Value* result : graph_.main().results()) {
      // An output that has an input's name is that input.
      outputNames.push_back(result->name.empty() ? nameOf(*result, main) : builder_.CreateString(result->name));
    }
    const auto ops = builder_.CreateVector(main.ops);
    const auto tensors = builder_.CreateVector(main.tensors);
    const auto outputs = vectorOrNothing(outputNames);
    const auto subgraphs = vectorOrNothing(subgraphs_);
    const auto descriptions = vectorOrNothing(descriptions_);
    const auto extraInfo = buildExtraInfo(labels.authCode);
    const Text label = textOrNothing(labels.bizCode);
    const int64_t source = memberFor(net_schema::net(), "sourceType", graph_.sourceFormat);

    wire::NetBuilder net(builder_);
    net.add_bizCode(label);
    net.add_extraInfo(extraInfo);
    net.add_extraTensorDescribe(descriptions);
    net.add_oplists(ops);
    net.add_outputName(outputs);
    net.add_tensorName(tensors);
    net.add_subgraphs(subgraphs);
    net.add_sourceType(static_cast<wire::NetSource>(source));
    builder_.Finish(counted(net.Finish()));
    requireFewTables();
    return {builder_.Release(), std::move(opCounts_)};
  }

 private:
  // The ops of one region, which has tensor indexes of its own.
  struct Body {
    const Region& region;
    std::vector<Offset<wire::Op>> ops = {};
    std::vector<Text> tensors = {};
  };
  struct Place {
    const Region* region = nullptr;
    int32_t index = 0;
  };
  struct Parameter {
    std::string_view table = {};
    Offset<void> offset = {};
  };
  struct Subgraph {
    Text name;
    std::vector<Text> inputNames;
  };

  Body buildBody(const Region& region) {
    Body body{region};
    for (Value* argument : region.arguments()) {
      addOp("Input", parameterOf("Input", inputFieldsOf(*argument)), {}, {argument}, body);
    }
    for (const Node& node : region) {
      try {
        addNode(node, body);
      } catch (Failure& failure) {
        graph_.locate(failure.diagnostics, node.origins);
        throw;
      }
      requireFewTables();
    }
    return body;
  }

  void addNode(const Node& node, Body& body) {
    if (node.results().empty()) fail(Code::Internal, cat(node.op->name, " has no result"));
    const Layer layer{node, names_[node.result()->id()]};
    if (node.is(op::Constant)) {
      return addOp("Const", parameterOf("Blob", storage_.fieldsOfConstant(layer)), {}, node.results(), body);
    }
    if (!node.op->isMnn()) fail(Code::Internal, cat(node.op->name, " was not lowered"));
    Parameter parameter;
    if (node.is(mnn_op::If)) {
      parameter = buildIf(node);
    } else if (node.is(mnn_op::While)) {
      parameter = buildWhile(node);
    } else if (!node.op->table.empty()) {
      parameter = parameterOf(node.op->table, storage_.fieldsOfOp(layer));
    } else if (!node.attributes.empty()) {
      fail(Code::Internal, cat(node.op->name, " has attributes but no table for them"));
    }
    addOp(opTypeOf(*node.op), parameter, node.operands(), node.results(), body);
    if (const auto* info = std::get_if<Floats>(node.attributes.find("quantInfo"))) describeCodes(*node.result(), *info);
  }

  // The scale, the zero point, and the lowest and highest code. Only the main region has them.
  void describeCodes(const Value& value, const Floats& info) {
    if (&value.region() != &graph_.main()) fail(Code::Internal, "a body's tensor has a quantInfo");
    const auto codes = counted(
        wire::CreateTensorQuantInfo(builder_, info.at(0), info.at(1), info.at(2), info.at(3), wire::DataType_DT_INT8));
    descriptions_.push_back(
        counted(wire::CreateTensorDescribe(builder_, {}, places_[value.id()].index, {}, {}, codes)));
  }

  Parameter parameterOf(std::string_view table, const Fields& fields) { return {table, tables_.build(table, fields)}; }

  void addOp(std::string_view type, Parameter parameter, const Values& operands, const Values& results, Body& body) {
    const auto inputs = indexesOf(operands, body);
    for (const Value* result : results) {
      places_[result->id()] = {&body.region, static_cast<int32_t>(body.tensors.size())};
      body.tensors.push_back(builder_.CreateString(names_[result->id()]));
    }
    const auto outputs = indexesOf(results, body);
    const auto opType = static_cast<wire::OpType>(memberFor(opTable_, "type", type));
    const auto parameterType =
        static_cast<wire::OpParameter>(parameter.table.empty() ? 0 : memberFor(opTable_, "main_type", parameter.table));
    body.ops.push_back(
        counted(wire::CreateOp(builder_, inputs, parameterType, parameter.offset, nameOf(*results.front(), body),
                               outputs, opType, wire::MNN_DATA_FORMAT_NCHW)));
    ++opCounts_[std::string(type)];
  }

  Parameter buildIf(const Node& node) {
    const auto fits = [&](const Region* branch) {
      return branch->arguments().size() + 1 == node.operands().size() &&
             branch->results().size() == node.results().size();
    };
    if (node.regions().size() != 2 || !std::ranges::all_of(node.regions(), fits)) {
      fail(Code::Internal, "an If does not fit its branches");
    }
    const Subgraph thenBranch = buildSubgraph(*node.regions()[0], "then");
    const Subgraph elseBranch = buildSubgraph(*node.regions()[1], "else");
    // What each operand feeds: nothing, for the condition.
    std::vector<Offset<wire::StringVec>> aliases{counted(wire::CreateStringVec(builder_))};
    for (size_t index = 0; index < thenBranch.inputNames.size(); ++index) {
      const auto names = vectorOrNothing<Text>({thenBranch.inputNames[index], elseBranch.inputNames[index]});
      aliases.push_back(counted(wire::CreateStringVec(builder_, names)));
    }
    const auto list = builder_.CreateVector(aliases);
    return {"IfParam", counted(wire::CreateIfParam(builder_, thenBranch.name, elseBranch.name, list)).Union()};
  }

  Parameter buildWhile(const Node& node) {
    if (node.regions().size() != 1 || node.regions()[0]->arguments().size() != node.operands().size() ||
        node.regions()[0]->results().size() != node.results().size() + 1) {
      fail(Code::Internal, "a While does not fit its body");
    }
    const Subgraph body = buildSubgraph(*node.regions()[0], "body");
    return {"WhileParam", counted(wire::CreateWhileParam(builder_, Text(), body.name)).Union()};
  }

  // It joins the list after the subgraphs inside it, as the runtime wants.
  Subgraph buildSubgraph(const Region& region, std::string_view role) {
    const Body body = buildBody(region);
    const Text name = builder_.CreateString(cat(role, "_", subgraphs_.size()));
    const auto inputs = indexesOf(region.arguments(), body);
    const auto outputs = indexesOf(region.results(), body);
    const auto tensors = builder_.CreateVector(body.tensors);
    const auto ops = builder_.CreateVector(body.ops);
    subgraphs_.push_back(counted(wire::CreateSubGraphProto(builder_, name, inputs, outputs, tensors, ops)));
    return {name, {body.tensors.data(), body.tensors.data() + region.arguments().size()}};
  }

  Offset<wire::ExtraInfo> buildExtraInfo(std::string_view authCode) {
    Offset<flatbuffers::Vector<int8_t>> metadata;
    if (!graph_.metadata.empty()) {
      const flatbuffers::DetachedBuffer packed = packMetadata(graph_);
      metadata = builder_.CreateVector(reinterpret_cast<const int8_t*>(packed.data()), packed.size());
    }
    const Text version = builder_.CreateString(kStockRuntime.text());
    const Text name = textOrNothing(authCode);
    return counted(wire::CreateExtraInfo(builder_, metadata, name, version));
  }

  int32_t indexOf(const Value& value, const Body& body) const {
    const Place& place = places_[value.id()];
    if (place.region != &body.region) {
      fail(Code::Internal, cat("'", names_[value.id()], "' is used where the runtime cannot see it"));
    }
    return place.index;
  }

  Text nameOf(const Value& value, const Body& body) const { return body.tensors[indexOf(value, body)]; }

  Offset<flatbuffers::Vector<int32_t>> indexesOf(const Values& values, const Body& body) {
    std::vector<int32_t> indexes;
    indexes.reserve(values.size());
    for (const Value* value : values) indexes.push_back(indexOf(*value, body));
    return vectorOrNothing(indexes);
  }

  Text textOrNothing(std::string_view text) { return text.empty() ? Text() : builder_.CreateString(text); }

  template <class T>
  Offset<flatbuffers::Vector<T>> vectorOrNothing(const std::vector<T>& elements) {
    return elements.empty() ? Offset<flatbuffers::Vector<T>>() : builder_.CreateVector(elements);
  }

  template <class Table>
  Offset<Table> counted(Offset<Table> table) {
    ++ownTables_;
    return table;
  }

  void requireFewTables() const {
    if (ownTables_ + tables_.tablesBuilt() <= mostTables_) return;
    fail(Code::LimitExceeded, cat("the model has too many ops: the runtime loads at most ", mostTables_, " tables"),
         "Export loops as loops rather than unrolled, or split the model.");
  }

  const Graph& graph_;
  WeightStorage& storage_;
  flatbuffers::FlatBufferBuilder builder_;
  TableBuilder tables_;
  const reflection::Object& opTable_ = net_schema::tableNamed("Op");
  std::vector<std::string> names_;  // By Value::id, like `places_`.
  std::vector<Place> places_;
  std::vector<Offset<wire::SubGraphProto>> subgraphs_;
  std::vector<Offset<wire::TensorDescribe>> descriptions_;
  OpCounts opCounts_;
  int64_t mostTables_;
  int64_t ownTables_ = 0;
};

}  // namespace

NetStructure buildNet(const Graph& graph, NetLabels labels, WeightStorage& storage, PayloadStream& tail,
                      int64_t mostTables) {
  return NetBuilder(graph, storage, tail, mostTables).build(labels);
}

}  // namespace tomnn
