#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "vfs/file.hpp"

namespace tomnn {

struct GeneratedFile {
  std::string name;  // Without a folder: it belongs beside the model.
  bool isText = false;
  uint64_t size = 0;
  // To be called once. It may read the model's files.
  std::function<void(Sink&)> write;
};

}  // namespace tomnn
