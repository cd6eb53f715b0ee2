// The messages of a GraphDef or a SavedModel that matter for inference. Large tensors stay in the file.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/types.hpp"
#include "support/protobuf.hpp"
#include "vfs/file.hpp"

namespace tomnn::tensorflow {

// Empty when the rank is unknown; -1 is an open size.
using ShapeProto = std::optional<Ints>;

struct TensorProto {
  int64_t dataType = 0;
  Ints dims;
  // The elements are in one of these. Unless they are `isContent`, the last one repeats to fill the shape.
  protobuf::Range stored;
  std::string bytes;
  Ints integers;
  std::vector<std::string> strings;
  bool isContent = false;
};

struct AttrValue {
  enum class Kind : uint8_t { Other, List, Text, Integer, Real, Type, Shape, Tensor };

  std::string name;
  Kind kind = Kind::Other;
  // A single value is a list of one. Flags and types are integers, and functions are their names.
  Ints integers;
  Floats reals;
  std::vector<std::string> texts;
  ShapeProto shape;
  std::unique_ptr<TensorProto> tensor;
};

struct NodeDef {
  std::string name;
  std::string op;
  std::vector<std::string> inputs;
  // Without TensorFlow's private ones, whose names start with "_".
  std::vector<AttrValue> attributes;

  const AttrValue* find(std::string_view attribute) const;
};

// A function, or the main graph, which has neither arguments nor results.
struct FunctionDef {
  std::vector<std::string> arguments;
  std::vector<NodeDef> nodes;
  std::vector<std::string> results;  // Tensors.
};

// From a key to a tensor of the main graph, which is empty for a sparse or composite one.
using TensorsByKey = std::map<std::string, std::string>;

struct Signature {
  TensorsByKey inputs;
  TensorsByKey outputs;
};

struct Model {
  std::shared_ptr<const File> file;  // In the binary format.
  FunctionDef graph;
  std::map<std::string, FunctionDef, std::less<>> functions;
  int64_t producer = 0;
  bool isSavedModel = false;
  std::map<std::string, Signature> signatures;
};

Model parseModel(std::shared_ptr<const File> file);
ShapeProto parseShape(protobuf::Reader reader);

// Whether the file opens as a GraphDef or a SavedModel in the text format does.
bool isTextModel(const File& file);
// The same model in the binary format, if the file is in the text format; else the file itself.
std::shared_ptr<const File> inBinaryFormat(std::shared_ptr<const File> file);

}  // namespace tomnn::tensorflow
