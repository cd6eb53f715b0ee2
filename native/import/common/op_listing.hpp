// An op that an importer reads, for --OP and the manual.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tomnn {

struct ListedOp {
  std::string name;
  std::string note;  // What the op needs, or what is refused.
  // For ONNX alone.
  std::string domain = {};
  int64_t firstOpset = 0;
};

using OpListing = std::vector<ListedOp>;

}  // namespace tomnn
