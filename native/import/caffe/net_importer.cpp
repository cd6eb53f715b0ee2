#include "import/caffe/net_importer.hpp"

#include <algorithm>

#include "import/caffe/custom_layer.hpp"
#include "import/caffe/table.hpp"
#include "import/common/expansion.hpp"
#include "import/common/stand_in.hpp"

namespace tomnn::caffe {
namespace {

constexpr size_t kProgressStep = 1024;

// These hold whatever the layer's bottoms are, so they are no artefact of a guess.
bool isCertain(Code code) {
  return code == Code::UnsupportedOp || code == Code::UnsupportedAttribute || code == Code::DamagedFile ||
         code == Code::ReadFailed;
}

Type anyImage() { return {Element::F32, unknownDims(4)}; }

}  // namespace

NetImporter::NetImporter(const Net& net, const Weights& weights, const Boundary& boundary, Graph& graph)
    : net_(net), weights_(weights), boundary_(boundary), graph_(graph), build_(graph, Builder::Folding::Small) {
  for (const NetLayer& layer : net.layers) {
    dataflow_.addNode(layer.name, layer.bottoms, layer.tops);
    const StoredLayer* stored = weights.find(layer.name, layer.type, layer.namesakes);
    if (stored == nullptr) continue;
    // Caffe loads each sharer's copy into the one blob, so the last in the file stays.
    for (size_t i = 0; i < std::min(layer.sharedNames.size(), stored->blobs.size()); ++i) {
      if (layer.sharedNames[i].empty()) continue;
      SharedBlob& shared = shared_[layer.sharedNames[i]];
      if (stored->position > shared.position) shared = {stored->blobs[i], stored->position};
    }
  }
}

void NetImporter::build(const std::vector<NetInput>& cuts, const Names& results, bool keepUnread,
                        const ImportProgress& progress) {
  std::unordered_map<std::string_view, bool> isKept;
  for (const NetInput& input : net_.inputs) isKept[input.version] = keepUnread && !input.isOptional;
  for (const NetInput& cut : cuts) isKept[cut.version] = true;
  order_ = dataflow_.schedule(results, [&](std::string_view name) {
    const auto input = isKept.find(name);
    return input != isKept.end() && (input->second = true);
  });
  for (const auto* inputs : {&cuts, &net_.inputs}) {
    for (const NetInput& input : *inputs) {
      if (isKept[input.version] && !values_.contains(input.version)) addInput(input);
    }
  }
  for (size_t done = 0; done < order_.size(); ++done) {
    if (progress && done % kProgressStep == 0) progress(static_cast<int64_t>(done), std::ssize(order_));
    importLayer(net_.layers[order_[done]]);
  }
  if (progress) progress(std::ssize(order_), std::ssize(order_));
}

void NetImporter::addInput(const NetInput& input) {
  Type type = boundary_.inputType(input.name, input.type);
  if (!type.hasRank()) {
    block({Code::NeedsShape, cat("the shape of the input '", input.name, "' is not known"),
           cat("Give it with --inputShape ", input.name, ":1x3x?x224."), std::string(input.name)});
    guessed_.insert(input.version);
    type = anyImage();
  }
  values_[input.version] = graph_.main().addArgument(type, std::string(input.name));
  graph_.inputs.push_back({std::string(input.name), "float32"});
}

Constants NetImporter::blobsOf(const NetLayer& layer) const {
  const StoredLayer* stored = weights_.find(layer.name, layer.type, layer.namesakes);
  Constants blobs = stored != nullptr ? stored->blobs : Constants{};
  for (size_t i = 0; i < layer.sharedNames.size(); ++i) {
    const auto shared = shared_.find(layer.sharedNames[i]);
    if (shared == shared_.end()) continue;
    blobs.resize(std::max(blobs.size(), i + 1));
    blobs[i] = shared->second.blob;
  }
  return blobs;
}

Values NetImporter::buildLayer(const NetLayer& layer) {
  Values bottoms;
  for (const std::string_view name : layer.bottoms) bottoms.push_back(values_.at(name));
  Layer view(*layer.message, bottoms, layer.tops.size(), blobsOf(layer), build_);
  Values tops;
  try {
    tops = rowFor(layer.type).import(view, build_);
  } catch (const Layer::MissingWeights&) {
    weights_.failToFind(layer.name);
  } catch (const Failure& failure) {
    // An unknown type, or a Python layer with unknown code.
    if (failure.diagnostics.front().code != Code::UnsupportedOp || !boundary_.options().allowCustomOp) throw;
    return keepCustomLayer(layer, bottoms, blobsOf(layer), build_);
  }
  view.requireAllUsed();
  require(tops.size() >= layer.tops.size(), "the layer gives ", tops.size(), " tops, not ", layer.tops.size());
  return tops;
}

void NetImporter::importLayer(const NetLayer& layer) {
  build_.origins = {static_cast<uint32_t>(graph_.sources.size())};
  graph_.sources.push_back({std::string(layer.name), std::string(layer.type)});
  bool isGuessed = std::ranges::any_of(layer.bottoms, [&](std::string_view name) { return guessed_.contains(name); });
  const size_t firstNewValue = graph_.valueIdLimit();
  Values tops;
  try {
    tops = buildLayer(layer);
  } catch (Failure& failure) {
    graph_.locate(failure.diagnostics, build_.origins);
    if (isPastALimit(graph_)) throw;
    for (Diagnostic& diagnostic : failure.diagnostics) {
      if (!isGuessed || isCertain(diagnostic.code)) block(std::move(diagnostic));
    }
    isGuessed = true;
    Values bottoms;
    for (const std::string_view name : layer.bottoms) bottoms.push_back(values_.at(name));
    for (const std::string_view name : layer.tops) tops.push_back(standIn(build_, bottoms, anyImage(), name));
  }
  for (size_t i = 0; i < layer.tops.size(); ++i) {
    // A cut may stand in for one of several tops.
    if (!values_.emplace(layer.tops[i], tops[i]).second) continue;
    if (tops[i]->id() >= firstNewValue) tops[i]->name = layer.tops[i];
    if (isGuessed) guessed_.insert(layer.tops[i]);
  }
}

void NetImporter::block(Diagnostic diagnostic) {
  if (diagnostic.code == Code::MissingExternalData) {
    if (std::exchange(lacksWeightsFile_, true)) return;
    diagnostic.node = diagnostic.op = {};  // One message for the file, not one for each layer.
  }
  blockers_.push_back(std::move(diagnostic));
}

const Value* NetImporter::soundValue(std::string_view blob) const {
  return guessed_.contains(blob) ? nullptr : values_.at(blob);
}

void NetImporter::setOutputs(const Names& results) {
  for (const std::string_view name : results) {
    Value* value = values_.at(name);
    // A blob that is written in place may be both an input and an output, which need a name each.
    const auto isNamesake = [&](const Value* input) { return input->name == name && input != value; };
    const bool clashes = std::ranges::any_of(graph_.main().arguments(), isNamesake);
    graph_.main().terminator().addOperand(value);
    graph_.outputs.push_back({cat(name, clashes ? "_out" : ""), "float32"});
  }
}

std::vector<Diagnostic> NetImporter::takeBlockers(const Names& results) {
  // The last blobs that were computed without a guess. An earlier version of a blob has no name to cut at.
  std::vector<std::string> frontier;
  std::unordered_set<std::string_view> seen;
  const auto offer = [&](std::string_view name) {
    const Value* value = soundValue(name);
    const bool isComputed = value != nullptr && value->producer() != nullptr && value->constant() == nullptr;
    if (isComputed && name.find('#') == std::string_view::npos && seen.insert(name).second) frontier.emplace_back(name);
  };
  std::ranges::for_each(results, offer);
  for (const uint32_t index : order_) {
    const NetLayer& layer = net_.layers[index];
    if (guessed_.contains(layer.tops[0])) std::ranges::for_each(layer.bottoms, offer);
  }
  suggestCut(blockers_, frontier);
  return std::move(blockers_);
}

}  // namespace tomnn::caffe
