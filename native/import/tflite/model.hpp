// The structure of a TFLite model. Every index in it has been checked; the weights stay in the file.
#pragma once

#include "import/common/model_files.hpp"
#include "import/tflite/flat_table.hpp"

namespace tomnn::tflite {

// In the order of their numbers on the wire.
enum class TensorType : uint8_t {
  Float32,
  Float16,
  Int32,
  Uint8,
  Int64,
  String,
  Bool,
  Int16,
  Complex64,
  Int8,
  Float64,
  Complex128,
  Uint64,
  Resource,
  Variant,
  Uint32,
  Uint16,
  Int4,
  Bfloat16,
  Int2,
  Uint4,
  Unknown,
};

struct ExternalBuffer {
  std::string path;
  Extent data;
  std::string packing;
};

struct TensorInfo {
  std::string name;  // Not empty, and unique in its subgraph.
  TensorType type = TensorType::Float32;
  Ints dims;
  Ints openDims;  // The same, with -1 where the size may change.
  bool isVariable = false;
  Extent data;
  const ExternalBuffer* external = nullptr;  // Set when `data` is in another file.
  // real = (code - zero) * scale, with one entry or one for each position of `quantizedAxis`.
  Floats scales;
  Floats zeros;
  int64_t quantizedAxis = 0;
  FlatTable blocks;  // Quantisation of any other kind.
  FlatTable sparsity;

  bool isComplex() const { return type == TensorType::Complex64 || type == TensorType::Complex128; }
  // Of the types that share a byte; 0 for the others.
  int packedBits() const {
    return type == TensorType::Int2 ? 2 : type == TensorType::Int4 || type == TensorType::Uint4 ? 4 : 0;
  }
  // Whether the graph holds its real values in place of its codes. Wider integers are indexes, or a layer's sums.
  bool isQuantized() const {
    const bool isNarrow =
        type == TensorType::Int8 || type == TensorType::Uint8 || type == TensorType::Int16 || packedBits() > 0;
    return isNarrow && (!scales.empty() || blocks.isPresent());
  }
};

struct OpCode {
  std::string name;
  int64_t version = 1;
  bool isCustom = false;
};

// An input that is left out is -1.
struct Operator {
  const OpCode* code = nullptr;
  Ints inputs;
  Ints outputs;
  FlatTable options;
  Extent customOptions;
};

struct Subgraph {
  std::vector<TensorInfo> tensors;
  Ints inputs;
  Ints outputs;
  std::vector<Operator> operators;
};

class Model {
 public:
  // With a signature, `main` is its subgraph, whose inputs and outputs take the names that it gives them.
  Model(ModelFiles& all, std::string_view signature);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  const Subgraph& subgraph(int64_t index) const;

  ModelFiles& files;
  PagedFile file;
  std::map<int64_t, ExternalBuffer> externals;  // By id.
  std::vector<OpCode> codes;
  std::vector<Subgraph> subgraphs;
  const Subgraph* main = nullptr;
  // One for each of main's outputs.
  std::vector<std::string> outputNames;
};

}  // namespace tomnn::tflite
