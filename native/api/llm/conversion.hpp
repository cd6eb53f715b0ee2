// Converts a language model to a folder for MNN's engine. Its members are those of Conversion.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "api/convert.hpp"
#include "import/common/import.hpp"
#include "import/llm/recognition.hpp"

namespace tomnn::llm {

// What the given options are to be laid over, for a path that `isLanguageModel`.
Options defaultOptions();

// The graph alone, with its blockers.
ImportedModel importModel(FileSystem& files, const std::string& path, const Options& options);
Inspection inspect(FileSystem& files, const std::string& path, const Options& options);

struct SideFile {
  std::string name;
  std::string bytes;
  bool isText = true;
};

class Conversion {
 public:
  Conversion(FileSystem& files, const std::string& path, const Options& options, const Observer& observer = {});
  ~Conversion();

  const Report& report() const;
  uint64_t bytesWritten() const;
  std::vector<FileRange> upcomingReads() const;
  // To llm.mnn and llm.mnn.weight.
  bool writeStep(Sink& model, Sink& weights);
  // The rest of the folder.
  const std::vector<SideFile>& sideFiles() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tomnn::llm
