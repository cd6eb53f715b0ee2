// The field numbers are those of onnx.proto.
#include "import/onnx/model.hpp"

#include <algorithm>
#include <unordered_set>

#include "support/diagnostic.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace tomnn::onnx {
namespace {

using protobuf::Range;
using protobuf::Reader;
using Kind = AttributeProto::Kind;

constexpr uint64_t kBlockBytes = 64 << 10;
// A tensor is copied while it is in the window if it is tiny, or if it is small and the budget lasts.
constexpr uint64_t kTinyTensorBytes = 256;
constexpr uint64_t kSmallTensorBytes = 16 << 10;
constexpr uint64_t kCopyBudget = 64 << 20;
// An empty message takes two bytes in the file and a hundred in memory.
constexpr int64_t kMostMessages = 8'000'000;

std::string_view canonicalDomain(std::string_view domain) { return domain == "ai.onnx" ? std::string_view() : domain; }

// Adds the tensors that a body reads but does not define.
void addCaptures(const GraphProto& body, Names& reads) {
  std::unordered_set<std::string_view> known{""};
  for (const ValueInfo& input : body.inputs) known.insert(input.name);
  for (const TensorProto* tensor : body.initializers) known.insert(tensor->name);
  for (const NodeProto& node : body.nodes) known.insert(node.outputs.begin(), node.outputs.end());
  const auto read = [&](std::string_view name) {
    if (known.insert(name).second) reads.push_back(name);
  };
  for (const NodeProto& node : body.nodes) std::ranges::for_each(node.reads, read);
  for (const ValueInfo& output : body.outputs) read(output.name);
}

class Parser {
 public:
  Parser(const File& file, ModelProto& model) : window_(file.window()), model_(model) {}

  void parse() {
    for (Reader in(window_); in.next();) {
      switch (in.field()) {
        case 7: model_.graph = graph(enter(in)); break;
        case 8: opset(enter(in), model_.opsets); break;
        case 14: model_.metadata.push_back(property(enter(in))); break;
        case 25: function(enter(in)); break;
        default: break;
      }
    }
  }

 private:
  Reader enter(const Reader& in) {
    if (++messages_ > kMostMessages) {
      fail(Code::LimitExceeded, cat("the model has more than ", kMostMessages, " nodes, attributes and tensors"));
    }
    return in.message();
  }

  std::string_view keep(Range range) {
    if (range.size > limits::kTensorBytes) fail(Code::LimitExceeded, cat("a text has ", range.size, " bytes"));
    if (model_.blocks.empty() || range.size > model_.blocks.back().capacity() - model_.blocks.back().size()) {
      model_.blocks.emplace_back().reserve(static_cast<size_t>(std::max(range.size, kBlockBytes)));
    }
    std::string& block = model_.blocks.back();
    const size_t start = block.size();
    block.resize(start + static_cast<size_t>(range.size));
    window_.copy(range, block.data() + start);
    return std::string_view(block).substr(start);
  }
  std::string_view text(const Reader& in) { return keep(in.bytes()); }

  std::pair<std::string_view, std::string_view> property(Reader in) {
    std::pair<std::string_view, std::string_view> entry;
    while (in.next()) {
      if (in.field() == 1) entry.first = text(in);
      if (in.field() == 2) entry.second = text(in);
    }
    return entry;
  }

  void opset(Reader in, Opsets& opsets) {
    std::string_view domain;
    int64_t version = 0;
    while (in.next()) {
      if (in.field() == 1) domain = canonicalDomain(text(in));
      if (in.field() == 2) version = in.integer();
    }
    opsets[domain] = std::max(opsets[domain], version);
  }

  // Packed or not, the values of a repeated field can be joined as they are stored.
  void addData(const Reader& in, TensorProto& tensor, bool areVarints) {
    const Range piece = in.payload();
    if (piece.size == 0) return;
    tensor.areVarints = areVarints;
    tensor.pieces.push_back(piece);
  }

