#include "import/caffe/net_importer.hpp"

#include <algorithm>

#include "import/caffe/custom_layer.hpp"
#include "import/caffe/table.hpp"
#include "import/common/stand_in.hpp"

namespace tomnn::caffe {
namespace {

Type anyImage() { return {Element::F32, unknownDims(4)}; }

SourceNode sourceOf(const NetLayer& layer) {
  SourceNode source{cat(layer.name), cat(layer.type)};
  for (const TextField& group : layer.message->fields) {
    if (!group.name.ends_with("_param")) continue;
    for (const TextField& field : group.fields) {
      if (field.kind == TextField::Kind::Message) continue;
      const auto repeated = std::ranges::find(source.attributes, field.name, &Attribute::name);
      if (repeated == source.attributes.end()) {
        source.addAttribute(field.name, field.value);
      } else {
        std::get<std::string>(repeated->value) += cat(", ", field.value);
      }
    }
  }
  return source;
}

}  // namespace

NetImporter::NetImporter(const Net& net, const Weights& weights, const Boundary& boundary, Graph& graph)
    : net_(net), weights_(weights), boundary_(boundary), graph_(graph), driver_(graph, boundary.options()) {
  for (const NetInput& input : net.inputs) inputs_.insert({{input.name, &input}, {input.version, &input}});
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

std::vector<SourceGraph::Input> NetImporter::inputs() const {
  std::vector<Input> inputs;
  for (const NetInput& input : net_.inputs) inputs.push_back({input.name, input.isOptional});
  return inputs;
}

std::vector<std::string> NetImporter::tensors() const {
  std::vector<std::string> blobs;
  for (const NetInput& input : net_.inputs) blobs.emplace_back(input.name);
  for (const NetLayer& layer : net_.layers) blobs.insert(blobs.end(), layer.tops.begin(), layer.tops.end());
  return blobs;
}

std::vector<uint32_t> NetImporter::schedule(const Names& results, const Dataflow::IsGiven& isInput) {
  // An input that is written in place has passed its name on to its last version.
  return dataflow_.schedule(results, [&](std::string_view blob) {
    const auto input = inputs_.find(blob);
    return input == inputs_.end() ? isInput(blob) : blob == input->second->version && isInput(input->second->name);
  });
}

void NetImporter::addInput(std::string_view name, const SourceGraph* upstream) {
  const Value* inferred = upstream != nullptr ? static_cast<const NetImporter*>(upstream)->unguessed(name) : nullptr;
  const NetInput input =
      inputs_.contains(name) ? *inputs_.at(name) : NetInput{name, name, inferred != nullptr ? inferred->type : Type{}};
  Type type = boundary_.inputType(input.name, input.type);
  if (!type.hasRank()) {
    driver_.block({Code::NeedsShape, cat("the shape of the input '", input.name, "' is not known"),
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

Values NetImporter::buildLayer(const NetLayer& layer, const Values& bottoms) {
  Builder& build = driver_.build;
  Layer view(*layer.message, bottoms, layer.tops.size(), blobsOf(layer), build);
  Values tops;
  try {
    tops = rowFor(layer.type).import(view, build);
  } catch (const Layer::MissingWeights&) {
    weights_.failToFind(layer.name);
  } catch (const Failure& failure) {
    // An unknown type, or a Python layer with unknown code.
    if (failure.diagnostics.front().code != Code::UnsupportedOp || !boundary_.options().allowCustomOp) throw;
    return keepCustomLayer(layer, bottoms, blobsOf(layer), build);
  }
  view.requireAllUsed();
  require(tops.size() >= layer.tops.size(), "the layer gives ", tops.size(), " tops, not ", layer.tops.size());
  return tops;
}

Driver::Outcome NetImporter::importNode(uint32_t node) {
  const NetLayer& layer = net_.layers[node];
  const size_t firstNewValue = graph_.valueIdLimit();
  Values bottoms;
  for (const std::string_view name : layer.bottoms) bottoms.push_back(values_.at(name));
  Values tops;
  const Driver::Outcome outcome = driver_.attempt(driver_.addSource(sourceOf(layer)), [&] {
    if (std::ranges::any_of(layer.bottoms, [&](std::string_view name) { return guessed_.contains(name); }))
      driver_.noteGuess();
    tops = buildLayer(layer, bottoms);
  });
  for (size_t i = 0; i < layer.tops.size(); ++i) {
    if (outcome == Driver::Outcome::Refused) tops.push_back(standIn(driver_.build, bottoms, anyImage(), layer.tops[i]));
    // A cut may stand in for one of several tops.
    if (!values_.emplace(layer.tops[i], tops[i]).second) continue;
    if (tops[i]->id() >= firstNewValue) tops[i]->name = layer.tops[i];
    if (outcome != Driver::Outcome::Sound) guessed_.insert(layer.tops[i]);
  }
  return outcome;
}

const Value* NetImporter::unguessed(std::string_view blob) const {
  return guessed_.contains(blob) ? nullptr : values_.at(blob);
}

// An earlier version of a blob has no name that the user knows.
const Value* NetImporter::soundValue(std::string_view blob) const {
  return blob.find('#') == std::string_view::npos ? unguessed(blob) : nullptr;
}

void NetImporter::addOutputs(const Names& results) {
  for (const std::string_view name : results) {
    Value* value = values_.at(name);
    // A blob that is written in place may be both an input and an output, which need a name each.
    const auto isNamesake = [&](const Value* input) { return input->name == name && input != value; };
    const bool clashes = std::ranges::any_of(graph_.main().arguments(), isNamesake);
    graph_.main().terminator().addOperand(value);
    graph_.outputs.push_back({cat(name, clashes ? "_out" : ""), "float32"});
  }
}

}  // namespace tomnn::caffe
