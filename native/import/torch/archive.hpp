// The parts of a file that torch.jit.save wrote.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "import/torch/syntax.hpp"
#include "vfs/zip.hpp"

namespace tomnn::torch {

class Archive {
 public:
  // Fails with Code::UnknownFormat, saying how to export the model, for PyTorch's other kinds of archive.
  Archive(ZipArchive zip, const std::string& path);

  // Of the format; a few ops meant something else in early ones.
  int64_t version() const { return version_; }
  // "data", "constants" or "traced_inputs", which keeps shapes only. None when the archive does not hold it.
  Object load(std::string_view part, Heap& heap);
  // By qualified name; null when there is none.
  const Class* findClass(std::string_view name);
  const Function* findFunction(std::string_view name);

 private:
  std::string read(const std::string& name);
  const SourceFile& sourceOf(std::string_view name);
  void checkKind(const std::string& path);

  ZipArchive zip_;
  std::string root_;
  int64_t version_ = 0;
  std::map<std::string, std::string> pickles_;
  std::map<std::string, SourceFile, std::less<>> sources_;
};

}  // namespace tomnn::torch
