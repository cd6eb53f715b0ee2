// The ways in which safetensors and GGUF files store a tensor.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "ir/constant.hpp"

namespace tomnn::llm {

struct Block;

struct TensorType {
  std::string_view name;
  uint32_t ggufId;
  // Of the smallest piece that can be decoded.
  int64_t blockLength = 1;
  int64_t blockBytes = 0;
  // For codes: their width, how many share a scale, and whether they have an offset too.
  int bits = 0;
  int64_t groupLength = 0;
  bool hasOffsets = false;
  void (*decode)(const uint8_t* bytes, Block& block) = nullptr;

  // A type that is only known by name cannot be read.
  bool isReadable() const { return blockBytes > 0; }
  bool hasHalfScales() const { return blockLength == groupLength && name != "MXFP4"; }
  // Its codes stand for places in a table of bytes, which is what `decode` gives.
  bool hasCodebook() const { return bits == 8 && blockBytes < blockLength; }
};

// Null for an unknown one.
const TensorType* ggufType(uint32_t id);
const TensorType* floatType(std::string_view name);

// Fails with Code::DamagedFile unless the rows are whole blocks and lie within the file.
uint64_t checkedSize(const TensorType& type, const Ints& dims, const File& file, uint64_t offset);
// An F32 constant that remembers its halves or its codes.
ConstantPtr storedTensor(const TensorType& type, const Ints& dims, const std::shared_ptr<const File>& file,
                         uint64_t offset);

}  // namespace tomnn::llm
