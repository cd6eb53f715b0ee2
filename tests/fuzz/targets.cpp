#include "targets.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "api/check/check.hpp"
#include "api/code.hpp"
#include "api/convert.hpp"
#include "api/llm/conversion.hpp"
#include "api/view/view.hpp"
#include "bundle.hpp"
#include "compress/compression_params.hpp"
#include "eval/inputs/numpy_files.hpp"
#include "eval/inputs/test_folder.hpp"
#include "import/common/input_config.hpp"
#include "import/tensorflow/checkpoint.hpp"
#include "import/tflite/flex_map.hpp"
#include "import/torch/pickle.hpp"
#include "import/torch/syntax.hpp"
#include "ir/text_form.hpp"
#include "mnn/file/read/checks.hpp"
#include "mnn/file/read/readers.hpp"
#include "mnn/ops/catalog.hpp"
#include "mnn_generated.h"
#include "support/protobuf.hpp"
#include "support/protobuf_text.hpp"
#include "support/text.hpp"
#include "vfs/memory.hpp"
#include "vfs/zip.hpp"

namespace tomnn::fuzz {
namespace {

// A small model may rightly give a large file, and writing that would look like a hang.
constexpr uint64_t kLargestOutput = 4 << 20;

// Goes on after a refusal, to reach what follows it.
template <class Action>
bool succeeds(const Action& action) {
  try {
    action();
    return true;
  } catch (const Failure& failure) {
    if (std::ranges::count(failure.diagnostics, Code::Internal, &Diagnostic::code) > 0) throw;
    toJson(failure.diagnostics);
    return false;
  }
}

MemoryFileSystem filesOf(const Bundle& bundle) {
  MemoryFileSystem files;
  for (const auto& [name, text] : bundle) {
    const auto bytes = std::as_bytes(std::span(text));
    files.add(name, {bytes.begin(), bytes.end()});
  }
  return files;
}

std::shared_ptr<const File> fileOf(std::string_view bytes) {
  return filesOf({{"model", std::string(bytes)}}).open("model");
}

void readMessage(protobuf::Reader reader) {
  while (reader.next()) {
    Ints integers;
    Floats floats;
    succeeds([&] { reader.appendTo(integers); });
    succeeds([&] { reader.appendTo(floats); });
    if (reader.wire() == protobuf::Wire::Bytes && !reader.text().empty())
      succeeds([&] { readMessage(reader.message()); });
  }
}

void readProtobuf(std::string_view input) {
  const auto file = fileOf(input);
  protobuf::Window window(file->size(), [&](uint64_t offset, std::span<std::byte> out) { file->read(offset, out); });
  readMessage(protobuf::Reader(window));
}

void readValues(const protobuf::TextField& field) {
  for (const protobuf::TextField& inner : field.fields) readValues(inner);
  if (field.kind != protobuf::TextField::Kind::Word) return;
  succeeds([&] { field.integer(); });
  succeeds([&] { field.real(); });
}

void readProtobufText(std::string_view input) {
  protobuf::firstTextField(input);
  readValues(protobuf::parseText(input));
}

void readZip(std::string_view input) {
  ZipArchive archive(fileOf(input));
  for (const std::string& name : archive.names()) {
    succeeds([&] {
      const auto entry = archive.open(name);
      std::vector<std::byte> bytes(entry->size());
      entry->read(0, bytes);
    });
  }
}

void readPickle(std::string_view input) {
  const auto storage = fileOf(std::string(4096, '\1'));
  torch::Heap heap;
  torch::unpickle(input, [&](std::string_view /*key*/) { return FileRange{storage, 0, storage->size()}; }, heap);
  torch::unpickle(input, {}, heap);
}

void readTorchSource(std::string_view input) {
  torch::SourceFile file;
  torch::parseSource(std::string(input), "model.py", file);
}

// The model is the names to look up, one a line.
void readCheckpoint(std::string_view input) {
  const Bundle bundle = splitBundle(input);
  MemoryFileSystem files = filesOf(bundle);
  ModelFiles modelFiles(files, "model", files.open("model"));
  tensorflow::Checkpoint checkpoint(modelFiles);
  for (std::string_view keys = bundle[0].bytes; !keys.empty();) {
    const std::string key(keys.substr(0, keys.find('\n')));
    keys.remove_prefix(std::min(key.size() + 1, keys.size()));
    succeeds([&] { load(checkpoint.tensor(key)); });
  }
}

void readFlexMap(std::string_view input) {
  succeeds([&] { tflite::readFlexNode(input); });
  tflite::readFlexMap(input);
}

void readGraphText(std::string_view input) { print(*parseGraph(input, findOp)); }

// The model is a graph in the text form, which the other members give inputs for.
void readNumpy(std::string_view input) {
  const Bundle bundle = splitBundle(input);
  MemoryFileSystem files = filesOf(bundle);
  for (const ConstantPtr& array :
       check::readNumpyInputs(files, {bundle.back().name}, *parseGraph(bundle[0].bytes, findOp))) {
    if (array) load(array);
  }
}

void readTestFolder(std::string_view input) {
  const Bundle bundle = splitBundle(input);
  MemoryFileSystem files = filesOf(bundle);
  check::readTestFolder(files, "test", *parseGraph(bundle[0].bytes, findOp));
}

void readLayerSettings(std::string_view input) { readCompressionParams(*fileOf(input)); }

void readInputConfig(std::string_view input) { readInputShapes(*fileOf(input)); }

// The member "options" names the switches to turn over, and gives a few numbers as NAME=DIGIT.
Options optionsOf(const Bundle& bundle, Options options = {}) {
  options.verifyEachPass = true;
  const auto member = std::ranges::find(bundle, "options", &Member::name);
  const std::string words = member != bundle.end() ? cat(" ", member->bytes, " ") : "";
  const auto has = [&](const auto&... parts) { return words.find(cat(" ", parts..., " ")) != std::string::npos; };
  visitOptions(options, [&]<class Value>(const char* name, Value& value) {
    if constexpr (std::is_same_v<Value, bool>) value = value != has(name);
  });
  for (const int level : {0, 2}) options.optimizeLevel = has("optimizeLevel=", level) ? level : options.optimizeLevel;
  for (int bits = 2; bits <= 8; ++bits) {
    if (has("weightQuantBits=", bits)) options.weightQuantBits = bits;
  }
  return options;
}

// What would be refused as a source must not be written, and the other way round.
void requireLoadable(const std::vector<std::byte>& output) {
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(output.data()), output.size());
  if (!mnn::VerifyNetBuffer(verifier)) throw std::logic_error("the output is no valid FlatBuffer");
  try {
    const auto file = fileOf({reinterpret_cast<const char*>(output.data()), output.size()});
    if (auto faults = mnn_file::findFaults(mnn_file::readBinary(file)); !faults.empty()) throw Failure(faults);
  } catch (const Failure& failure) {
    throw std::logic_error(cat("the output has a fault: ", failure.diagnostics[0].op, " ", failure.what()));
  }
}

void writeAll(auto& conversion, OutputForm form) {
  const Report& report = conversion.report();
  if (report.modelBytes + report.weightBytes > kLargestOutput) return;
  MemorySink model;
  MemorySink weights;
  do conversion.upcomingReads();
  while (conversion.writeStep(model, weights));
  toJson(report);
  if (model.bytes().size() != report.modelBytes || weights.bytes().size() != report.weightBytes)
    throw std::logic_error("the output does not have the reported size");
  if (form == OutputForm::Mnn) requireLoadable(model.bytes());
}

void convertTo(OutputForm form, const Bundle& bundle) {
  MemoryFileSystem files = filesOf(bundle);
  Conversion conversion(files, "model", optionsOf(bundle), {}, form);
  writeAll(conversion, form);
}

// A GGUF file, or with a member config.json the files of a folder.
void convertLanguageModel(std::string_view input) {
  const Bundle bundle = splitBundle(input);
  MemoryFileSystem files = filesOf(bundle);
  const std::string path = files.open("config.json") ? "config.json" : "model";
  llm::Conversion conversion(files, path, optionsOf(bundle, llm::defaultOptions()));
  writeAll(conversion, OutputForm::Mnn);
}

void convert(std::string_view input) { convertTo(OutputForm::Mnn, splitBundle(input)); }

void convertMnn(std::string_view input) {
  succeeds([&] { convertTo(OutputForm::Json, splitBundle(input)); });
  convert(input);
}

// The members are packed here, so that a mutation changes one of them and leaves the archive whole.
void convertArchive(std::string_view input) {
  Bundle bundle = splitBundle(input);
  Bundle entries;
  std::ranges::copy_if(bundle, std::back_inserter(entries),
                       [](const Member& member) { return member.name.find('/') != std::string::npos; });
  bundle[0].bytes = zipOf(entries);
  convertTo(OutputForm::Mnn, bundle);
}

void checkAgainstItself(std::string_view input) {
  MemoryFileSystem files = filesOf(splitBundle(input));
  toJson(checkModel(files, "model", files, "model", {}, [](int64_t /*done*/, int64_t /*total*/) {}));
}

// All that shows a .mnn file in another form.
void showMnn(std::string_view input) {
  MemoryFileSystem files = filesOf(splitBundle(input));
  describeGraphs(files, "model", {});
  Options options;
  options.emit = options.driver = input.size() / 4 % 2 == 0 ? "python" : "cpp";
  for (const GeneratedFile& file : generateCode(files, "model", "model.mnn", options)) {
    MemorySink sink;
    if (file.size <= kLargestOutput) file.write(sink);
  }
}

// Those named after a format run the whole conversion, and differ in their seeds.
constexpr std::array kTargets{
    Target{"protobuf", readProtobuf},
    Target{"protobuf_text", readProtobufText},
    Target{"zip", readZip},
    Target{"pickle", readPickle},
    Target{"torch_source", readTorchSource},
    Target{"checkpoint", readCheckpoint},
    Target{"flex_map", readFlexMap},
    Target{"graph_text", readGraphText},
    Target{"numpy", readNumpy},
    Target{"test_folder", readTestFolder},
    Target{"compression_params", readLayerSettings},
    Target{"input_config", readInputConfig},
    Target{"check", checkAgainstItself},
    Target{"code", showMnn},
    Target{"onnx", convert},
    Target{"tensorflow", convert},
    Target{"tflite", convert},
    Target{"caffe", convert},
    Target{"torch", convertArchive},
    Target{"torch_export", convertArchive},
    Target{"mnn", convertMnn},
    Target{"mnn_json", convert},
    Target{"language_folder", convertLanguageModel},
    Target{"gguf", convertLanguageModel},
};

}  // namespace

bool Target::accepts(std::string_view input) const {
  return succeeds([&] { read(input); });
}

std::span<const Target> allTargets() { return kTargets; }

}  // namespace tomnn::fuzz
