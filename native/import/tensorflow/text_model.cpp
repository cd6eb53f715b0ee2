// Turns the text format into the binary one, so that one parser reads both.
#include <array>

#include "import/tensorflow/model.hpp"
#include "import/tensorflow/tensors.hpp"
#include "support/limits.hpp"
#include "support/protobuf_text.hpp"
#include "support/text.hpp"
#include "vfs/memory.hpp"

namespace tomnn::tensorflow {
namespace {

using protobuf::TextField;
using protobuf::Wire;

enum class Form : uint8_t {
  Skipped,
  Integer,
  Flag,
  Float,
  Double,
  Text,
  DataType,
  SavedModel,
  MetaGraph,
  MetaInfo,
  SignatureEntry,
  Signature,
  InfoEntry,
  Info,
  Graph,
  Versions,
  Library,
  Function,
  OpDef,
  Argument,
  TextEntry,
  Node,
  AttrEntry,
  Attr,
  List,
  Callee,
  Shape,
  Dim,
  Tensor
};

struct Field {
  Form message;
  std::string_view name;  // "*" stands for all the others.
  uint8_t number = 0;
  Form form = Form::Skipped;
};

using enum Form;
constexpr auto kFields = std::to_array<Field>({
    {SavedModel, "meta_graphs", 2, MetaGraph},
    {SavedModel, "saved_model_schema_version"},
    {MetaGraph, "meta_info_def", 1, MetaInfo},
    {MetaGraph, "graph_def", 2, Graph},
    {MetaGraph, "signature_def", 5, SignatureEntry},
    {MetaGraph, "*"},
    {MetaInfo, "tags", 4, Text},
    {MetaInfo, "*"},
    {SignatureEntry, "key", 1, Text},
    {SignatureEntry, "value", 2, Signature},
    {Signature, "inputs", 1, InfoEntry},
    {Signature, "outputs", 2, InfoEntry},
    {Signature, "*"},
    {InfoEntry, "key", 1, Text},
    {InfoEntry, "value", 2, Info},
    {Info, "name", 1, Text},
    {Info, "*"},
    {Graph, "node", 1, Node},
    {Graph, "library", 2, Library},
    {Graph, "versions", 4, Versions},
    {Graph, "version"},
    {Graph, "debug_info"},
    {Versions, "producer", 1, Integer},
    {Versions, "*"},
    {Library, "function", 1, Function},
    {Library, "*"},
    {Function, "signature", 1, OpDef},
    {Function, "node_def", 3, Node},
    {Function, "ret", 4, TextEntry},
    {Function, "*"},
    {OpDef, "name", 1, Text},
    {OpDef, "input_arg", 2, Argument},
    {OpDef, "output_arg", 3, Argument},
    {OpDef, "*"},
    {Argument, "name", 1, Text},
    {Argument, "*"},
    {TextEntry, "key", 1, Text},
    {TextEntry, "value", 2, Text},
    {Node, "name", 1, Text},
    {Node, "op", 2, Text},
    {Node, "input", 3, Text},
    {Node, "attr", 5, AttrEntry},
    {Node, "device"},
    {Node, "experimental_debug_info"},
    {Node, "experimental_type"},
    {AttrEntry, "key", 1, Text},
    {AttrEntry, "value", 2, Attr},
    {Attr, "list", 1, List},
    {List, "func", 9, Callee},
    {Attr, "func", 10, Callee},
    {Attr, "placeholder", 9, Text},
    {Attr, "s", 2, Text},
    {Attr, "i", 3, Integer},
    {Attr, "f", 4, Float},
    {Attr, "b", 5, Flag},
    {Attr, "type", 6, DataType},
    {Attr, "shape", 7, Shape},
    {Attr, "tensor", 8, Tensor},
    {Callee, "name", 1, Text},
    {Callee, "attr"},
    {Shape, "dim", 2, Dim},
    {Shape, "unknown_rank", 3, Flag},
    {Dim, "size", 1, Integer},
    {Dim, "name"},
    {Tensor, "dtype", 1, DataType},
    {Tensor, "tensor_shape", 2, Shape},
    {Tensor, "tensor_content", 4, Text},
    {Tensor, "float_val", 5, Float},
    {Tensor, "double_val", 6, Double},
    {Tensor, "int_val", 7, Integer},
    {Tensor, "string_val", 8, Text},
    {Tensor, "int64_val", 10, Integer},
    {Tensor, "bool_val", 11, Flag},
    {Tensor, "half_val", 13, Integer},
    {Tensor, "uint32_val", 16, Integer},
    {Tensor, "uint64_val", 17, Integer},
    {Tensor, "version_number"},
    {Tensor, "scomplex_val"},
    {Tensor, "dcomplex_val"},
    {Tensor, "variant_val"},
    {Tensor, "resource_handle_val"},
    {Tensor, "float8_val"},
});

const Field& fieldOf(Form message, const TextField& text) {
  for (const Field& field : kFields) {
    const bool belongs = field.message == message || (message == List && field.message == Attr);
    if (belongs && (field.name == text.name || field.name == "*")) return field;
  }
  text.refuse("is not a field that TensorFlow has here");
}

void appendVarint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

int64_t integerOf(const TextField& text, Form form) {
  if (form == Flag) return text.flag() ? 1 : 0;
  return form == DataType && text.word().starts_with("DT_") ? dataTypeNamed(text.word()) : text.integer();
}

std::string encode(const TextField& message, Form form) {
  std::string out;
  for (const TextField& text : message.message()) {
    const Field& field = fieldOf(form, text);
    const auto tag = [&](Wire wire) { appendVarint(out, field.number * 8U + static_cast<unsigned>(wire)); };
    const auto fixed = [&](Wire wire, auto number) {
      tag(wire);
      out.append(reinterpret_cast<const char*>(&number), sizeof(number));
    };
    switch (field.form) {
      case Skipped: break;
      case Float: fixed(Wire::Fixed32, static_cast<float>(text.real())); break;
      case Double: fixed(Wire::Fixed64, text.real()); break;
      case Integer:
      case Flag:
      case DataType:
        tag(Wire::Varint);
        appendVarint(out, static_cast<uint64_t>(integerOf(text, field.form)));
        break;
      default:
        const std::string payload = field.form == Text ? text.text() : encode(text, field.form);
        tag(Wire::Bytes);
        appendVarint(out, payload.size());
        out += payload;
    }
  }
  return out;
}

// Skipped when the file is no model in the text format.
Form outermostForm(const File& file) {
  const std::string head = file.head(64 << 10);
  const std::string_view first = protobuf::firstTextField(head);
  for (const Field& field : kFields) {
    if ((field.message == SavedModel || field.message == Graph) && field.name == first) return field.message;
  }
  return Skipped;
}

}  // namespace

bool isTextModel(const File& file) { return outermostForm(file) != Skipped; }

std::shared_ptr<const File> inBinaryFormat(std::shared_ptr<const File> file) {
  const Form form = outermostForm(*file);
  if (form == Skipped) return file;
  if (file->size() > limits::kTensorBytes) {
    fail(Code::LimitExceeded, cat("'", file->path(), "' is too large for the text format"), "Save it as binary.");
  }
  // A SavedModel is known by the version that it opens with.
  const std::string binary =
      (form == SavedModel ? "\x08\x01" : "") + encode(protobuf::parseText(file->head(file->size())), form);
  const auto bytes = std::as_bytes(std::span(binary));
  MemoryFileSystem memory;
  memory.add(file->path(), {bytes.begin(), bytes.end()});
  return memory.open(file->path());
}

}  // namespace tomnn::tensorflow
