// Pairs a model's two files, and applies the cuts that the options ask for.
#include "import/caffe/caffe.hpp"

#include <algorithm>
#include <array>

#include "import/caffe/net_importer.hpp"
#include "import/caffe/transform.hpp"
#include "import/common/format.hpp"
#include "ops/inference.hpp"

namespace tomnn::caffe {
namespace {

using FilePtr = std::shared_ptr<const File>;

constexpr uint64_t kLargestDefinition = uint64_t{1} << 26;
// Long enough for a licence in a comment.
constexpr uint64_t kHeadBytes = uint64_t{1} << 16;

std::string headOf(const File& file, uint64_t bytes) {
  std::string head(static_cast<size_t>(std::min(file.size(), bytes)), '\0');
  file.read(0, std::as_writable_bytes(std::span(head)));
  return head;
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
    return protobuf::parseText(headOf(file, kLargestDefinition));
  } catch (Failure& failure) {
    failure.diagnostics.front().message.insert(0, cat("'", file.path(), "': "));
    throw;
  }
}

void checkNames(const Net& net, const Boundary& boundary) {
  std::vector<std::string> inputs;
  for (const NetInput& input : net.inputs) inputs.emplace_back(input.name);
  boundary.checkNames(inputs, [&] {
    std::vector<std::string> blobs = inputs;
    for (const NetLayer& layer : net.layers) blobs.insert(blobs.end(), layer.tops.begin(), layer.tops.end());
    return blobs;
  });
}

// Their types come from importing what is upstream of them into a graph of its own.
std::vector<NetInput> cutInputs(const Net& net, const Weights& weights, const Boundary& boundary) {
  std::vector<NetInput> cuts;
  for (const std::string_view name : boundary.cutInputs()) {
    const auto declared = std::ranges::find(net.inputs, name, &NetInput::name);
    cuts.push_back(declared != net.inputs.end() ? *declared : NetInput{name, name, {}});
    if (declared != net.inputs.end()) continue;
    Graph scratch;
    NetImporter upstream(net, weights, boundary, scratch);
    upstream.build({}, {name}, false, {});
    if (const Value* value = upstream.soundValue(name)) cuts.back().type = value->type;
  }
  return cuts;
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

}  // namespace

bool isDefinition(const File& file) {
  constexpr std::array<std::string_view, 9> kFields{"name",  "layer",       "layers",         "input",     "input_dim",
                                                    "state", "input_shape", "force_backward", "debug_info"};
  const std::string head = headOf(file, kHeadBytes);
  return std::ranges::find(kFields, protobuf::firstTextField(head)) != kFields.end();
}

ImportedModel importModel(ModelFiles& files, const Options& options, const ImportProgress& progress) {
  const Boundary boundary(options);
  const Pair pair = pairFiles(files, options.prototxt);
  refusePlaceholder(*pair.definition);
  if (pair.weights) refusePlaceholder(*pair.weights);
  const TextField text = parseDefinition(*pair.definition);
  const Net net(text);
  const Weights weights =
      pair.weights ? Weights(pair.weights) : Weights(withExtension(pair.definition->path(), ".caffemodel"));
  checkNames(net, boundary);
  const Names& results = boundary.cutOutputs().empty() ? net.outputs : boundary.cutOutputs();
  require(!results.empty(), "the network has no output");

  ImportedModel imported{.graph = std::make_unique<Graph>()};
  imported.graph->sourceFormat = "CAFFE";
  for (const NetLayer& layer : net.layers) ++imported.sourceOps[std::string(layer.type)];
  NetImporter importer(net, weights, boundary, *imported.graph);
  importer.build(cutInputs(net, weights, boundary), results, !boundary.cuts(), progress);
  importer.setOutputs(results);
  imported.blockers = importer.takeBlockers(results);
  addPreprocessing(net, files, imported);
  // As MNNConvert declares them.
  for (Value* input : imported.graph->main().arguments()) {
    if (input->type.hasRank() && input->type.rank() > 1) input->layout = Layout::NC4HW4;
  }
  return imported;
}

}  // namespace tomnn::caffe