  void copyIfSmall(TensorProto& tensor) {
    if (tensor.pieces.size() != 1) return;
    const Range piece = tensor.pieces.front();
    if (piece.size > (copied_ < kCopyBudget ? kSmallTensorBytes : kTinyTensorBytes)) return;
    tensor.bytes = keep(piece);
    tensor.pieces = {};
    copied_ += piece.size;
  }

  const TensorProto* tensor(Reader in) {
    TensorProto& tensor = model_.tensors.emplace_back();
    while (in.next()) {
      switch (in.field()) {
        case 1: in.appendTo(tensor.dims); break;
        case 2: tensor.dataType = in.integer(); break;
        case 4:
        case 9:
        case 10: addData(in, tensor, false); break;
        case 5:
        case 7:
        case 11: addData(in, tensor, true); break;
        case 8: tensor.name = text(in); break;
        case 13: tensor.externalData.push_back(property(enter(in))); break;
        case 14: tensor.isExternal = in.integer() == 1; break;
        default: break;
      }
    }
    copyIfSmall(tensor);
    return &tensor;
  }

  const TensorProto* sparseTensor(Reader in) {
    TensorProto& sparse = model_.tensors.emplace_back();
    while (in.next()) {
      if (in.field() == 1) sparse.sparseValues = tensor(enter(in));
      if (in.field() == 2) sparse.sparseIndexes = tensor(enter(in));
      if (in.field() == 3) in.appendTo(sparse.dims);
    }
    if (sparse.sparseValues == nullptr) fail(Code::DamagedFile, "a sparse tensor has no values");
    sparse.name = sparse.sparseValues->name;
    sparse.dataType = sparse.sparseValues->dataType;
    return &sparse;
  }

  void shape(Reader in, TypeProto& type) {
    type.sizes.emplace();
    type.dimNames.clear();
    while (in.next()) {
      if (in.field() != 1) continue;
      type.sizes->push_back(-1);
      type.dimNames.emplace_back();
      for (Reader dim = enter(in); dim.next();) {
        if (dim.field() == 1) type.sizes->back() = std::max<int64_t>(dim.integer(), -1);
        if (dim.field() == 2) type.dimNames.back() = text(dim);
      }
    }
  }

  void type(Reader in, TypeProto& result) {
    while (in.next()) {
      const bool wraps = in.field() == 4 || in.field() == 9;
      result.isExotic |= (wraps && result.isSequence) || in.field() == 5 || in.field() == 8;
      result.isSequence |= in.field() == 4;
      result.isOptional |= in.field() == 9;
      if (in.field() != 1 && !wraps) continue;
      for (Reader inner = enter(in); inner.next();) {
        if (wraps && inner.field() == 1) type(enter(inner), result);
        if (!wraps && inner.field() == 1) result.dataType = inner.integer();
        if (!wraps && inner.field() == 2) shape(enter(inner), result);
      }
    }
  }

  ValueInfo valueInfo(Reader in) {
    ValueInfo info;
    while (in.next()) {
      if (in.field() == 1) info.name = text(in);
      if (in.field() == 2) type(enter(in), info.type);
    }
    return info;
  }

  // Returns the kind that the field belongs to; old files state no other.
  Kind attributeValue(const Reader& in, AttributeProto& out) {
    switch (in.field()) {
      case 2: out.real = in.real(); return Kind::Float;
      case 3: out.integer = in.integer(); return Kind::Int;
      case 4: out.texts = {text(in)}; return Kind::String;
      case 5: out.tensor = tensor(enter(in)); return Kind::Tensor;
      case 6: out.graph = graph(enter(in)); return Kind::Graph;
      case 7: in.appendTo(out.floats); return Kind::Floats;
      case 8: in.appendTo(out.ints); return Kind::Ints;
      case 9: out.texts.push_back(text(in)); return Kind::Strings;
      case 14:
        out.type = &model_.types.emplace_back();
        type(enter(in), model_.types.back());
        return Kind::Type;
      case 22: out.tensor = sparseTensor(enter(in)); return Kind::Sparse;
      default: return out.kind;
    }
  }

