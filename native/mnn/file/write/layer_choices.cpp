#include "mnn/file/write/layer_choices.hpp"

#include "support/text.hpp"

namespace tomnn {

LayerChoices::LayerChoices(const LayerSettings& settings) : settings_(settings), isMatched_(settings.size()) {
  for (uint32_t place = 0; place < settings.size(); ++place) {
    // Passes have applied those with scales and those of tables.
    isMatched_[place] = settings[place].hasScales || settings[place].isOfTable || settings[place].node != nullptr;
    if (settings[place].node != nullptr) byNode_[settings[place].node] = place;
    if (isMatched_[place]) continue;
    byName_[settings[place].name].push_back(place);
    for (const uint32_t source : settings[place].sources) bySource_[source].push_back(place);
  }
}

WeightChoices LayerChoices::of(const Layer& layer) {
  const WeightChoices listed = empty() ? WeightChoices() : inFile(layer);
  const auto own = byNode_.find(&layer.node);
  return own != byNode_.end() ? settings_[own->second].choices : listed;
}

WeightChoices LayerChoices::inFile(const Layer& layer) {
  layerNames_.emplace_back(layer.name);
  const LayerSetting* chosen = nullptr;
  const auto take = [&](uint32_t place) {
    const LayerSetting& setting = settings_[place];
    if (chosen != nullptr && chosen->choices != setting.choices) {
      fail(Code::InvalidOption, cat("compressionParamsFile has different settings for '", chosen->name, "' and '",
                                    setting.name, "', which stand for the same layer"));
    }
    chosen = &setting;
    isMatched_[place] = true;
  };
  const auto named = byName_.find(layer.name);
  for (const uint32_t place : named != byName_.end() ? named->second : std::vector<uint32_t>()) {
    if (!layer.subgraph || settings_[place].subgraph == layer.subgraph) take(place);
  }
  for (const uint32_t source : layer.node.origins) {
    for (const uint32_t place : bySource_[source]) take(place);
  }
  return chosen != nullptr ? chosen->choices : WeightChoices();
}

void LayerChoices::requireAllMatched() const {
  constexpr size_t kMostListed = 10;
  std::vector<Diagnostic> blockers;
  for (size_t place = 0; place < settings_.size() && blockers.size() < kMostListed; ++place) {
    if (isMatched_[place]) continue;
    const std::string& name = settings_[place].name;
    blockers.push_back({Code::InvalidOption,
                        cat("compressionParamsFile lists '", name, "', which is no convolution with float weights"),
                        suggestNearest(name, layerNames_)});
  }
  if (!blockers.empty()) throw Failure(std::move(blockers));
}

}  // namespace tomnn
