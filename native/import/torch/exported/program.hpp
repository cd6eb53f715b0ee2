// The parts of a .pt2 archive: the program, which is JSON, and its saved tensors.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "import/torch/object.hpp"
#include "vfs/json_tree.hpp"
#include "vfs/zip.hpp"

namespace tomnn::torch {

class Program {
 public:
  // Fails with Code::UnknownFormat for an archive without exactly one program, or with one of another schema.
  explicit Program(ZipArchive& zip);

  const JsonTree& root() const { return root_; }
  const JsonTree& module() const { return root_.at("graph_module"); }
  // The parameters, buffers and constants, by path.
  std::map<std::string_view, Object> loadTensors(Heap& heap);

 private:
  Object loadPickled(const std::string& entry, Heap& heap);

  ZipArchive& zip_;
  std::string folder_;
  std::string name_;
  JsonTree root_;
};

// The folder that holds the archive's parts, with its slash. Empty when it is no .pt2 archive.
std::optional<std::string> programFolder(const ZipArchive& zip);
// PyTorch's number for a dtype of the schema.
int64_t dtypeFromSchema(const JsonTree& scalarType);

// What the program declares of a tensor.
struct Declared {
  explicit Declared(const JsonTree& meta);

  Kind kind;  // Kind::Tensor or Kind::Complex.
  Type type;  // Of the pairs, for a complex tensor. Each symbolic size is a new unknown.
  // For the example inputs. Empty when the sizes depend on the data.
  std::optional<bool> isContiguous;
};

}  // namespace tomnn::torch
