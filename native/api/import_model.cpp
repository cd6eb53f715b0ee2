#include "api/import_model.hpp"

#include <algorithm>
#include <array>

#include "api/llm/conversion.hpp"
#include "api/option_files.hpp"
#include "eval/inputs/image_input.hpp"
#include "import/common/format.hpp"
#include "import/common/invalid_branch.hpp"
#include "import/tensorflow/saved_model.hpp"
#include "mnn/file/record.hpp"
#include "mnn/target/target.hpp"
#include "support/text.hpp"

namespace tomnn {

// Each is defined beside its importer.
extern const Format kOnnxFormat, kTensorFlowFormat, kLiteFormat, kCaffeFormat, kTorchFormat, kMnnFormat, kJsonFormat;
constexpr std::array kFormats{&kOnnxFormat,  &kTensorFlowFormat, &kLiteFormat, &kCaffeFormat,
                              &kTorchFormat, &kMnnFormat,        &kJsonFormat};

namespace {

// The options that work on a source framework's graph, and that a file of MNN's ops is past.
void refuseForStoredNet(const Options& options) {
  const auto refuseIf = [](bool isGiven, std::string_view option) {
    if (!isGiven) return;
    fail(Code::InvalidOption, cat(option, " cannot be applied to a model that is already in MNN's format"),
         "Convert its source with that option.");
  };
  refuseIf(!options.inputConfigFile.empty(), "inputConfigFile");
  refuseIf(options.imageInput, "imageInput");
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
  if (llm::isLanguageModel(hostFiles, givenPath)) return llm::importModel(hostFiles, givenPath, givenOptions);
  targetOf(givenOptions);
  if (givenOptions.batch < 0)
    fail(Code::InvalidOption, cat("batch is ", givenOptions.batch, ", but must be 0 or more"));
  const Options options = withConfiguredShapes(hostFiles, givenOptions);
  const auto [path, archive] = tensorflow::findSavedModel(hostFiles, givenPath);
  FileSystem& files = archive != nullptr ? *archive : hostFiles;
  const std::shared_ptr<const File> file = files.open(path);
  if (file == nullptr) fail(Code::FileNotFound, cat("'", path, "' does not exist"));
  const Format& format = recognizeFormat(*file, kFormats, options.framework);
  if (format.flag == "MNN" || format.flag == "JSON") refuseForStoredNet(options);
  ModelFiles modelFiles(files, path, file);
  ImportedModel model = format.import(modelFiles, options, progress);
  if (options.imageInput && model.blockers.empty()) bakeImageInput(*model.graph, options);
  if (!model.net) guardOutputs(*model.graph);
  model.format = format.flag;
  model.sourceBytes = modelFiles.totalBytes();
  if (model.net && options.batch > 0) fixOpenBatches(model, options.batch);
  return model;
}

std::vector<ListedOp> listImportedOps(std::string_view format) {
  const auto found = std::ranges::find(kFormats, format, &Format::flag);
  if (found == kFormats.end()) fail(Code::InvalidOption, cat("there is no format '", format, "'"));
  if ((*found)->listOps == nullptr)
    fail(Code::InvalidOption, cat("there is no table of ops for the format '", format, "'"));
  return (*found)->listOps();
}

}  // namespace tomnn
