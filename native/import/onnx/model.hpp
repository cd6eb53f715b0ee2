// An ONNX file's structure, read in one pass. Large tensors stay in the file.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "import/common/dataflow.hpp"
#include "ir/types.hpp"
#include "support/protobuf.hpp"
#include "vfs/file.hpp"

namespace tomnn::onnx {

using Properties = std::vector<std::pair<std::string_view, std::string_view>>;
// The version of each domain. The default domain is "".
using Opsets = std::map<std::string_view, int64_t>;

struct TensorProto {
  std::string_view name;
  int64_t dataType = 0;
  Ints dims;
  // The elements: these ranges of the model's file, or `bytes` if there are none.
  std::vector<protobuf::Range> pieces;
  std::string_view bytes;
  bool areVarints = false;
  bool isExternal = false;
  Properties externalData;
  // A sparse tensor has only a name, dims and these.
  const TensorProto* sparseValues = nullptr;
  const TensorProto* sparseIndexes = nullptr;
};

struct TypeProto {
  bool isOptional = false;
  bool isSequence = false;
  // A map, a sparse tensor or a sequence of anything but tensors.
  bool isExotic = false;
  // Of the tensor, or of a sequence's tensors.
  int64_t dataType = 0;
  std::optional<Ints> sizes;  // -1 is open.
  Names dimNames;
};

struct ValueInfo {
  std::string_view name;
  TypeProto type;
};

struct GraphProto;

struct AttributeProto {
  // The numbers are those of AttributeProto.AttributeType.
  enum class Kind : uint8_t { None, Float, Int, String, Tensor, Graph, Floats, Ints, Strings, Sparse = 11, Type = 13 };

  std::string_view name;
  Kind kind = Kind::None;
  // In a function: the caller's attribute that this one stands for.
  std::string_view reference;
  float real = 0;
  int64_t integer = 0;
  Ints ints;
  Floats floats;
  Names texts;  // A String has one, or none when it is empty.
  const TensorProto* tensor = nullptr;
  const GraphProto* graph = nullptr;
  const TypeProto* type = nullptr;
};

struct NodeProto {
  std::string_view name;  // Its first output's, when it has none.
  std::string_view domain;
  std::string_view opType;
  std::string_view overload;
  // The inputs, and then the outer tensors that its bodies use.
  Names reads;
  size_t inputCount = 0;
  Names outputs;
  std::vector<AttributeProto> attributes;
};

struct GraphProto {
  std::vector<NodeProto> nodes;
  std::vector<const TensorProto*> initializers;
  std::vector<ValueInfo> inputs;
  std::vector<ValueInfo> outputs;
  std::vector<ValueInfo> valueInfos;
};

struct FunctionProto {
  GraphProto body;
  Opsets opsets;
  std::vector<AttributeProto> defaults;
};

struct ModelProto {
  Opsets opsets;
  const GraphProto* graph = nullptr;
  // By domain, name and overload.
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, FunctionProto> functions;
  Properties metadata;
  // Bodies and functions included.
  std::map<std::string_view, int64_t> opCounts;

  // What the views and pointers above refer to.
  std::deque<std::string> blocks;
  std::deque<TensorProto> tensors;
  std::deque<GraphProto> graphs;
  std::deque<TypeProto> types;
};

std::unique_ptr<const ModelProto> parseModel(const File& file);

}  // namespace tomnn::onnx
