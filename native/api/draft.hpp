// A laid-out graph as the file that it would be, held in memory for the emulator.
#pragma once

#include <unordered_map>

#include "compress/layer_settings.hpp"
#include "import/common/import.hpp"
#include "mnn/emulate/net_program.hpp"

namespace tomnn {

class Draft {
 public:
  Draft(const Graph& graph, const Options& options, const LayerSettings& layers);

  const check::NetProgram& file() const { return *file_; }
  // Both are null for what the other side does not have.
  Value* inGraph(const Value* ofFile) const;
  const Value* inFile(const Value* ofGraph) const;

 private:
  ImportedModel model_;
  std::unique_ptr<check::NetProgram> file_;
  std::unordered_map<const Value*, Value*> inGraph_;
  std::unordered_map<const Value*, const Value*> inFile_;
};

}  // namespace tomnn
