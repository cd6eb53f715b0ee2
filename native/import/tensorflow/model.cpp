#include "import/tensorflow/model.hpp"

#include <algorithm>

#include "import/tensorflow/table.hpp"
#include "ops/inference.hpp"
#include "support/limits.hpp"

namespace tomnn::tensorflow {
namespace {

using protobuf::Reader;
using protobuf::Wire;
using Kind = AttrValue::Kind;

// A smaller tensor is copied while the window is on it.
constexpr uint64_t kLargeTensorBytes = 1024;

// The text in one field of a message.
std::string textAt(Reader reader, uint32_t field) {
  std::string text;
  while (reader.next()) {
    if (reader.field() == field) text = reader.text();
  }
  return text;
}

int64_t integerAt(Reader reader, uint32_t field) {
  int64_t value = 0;
  while (reader.next()) {
    if (reader.field() == field) value = reader.integer();
  }
  return value;
}

void forEachAt(Reader reader, uint32_t field, const std::function<void(Reader)>& visit) {
  while (reader.next()) {
    if (reader.field() == field) visit(reader.message());
  }
}

class Parser {
 public:
  explicit Parser(Model& model) : model_(model), window_(model.file->window()) {}

  void parse() {
    Reader first(window_);
    model_.isSavedModel = first.next() && first.field() == 1 && first.wire() == Wire::Varint;
    if (!model_.isSavedModel) return readGraph(Reader(window_));
    std::optional<Reader> chosen;
    size_t chosenTags = 0;
    forEachAt(Reader(window_), 2, [&](Reader metaGraph) {
      // The graph for serving, on no particular device.
      const std::vector<std::string> tags = tagsOf(metaGraph);
      const size_t count = std::ranges::count(tags, "serve") > 0 ? tags.size() : SIZE_MAX;
      if (chosen && count >= chosenTags) return;
      chosen = metaGraph;
      chosenTags = count;
    });
    if (!chosen) fail(Code::InvalidGraph, "the SavedModel holds no graph");
    while (chosen->next()) {
      if (chosen->field() == 2) readGraph(chosen->message());
      if (chosen->field() == 5) readSignature(chosen->message());
    }
  }

 private:
  static std::vector<std::string> tagsOf(Reader metaGraph) {
    std::vector<std::string> tags;
    forEachAt(metaGraph, 1, [&](Reader info) {
      while (info.next()) {
        if (info.field() == 4) tags.push_back(info.text());
      }
    });
    return tags;
  }

  void readSignature(Reader entry) {
    const std::string name = textAt(entry, 1);
    if (name.starts_with("__saved_model_")) return;
    Signature& signature = model_.signatures[name];
    forEachAt(entry, 2, [&](Reader definition) {
      while (definition.next()) {
        if (definition.field() > 2) continue;
        std::string& tensor =
            (definition.field() == 1 ? signature.inputs : signature.outputs)[textAt(definition.message(), 1)];
        forEachAt(definition.message(), 2, [&](Reader info) { tensor = textAt(info, 1); });
      }
    });
  }

  void readGraph(Reader reader) {
    while (reader.next()) {
      if (reader.field() == 1) model_.graph.nodes.push_back(readNode(reader.message()));
      if (reader.field() == 2) forEachAt(reader.message(), 1, [&](Reader function) { readFunction(function); });
      if (reader.field() == 4) model_.producer = integerAt(reader.message(), 1);
    }
  }

  void readFunction(Reader reader) {
    FunctionDef function;
    std::string name;
    std::map<std::string, std::string> returned;
    while (reader.next()) {
      if (reader.field() == 3) function.nodes.push_back(readNode(reader.message()));
      if (reader.field() == 4) returned[textAt(reader.message(), 1)] = textAt(reader.message(), 2);
      if (reader.field() != 1) continue;
      name = textAt(reader.message(), 1);
      forEachAt(reader.message(), 2, [&](Reader argument) { function.arguments.push_back(textAt(argument, 1)); });
      forEachAt(reader.message(), 3, [&](Reader result) { function.results.push_back(textAt(result, 1)); });
    }
    for (std::string& result : function.results) result = returned[result];
    model_.functions[name] = std::move(function);
  }

