// Finds the graph of a SavedModel that is given as a folder or as a zip archive.
#pragma once

#include <memory>
#include <string>

#include "vfs/file.hpp"

namespace tomnn::tensorflow {

struct ModelPlace {
  std::string path;
  // Where the path is, when it is inside an archive.
  std::unique_ptr<FileSystem> archive = {};
};

// Gives `path` itself when it is neither. Fails with Code::UnknownFormat for Keras's own formats.
ModelPlace findSavedModel(FileSystem& files, const std::string& path);

}  // namespace tomnn::tensorflow
