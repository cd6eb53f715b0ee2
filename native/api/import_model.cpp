#include "api/import_model.hpp"

#include <algorithm>
#include <array>

#include "api/option_files.hpp"
#include "import/caffe/caffe.hpp"
#include "import/common/format.hpp"
#include "import/common/invalid_branch.hpp"
#include "import/onnx/onnx.hpp"
#include "import/tensorflow/saved_model.hpp"
#include "import/tensorflow/tensorflow.hpp"
#include "import/tflite/tflite.hpp"
#include "import/torch/torch.hpp"
#include "mnn/file/read/mnn.hpp"
#include "mnn/file/record.hpp"
#include "mnn/target/target.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

struct Importer {
  std::string_view format;
  ImportedModel (*import)(ModelFiles& files, const Options& options, const ImportProgress& progress);
  std::vector<ListedOp> (*listOps)();
};

const Importer& importerOf(std::string_view format) {
  static constexpr std::array kImporters{
      Importer{"ONNX", onnx::importModel, onnx::listOps},
      Importer{"TF", tensorflow::importModel, tensorflow::listOps},
      Importer{"CAFFE", caffe::importModel, caffe::listOps},
      Importer{"TFLITE", tflite::importModel, tflite::listOps},
      Importer{"TORCH", torch::importModel, torch::listOps},
      Importer{"MNN", mnn_file::importModel, nullptr},
      Importer{"JSON", mnn_file::importJson, nullptr},
  };
  const auto found = std::ranges::find(kImporters, format, &Importer::format);
  if (found == kImporters.end()) fail(Code::InvalidOption, cat("there is no format '", format, "'"));
  return *found;
}

// The options that work on a source framework's graph, and that a file of MNN's ops is past.
void refuseForStoredNet(const Options& options) {
  const auto refuseIf = [](bool isGiven, std::string_view option) {
    if (!isGiven) return;
    fail(Code::InvalidOption, cat(option, " cannot be applied to a model that is already in MNN's format"),
         "Convert its source with that option.");
  };
  refuseIf(!options.inputConfigFile.empty(), "inputConfigFile");
  refuseIf(options.saveStaticModel, "saveStaticModel");
  refuseIf(options.groupConvNative, "groupConvNative");
  refuseIf(options.useOriginRNNImpl, "useOriginRNNImpl");
  refuseIf(options.transformerFuse, "transformerFuse");
}

void fixOpenBatches(ImportedModel& model, int64_t batch) {
  for (Record& op : model.net->root.records("oplists")) {
    Record* input = op.child("main");
    Ints dims = input != nullptr && input->type() == "Input" ? input->ints("dims") : Ints();
    if (dims.empty() || dims.front() > 0) continue;
    dims.front() = batch;
    input->setInts("dims", dims);
  }
  for (Value* input : model.graph->main().arguments()) {
    Dims& dims = input->type.shape.value();
    if (!dims.empty() && (!dims.front().isStatic() || dims.front() == 0)) dims.front() = batch;
  }
}

}  // namespace

ImportedModel importModel(FileSystem& hostFiles, const std::string& givenPath, const Options& givenOptions,
                          const ImportProgress& progress) {
  targetOf(givenOptions);
  if (givenOptions.batch < 0)
    fail(Code::InvalidOption, cat("batch is ", givenOptions.batch, ", but must be 0 or more"));
  const Options options = withConfiguredShapes(hostFiles, givenOptions);
  const auto [path, archive] = tensorflow::findSavedModel(hostFiles, givenPath);
  FileSystem& files = archive != nullptr ? *archive : hostFiles;
  const std::shared_ptr<const File> file = files.open(path);
  if (file == nullptr) fail(Code::FileNotFound, cat("'", path, "' does not exist"));
  const Format& format = recognizeFormat(*file, options.framework);
  if (format.flag == "MNN" || format.flag == "JSON") refuseForStoredNet(options);
  ModelFiles modelFiles(files, path, file);
  ImportedModel model = importerOf(format.flag).import(modelFiles, options, progress);
  if (!model.net) guardOutputs(*model.graph);
  model.format = format.flag;
  model.sourceBytes = modelFiles.totalBytes();
  if (model.net && options.batch > 0) fixOpenBatches(model, options.batch);
  return model;
}

std::vector<ListedOp> listImportedOps(std::string_view format) {
  const Importer& importer = importerOf(format);
  if (importer.listOps == nullptr)
    fail(Code::InvalidOption, cat("there is no table of ops for the format '", format, "'"));
  return importer.listOps();
}

}  // namespace tomnn
