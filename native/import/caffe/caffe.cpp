// Pairs a model's two files, and imports them.
#include <algorithm>
#include <array>

#include "import/caffe/net_importer.hpp"
#include "import/caffe/table.hpp"
#include "import/caffe/transform.hpp"
#include "import/common/format.hpp"

namespace tomnn::caffe {
namespace {

using FilePtr = std::shared_ptr<const File>;

constexpr uint64_t kLargestDefinition = uint64_t{1} << 26;
// Long enough for a licence in a comment.
constexpr uint64_t kHeadBytes = uint64_t{1} << 16;

// Whether the file starts as a network's definition does.
bool isDefinition(const File& file) {
  constexpr std::array<std::string_view, 9> kFields{"name",  "layer",       "layers",         "input",     "input_dim",
                                                    "state", "input_shape", "force_backward", "debug_info"};
  const std::string head = file.head(kHeadBytes);
  return std::ranges::find(kFields, protobuf::firstTextField(head)) != kFields.end();
}

std::string withExtension(const std::string& path, std::string_view extension) {
  const size_t dot = path.find_last_of("./");
  if (dot == std::string::npos || path[dot] != '.') return cat(path, extension);
  // NET.PROTOTXT goes with NET.CAFFEMODEL.
  const bool isUpper = std::ranges::all_of(path.substr(dot + 1), [](char c) { return c >= 'A' && c <= 'Z'; });
  std::string result = path.substr(0, dot);
  for (const char c : extension) result += isUpper && c != '.' ? static_cast<char>(c - 'a' + 'A') : c;
  return result;
}

struct Pair {
  FilePtr definition;
  FilePtr weights;  // May be null.
};

Pair pairFiles(ModelFiles& files, const std::string& otherPath) {
  const auto open = [&](const std::string& name) {
    FilePtr file = files.given(name);
    if (file == nullptr) fail(Code::FileNotFound, cat("'", name, "' does not exist"));
    if (file->size() == 0) fail(Code::EmptyFile, cat("'", name, "' is empty"), "Copy or download the file again.");
    return file;
  };
  const FilePtr& given = files.model();
  const std::string& path = given->path();
  const FilePtr other = otherPath.empty() || otherPath == path ? nullptr : open(otherPath);
  if (isDefinition(*given)) {
    if (other != nullptr && isDefinition(*other)) {
      fail(Code::InvalidOption, cat("'", path, "' and '", otherPath, "' are both definitions of a network"),
           "Give one .prototxt and its .caffemodel.");
    }
    const std::string sibling = withExtension(path, ".caffemodel");
    return {given, other != nullptr || sibling == path ? other : files.given(sibling)};
  }
  const std::string sibling = withExtension(path, ".prototxt");
  FilePtr definition = other != nullptr ? other : files.given(sibling);
  if (definition == nullptr) {
    fail(Code::MissingExternalData, cat("the network's definition, '", sibling, "', is missing"),
         "Give the .prototxt together with the .caffemodel, or name it with --prototxt.");
  }
  return {definition, given};
}

TextField parseDefinition(const File& file) {
  if (file.size() > kLargestDefinition) {
    fail(Code::LimitExceeded, cat("'", file.path(), "' is too large to be the definition of a network"));
  }
  try {
    return protobuf::parseText(file.head(kLargestDefinition));
  } catch (Failure& failure) {
    failure.diagnostics.front().message.insert(0, cat("'", file.path(), "': "));
    throw;
  }
}

void addPreprocessing(const Net& net, ModelFiles& files, ImportedModel& model) {
  std::map<std::string_view, const Value*> inputs;
  for (const Value* input : model.graph->main().arguments()) inputs[input->name] = input;
  for (const NetLayer& layer : net.dataLayers) {
    const auto input = inputs.find(layer.tops.front());
    if (input == inputs.end()) continue;
    if (std::optional<Preprocessing> steps = preprocessingOf(layer, input->second->type, files, *model.graph))
      model.preprocessing.emplace(input->first, std::move(*steps));
  }
}

// The model's file is the weights or the definition. The other is `options.prototxt`, or else the file of the same
// stem.
ImportedModel importModel(ModelFiles& files, const Options& options, const ImportProgress& progress) {
  const Boundary boundary(options);
  const Pair pair = pairFiles(files, options.prototxt);
  refusePlaceholder(*pair.definition);
  if (pair.weights) refusePlaceholder(*pair.weights);
  const TextField text = parseDefinition(*pair.definition);
  const Net net(text);
  const Weights weights =
      pair.weights ? Weights(pair.weights) : Weights(withExtension(pair.definition->path(), ".caffemodel"));
  ImportedModel imported = importSourceGraph(
      boundary, progress, [&](Graph& graph) { return std::make_unique<NetImporter>(net, weights, boundary, graph); });
  imported.graph->sourceFormat = "CAFFE";
  for (const NetLayer& layer : net.layers) ++imported.sourceOps[std::string(layer.type)];
  addPreprocessing(net, files, imported);
  // As MNNConvert declares them.
  for (Value* input : imported.graph->main().arguments()) {
    if (input->type.hasRank() && input->type.rank() > 1) input->layout = Layout::NC4HW4;
  }
  return imported;
}

Evidence recognize(const File& file, std::string_view /*head*/) {
  if (isDefinition(file)) return Evidence::Words;
  return protobufFormatOf(file) == "CAFFE" ? Evidence::Fields : Evidence::None;
}

}  // namespace
}  // namespace tomnn::caffe

namespace tomnn {
extern const Format kCaffeFormat{"CAFFE", "a Caffe model", caffe::recognize, caffe::importModel, caffe::listOps};
}
