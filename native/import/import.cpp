#include "import/import.hpp"

#include "import/format.hpp"
#include "import/onnx/onnx.hpp"
#include "support/text.hpp"

namespace tomnn {

ImportedModel importModel(FileSystem& files, const std::string& path, const Options& options,
                          const ImportProgress& progress) {
  const std::shared_ptr<const File> file = files.open(path);
  if (file == nullptr) fail(Code::FileNotFound, cat("'", path, "' does not exist"));
  const Format& format = recognizeFormat(*file, options.framework);
  if (format.flag != "ONNX") {
    fail(Code::UnknownFormat, cat("'", path, "' is ", format.description, ", and that format is not supported yet"),
         format.flag == "MNN" ? "" : "Export the model to ONNX.");
  }
  ModelFiles modelFiles(files, path, file);
  ImportedModel model = onnx::importModel(modelFiles, options, progress);
  model.format = format.flag;
  model.sourceBytes = modelFiles.totalBytes();
  return model;
}

std::string importedOpsTable(std::string_view format) {
  if (format != "ONNX") fail(Code::InvalidOption, cat("there is no importer for the format '", format, "'"));
  return onnx::opsTable();
}

}  // namespace tomnn
