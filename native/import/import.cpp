#include "import/import.hpp"

#include <algorithm>
#include <array>

#include "import/caffe/caffe.hpp"
#include "import/format.hpp"
#include "import/mnn/mnn.hpp"
#include "import/onnx/onnx.hpp"
#include "import/tensorflow/saved_model.hpp"
#include "import/tensorflow/tensorflow.hpp"
#include "import/tflite/tflite.hpp"
#include "import/torch/torch.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

struct Importer {
  std::string_view format;
  ImportedModel (*import)(ModelFiles& files, const Options& options, const ImportProgress& progress);
  std::string (*opsTable)();
};

const Importer& importerOf(std::string_view format) {
  static constexpr std::array kImporters{
      Importer{"ONNX", onnx::importModel, onnx::opsTable},
      Importer{"TF", tensorflow::importModel, tensorflow::opsTable},
      Importer{"CAFFE", caffe::importModel, caffe::opsTable},
      Importer{"TFLITE", tflite::importModel, tflite::opsTable},
      Importer{"TORCH", torch::importModel, torch::opsTable},
      Importer{"MNN", mnn_file::importModel, nullptr},
      Importer{"JSON", mnn_file::importJson, nullptr},
  };
  const auto found = std::ranges::find(kImporters, format, &Importer::format);
  if (found == kImporters.end()) fail(Code::InvalidOption, cat("there is no format '", format, "'"));
  return *found;
}

}  // namespace

ImportedModel importModel(FileSystem& hostFiles, const std::string& givenPath, const Options& options,
                          const ImportProgress& progress) {
  const auto [path, archive] = tensorflow::findSavedModel(hostFiles, givenPath);
  FileSystem& files = archive != nullptr ? *archive : hostFiles;
  const std::shared_ptr<const File> file = files.open(path);
  if (file == nullptr) fail(Code::FileNotFound, cat("'", path, "' does not exist"));
  const Format& format = recognizeFormat(*file, options.framework);
  ModelFiles modelFiles(files, path, file);
  ImportedModel model = importerOf(format.flag).import(modelFiles, options, progress);
  model.format = format.flag;
  model.sourceBytes = modelFiles.totalBytes();
  return model;
}

std::string importedOpsTable(std::string_view format) {
  const Importer& importer = importerOf(format);
  if (importer.opsTable == nullptr)
    fail(Code::InvalidOption, cat("there is no table of ops for the format '", format, "'"));
  return importer.opsTable();
}

}  // namespace tomnn
