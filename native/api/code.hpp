// Generates the programs that run a written model.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mnn/code/generated_file.hpp"
#include "options.generated.hpp"
#include "vfs/file.hpp"

namespace tomnn {

// The model that a file was converted from.
struct CodeSource {
  FileSystem& files;
  std::string path;
};

// Honours `emit`, `driver`, `backend`, `threads`, `precision`, `power` and `memory`. The model's weights are in
// `mnnPath` + ".weight", and `fileName` is what the user will know it as, such as "model.mnn". The source, read with
// the same options, tells how inputs are preprocessed, and more surely than the file which of them work. Throws
// Failure.
std::vector<GeneratedFile> generateCode(FileSystem& files, const std::string& mnnPath, const std::string& fileName,
                                        const Options& options, const std::optional<CodeSource>& source = {});

}  // namespace tomnn
