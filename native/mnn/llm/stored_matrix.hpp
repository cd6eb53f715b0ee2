// A linear layer's weights as they lie in a .weight file.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "mnn/file/record.hpp"

namespace tomnn::llm {

struct StoredMatrix {
  Ints dims;
  // 16 and 32 are floats.
  int bits = 32;
  uint64_t start = 0;
  // The rest is about codes.
  int64_t block = 0;
  uint64_t scalesStart = 0;
  uint64_t scalesBytes = 0;
  bool hasHalfScales = false;
  bool hasOffsets = false;
  // An offset is the value of the middle code, and not of the lowest.
  bool isCentred = false;
};

// By the names of the convolutions, those of subgraphs too.
std::map<std::string, StoredMatrix> storedMatricesOf(const Record& net);
// Decodes what is read, so a table of any size takes no memory.
ConstantPtr weightsOf(const StoredMatrix& matrix, const std::shared_ptr<const File>& file);

}  // namespace tomnn::llm
