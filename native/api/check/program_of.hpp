#pragma once

#include <memory>

#include "eval/source_program.hpp"
#include "import/common/import.hpp"
#include "mnn/emulate/net_program.hpp"

namespace tomnn::check {

// A source in MNN's own format runs as a file does.
inline std::unique_ptr<Program> programOf(const ImportedModel& source) {
  if (source.net) return std::make_unique<NetProgram>(*source.net, outputNamesOf(*source.graph));
  return std::make_unique<SourceProgram>(*source.graph);
}

}  // namespace tomnn::check
