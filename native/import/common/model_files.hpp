// A model's file, and the files beside it that it names.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "vfs/file.hpp"

namespace tomnn {

class ModelFiles {
 public:
  ModelFiles(FileSystem& files, const std::string& path, std::shared_ptr<const File> model)
      : files_(files), folder_(path.substr(0, path.find_last_of('/') + 1)), model_(std::move(model)) {}

  const std::shared_ptr<const File>& model() const { return model_; }
  // Fails with Code::UnsafePath for a path that leads out of the model's folder, and with Code::MissingExternalData.
  const std::shared_ptr<const File>& companion(std::string_view relativePath);
  // A file that the user names, and the model does not, so it may be anywhere. Null when there is none.
  std::shared_ptr<const File> given(const std::string& path);
  // Of the model and the companions opened so far.
  uint64_t totalBytes() const;

 private:
  FileSystem& files_;
  std::string folder_;
  std::shared_ptr<const File> model_;
  std::map<std::string, std::shared_ptr<const File>> companions_;
};

}  // namespace tomnn
