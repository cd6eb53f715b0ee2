#include "import/tensorflow/saved_model.hpp"

#include <array>

#include "support/diagnostic.hpp"
#include "support/text.hpp"
#include "vfs/zip.hpp"

namespace tomnn::tensorflow {
namespace {

constexpr std::array kGraphFiles{"/saved_model.pb", "/saved_model.pbtxt"};

[[noreturn]] void failKeras(const std::string& path, std::string_view description) {
  fail(Code::UnknownFormat, cat("'", path, "' is ", description, ", which holds layers and not their graph"),
       cat("Export it with keras.models.load_model(\"", path, "\").export(\"saved_model\"), and convert that folder."));
}

// Null when it is none that can be read; whoever recognises formats then says what it is.
std::unique_ptr<ZipArchive> openArchive(const std::shared_ptr<const File>& file) {
  try {
    return std::make_unique<ZipArchive>(file);
  } catch (const Failure&) {
    return nullptr;
  }
}

}  // namespace

ModelPlace findSavedModel(FileSystem& files, const std::string& path) {
  for (const char* name : kGraphFiles) {
    std::string inside = path.substr(0, path.find_last_not_of('/') + 1) + name;
    if (files.open(inside) != nullptr) return {std::move(inside)};
  }
  const std::shared_ptr<const File> file = files.open(path);
  const std::string magic = file != nullptr ? file->head(4) : "";
  if (magic == "\x89HDF") failKeras(path, "an HDF5 (Keras) file");
  std::unique_ptr<ZipArchive> archive = magic == "PK\x03\x04" ? openArchive(file) : nullptr;
  if (archive == nullptr) return {path};
  if (archive->contains("config.json") && archive->contains("metadata.json")) failKeras(path, "a .keras file");
  std::vector<std::string> graphs = archive->names();
  std::erase_if(graphs, [](const std::string& name) {
    return !("/" + name).ends_with(kGraphFiles[0]) && !("/" + name).ends_with(kGraphFiles[1]);
  });
  if (graphs.empty()) return {path};
  if (graphs.size() > 1) {
    fail(Code::UnknownFormat, cat("'", path, "' holds several SavedModels: ", join(graphs, ", ")),
         "Unpack it, and convert one folder.");
  }
  return {graphs[0], std::move(archive)};
}

}  // namespace tomnn::tensorflow