  NodeDef readNode(Reader reader) {
    if (++nodes_ > limits::kNodes) fail(Code::LimitExceeded, cat("the model has more than ", limits::kNodes, " nodes"));
    NodeDef node;
    while (reader.next()) {
      if (reader.field() == 1) node.name = reader.text();
      if (reader.field() == 2) node.op = reader.text();
      if (reader.field() == 3) node.inputs.push_back(reader.text());
      if (reader.field() != 5) continue;
      AttrValue attribute{.name = textAt(reader.message(), 1)};
      // They are all that tells the shapes of a custom op.
      if (attribute.name == "_output_shapes" && opTable().find(node.op) == nullptr)
        readOutputShapes(reader.message(), node);
      if (attribute.name.starts_with('_')) continue;
      forEachAt(reader.message(), 2, [&](Reader value) { readValue(value, attribute); });
      node.attributes.push_back(std::move(attribute));
    }
    require(!node.name.empty() && !node.op.empty(), "the node '", node.name, "' lacks a name or an op");
    return node;
  }

  // Each becomes an attribute of its own.
  static void readOutputShapes(Reader attribute, NodeDef& node) {
    const auto readShape = [&](Reader shape) {
      node.attributes.push_back({.name = "_output_shapes", .kind = Kind::Shape, .shape = parseShape(shape)});
    };
    forEachAt(attribute, 2,
              [&](Reader value) { forEachAt(value, 1, [&](Reader list) { forEachAt(list, 7, readShape); }); });
  }

  void readValue(Reader reader, AttrValue& value) {
    while (reader.next()) {
      if (reader.field() == 1) {
        value.kind = Kind::List;
        for (Reader list = reader.message(); list.next();) {
          if (readEntry(list, 9, value) == Kind::Type) value.kind = Kind::Type;
        }
      } else {
        value.kind = readEntry(reader, 10, value);
      }
    }
  }

  // A value and a list of values number their fields alike, but for functions.
  Kind readEntry(const Reader& reader, uint32_t functionField, AttrValue& value) {
    switch (reader.field()) {
      case 2: value.texts.push_back(reader.text()); return Kind::Text;
      case 3:
      case 5: reader.appendTo(value.integers); return Kind::Integer;
      case 4: reader.appendTo(value.reals); return Kind::Real;
      case 6: reader.appendTo(value.integers); return Kind::Type;
      case 7: value.shape = parseShape(reader.message()); return Kind::Shape;
      case 8: value.tensor = readTensor(reader.message()); return Kind::Tensor;
      default:
        if (reader.field() != functionField) return Kind::Other;
        value.texts.push_back(textAt(reader.message(), 1));
        return Kind::Text;
    }
  }

  std::unique_ptr<TensorProto> readTensor(Reader reader) {
    auto tensor = std::make_unique<TensorProto>();
    while (reader.next()) {
      switch (reader.field()) {
        case 1: tensor->dataType = reader.integer(); break;
        case 2: tensor->dims = parseShape(reader.message()).value_or(Ints{-1}); break;
        case 4: tensor->isContent = reader.bytes().size > 0; [[fallthrough]];
        case 5:
        case 9:
        case 12:
        case 6: addBytes(*tensor, reader.payload()); break;
        case 8: tensor->strings.push_back(reader.text()); break;
        case 7:
        case 10:
        case 11:
        case 13:
        case 16:
        case 17: reader.appendTo(tensor->integers); break;
        default: break;
      }
    }
    return tensor;
  }

  void addBytes(TensorProto& tensor, protobuf::Range range) {
    if (tensor.bytes.empty() && tensor.stored.size == 0 && range.size >= kLargeTensorBytes) {
      tensor.stored = range;
      return;
    }
    for (const protobuf::Range& piece : {std::exchange(tensor.stored, {}), range}) {
      if (tensor.bytes.size() + piece.size > limits::kTensorBytes) {
        fail(Code::LimitExceeded, "a tensor that is stored in pieces is too large");
      }
      const size_t start = tensor.bytes.size();
      tensor.bytes.resize(start + static_cast<size_t>(piece.size));
      window_.copy(piece, tensor.bytes.data() + start);
    }
  }

  Model& model_;
  protobuf::Window window_;
  int64_t nodes_ = 0;
};

}  // namespace

const AttrValue* NodeDef::find(std::string_view attribute) const {
  const auto found = std::ranges::find(attributes, attribute, &AttrValue::name);
  return found != attributes.end() ? &*found : nullptr;
}

ShapeProto parseShape(Reader reader) {
  if (integerAt(reader, 3) != 0) return std::nullopt;
  Ints dims;
  forEachAt(reader, 2, [&](Reader dim) { dims.push_back(integerAt(dim, 1)); });
  if (dims.size() > limits::kRank) fail(Code::LimitExceeded, cat("a shape has ", dims.size(), " dimensions"));
  return dims;
}

Model parseModel(std::shared_ptr<const File> file) {
  Model model{.file = inBinaryFormat(std::move(file))};
  Parser(model).parse();
  return model;
}

}  // namespace tomnn::tensorflow
