// Generates the programs that run a written model.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "options.generated.hpp"
#include "vfs/file.hpp"

namespace tomnn {

struct GeneratedFile {
  std::string name;  // Without a folder: it belongs beside the model.
  bool isText = false;
  uint64_t size = 0;
  // To be called once. It may read the model's files.
  std::function<void(Sink&)> write;
};

// Honours `emit`, `driver`, `backend`, `threads`, `precision`, `power` and `memory`. The model's weights are in
// `mnnPath` + ".weight", and `fileName` is what the user will know it as, such as "model.mnn". Throws Failure.
std::vector<GeneratedFile> generateCode(FileSystem& files, const std::string& mnnPath, const std::string& fileName,
                                        const Options& options);

}  // namespace tomnn