  AttributeProto attribute(Reader in) {
    AttributeProto attribute;
    Kind stated = Kind::None;
    while (in.next()) {
      switch (in.field()) {
        case 1: attribute.name = text(in); break;
        case 20: stated = static_cast<Kind>(std::clamp<int64_t>(in.integer(), 0, 255)); break;
        case 21: attribute.reference = text(in); break;
        default: attribute.kind = attributeValue(in, attribute);
      }
    }
    if (stated != Kind::None) attribute.kind = stated;
    return attribute;
  }

  NodeProto node(Reader in) {
    NodeProto node;
    while (in.next()) {
      switch (in.field()) {
        case 1: node.reads.push_back(text(in)); break;
        case 2: node.outputs.push_back(text(in)); break;
        case 3: node.name = text(in); break;
        case 4: node.opType = text(in); break;
        case 5: node.attributes.push_back(attribute(enter(in))); break;
        case 7: node.domain = canonicalDomain(text(in)); break;
        case 8: node.overload = text(in); break;
        default: break;
      }
    }
    if (node.name.empty() && !node.outputs.empty()) node.name = node.outputs.front();
    if (node.opType.empty()) fail(Code::DamagedFile, cat("the node '", node.name, "' has no op"));
    node.inputCount = node.reads.size();
    for (const AttributeProto& attribute : node.attributes) {
      if (attribute.graph != nullptr) addCaptures(*attribute.graph, node.reads);
    }
    ++model_.opCounts[node.opType];
    return node;
  }

  const GraphProto* graph(Reader in) {
    GraphProto& graph = model_.graphs.emplace_back();
    while (in.next()) {
      switch (in.field()) {
        case 1: graph.nodes.push_back(node(enter(in))); break;
        case 5: graph.initializers.push_back(tensor(enter(in))); break;
        case 11: graph.inputs.push_back(valueInfo(enter(in))); break;
        case 12: graph.outputs.push_back(valueInfo(enter(in))); break;
        case 13: graph.valueInfos.push_back(valueInfo(enter(in))); break;
        case 15: graph.initializers.push_back(sparseTensor(enter(in))); break;
        default: break;
      }
    }
    return &graph;
  }

  void function(Reader in) {
    FunctionProto function;
    std::string_view domain;
    std::string_view name;
    std::string_view overload;
    while (in.next()) {
      switch (in.field()) {
        case 1: name = text(in); break;
        case 4: function.body.inputs.push_back({text(in)}); break;
        case 5: function.body.outputs.push_back({text(in)}); break;
        case 7: function.body.nodes.push_back(node(enter(in))); break;
        case 9: opset(enter(in), function.opsets); break;
        case 10: domain = canonicalDomain(text(in)); break;
        case 11: function.defaults.push_back(attribute(enter(in))); break;
        case 13: overload = text(in); break;
        default: break;
      }
    }
    model_.functions[{domain, name, overload}] = std::move(function);
  }

  protobuf::Window window_;
  ModelProto& model_;
  uint64_t copied_ = 0;
  int64_t messages_ = 0;
};

}  // namespace

std::unique_ptr<const ModelProto> parseModel(const File& file) {
  auto model = std::make_unique<ModelProto>();
  Parser(file, *model).parse();
  // The opsets follow the graph, so a file that was cut between two fields lacks them.
  if (model->graph == nullptr || model->opsets.empty()) {
    fail(Code::DamagedFile, cat("the file is truncated: it has no ", model->graph == nullptr ? "graph" : "opset"),
         "Copy or download the file again.");
  }
  for (auto& [key, function] : model->functions) function.opsets.insert(model->opsets.begin(), model->opsets.end());
  return model;
}

}  // namespace tomnn::onnx
