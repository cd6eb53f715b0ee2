#include "api/calibrate/calibrate.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "api/calibrate/budget.hpp"
#include "api/calibrate/variants.hpp"
#include "api/pass_table.hpp"
#include "mnn/compress/equalize.hpp"
#include "mnn/compress/int8_marks.hpp"
#include "mnn/file/write/compressor.hpp"
#include "mnn/file/write/half_weights.hpp"
#include "support/checked.hpp"
#include "support/text.hpp"

namespace tomnn::calibration {
namespace {

// Of the layers that one pass over the samples surveys.
constexpr int64_t kBytesOfMoments = int64_t{320} << 20;
// Longer rows round to the nearest. Those of 8 bits gain little from anything else.
constexpr int64_t kLongestCompensated = 16384;
constexpr int64_t kLongestCompensatedBytes = 1024;
constexpr size_t kEnoughSamples = 16;

// The depthwise int8 kernel raises tiny scales, and adds the bias and the result's zero point to its 32-bit sums.
float leastStepOf(const WeightedLayer& layer, const CodeRange& from, const CodeRange& to) {
  constexpr float kSmallestScale = 1.01e-6F;
  constexpr float kLargestOffset = 0x1p29F;
  float offset = 0;
  for (const float bias : toFloats(*layer.node->attributes.constant("bias"))) offset = std::max(offset, std::abs(bias));
  return std::max(kSmallestScale, (offset + 128 * to.scale) / (from.scale * kLargestOffset));
}

class Calibrator {
 public:
  Calibrator(Trials& trials, Rewriter& rewriter, LayerSettings& settings)
      : trials_(trials),
        rewriter_(rewriter),
        options_(rewriter.options()),
        settings_(settings),
        layers_(weightedLayersOf(rewriter.graph(), options_, settings)),
        graphSurvey_{options_.int8} {
    std::erase_if(layers_, [](const WeightedLayer& layer) {
      return layer.isListed && (layer.choices.bits == 0 || layer.choices.bits == kHalfBits);
    });
    if (layers_.empty() && options_.int8) {
      fail(Code::InvalidOption, "int8 finds no convolution or matrix product with float weights in this model",
           "A quantised model needs no option, and a compressed .mnn file must be converted from its source.");
    }
  }

  CalibrationReport run() {
    learn();
    const std::vector<Step> steps = choosesBits(options_) ? plannedSteps() : std::vector<Step>();
    const Distance distance = options_.maxError > 0 ? meetBudget(steps) : apply(affordable(steps));
    if (options_.int8) runPass(passNamed("KeepFloat32"), rewriter_);
    CalibrationReport report{static_cast<int64_t>(trials_.learnt()), static_cast<int64_t>(trials_.setAside())};
    distance.describe(report);
    report.int8Share = shareOf(int8Ops_);
    return report;
  }

 private:
  // With every layer as it is, and so in floats before any variant is chosen.
  Draft plainDraft() const {
    Options plain = options_;
    plain.weightQuantBits = 0;
    return {rewriter_.graph(), plain, {}};
  }

  int64_t fewestBitsOf(const WeightedLayer& layer) const {
    if (layer.choices.bits != 0) return *layer.choices.bits;
    return options_.maxError > 0 && !options_.int8 ? 2 : 8;
  }

  bool needsProducts(const WeightedLayer& layer) const {
    const bool hasBytes = fewestBitsOf(layer) == 8 || (options_.int8 && !layer.isListed);
    return layer.channels * layer.area <= (hasBytes ? kLongestCompensatedBytes : kLongestCompensated);
  }

  Quantization quantizationFor(const WeightedLayer& layer, int64_t bits) const {
    return quantizationOf({bits, layer.choices.asymmetric, layer.choices.block}, layer.channels, layer.area, options_);
  }

  // Such a layer weighs little and loses much.
  bool isWideOutsideInt8(const WeightedLayer& layer) const {
    constexpr int64_t kLargestSmallLayer = 1 << 14;
    return options_.int8 && (layer.isDepthwise() || layer.count() <= kLargestSmallLayer);
  }

  // From the narrowest.
  std::vector<Quantization> quantizationsOf(const WeightedLayer& layer) const {
    const bool needsFloats =
        !int8Ops_.contains(layer.node) && needsFloatWeights(*layer.node, layer.channels, layer.area);
    if (needsFloats && fitsHalves(*layer.weights())) return {{.bits = kHalfBits}};
    std::vector<Quantization> all{quantizationFor(layer, fewestBitsOf(layer))};
    if (int8Ops_.contains(layer.node)) {
      all = {{.bits = 8, .groupLength = layer.channels * layer.area}};
      if (layer.isDepthwise())
        all[0].leastStep =
            leastStepOf(layer, plan_->gridOf(layer.node->operand(0)), plan_->gridOf(layer.node->result()));
    }
    if (layer.isListed || !(choosesBits(options_) || isWideOutsideInt8(layer))) return all;
    for (const int64_t bits : {3, 4, 5, 6, 8}) {
      if (bits > all.back().bits) all.push_back(quantizationFor(layer, bits));
    }
    if (fitsHalves(*layer.weights())) all.push_back({.bits = kHalfBits});
    return all;
  }

  void learn() {
    const Draft draft = plainDraft();
    ChannelFactors factors;
    for (size_t first = 0; first == 0 || first < layers_.size();) {
      std::vector<LayerSurvey> batch;
      for (int64_t bytes = 0; first + batch.size() < layers_.size();) {
        const WeightedLayer& layer = layers_[first + batch.size()];
        const LayerSurvey next{&layer, needsProducts(layer)};
        bytes += next.bytes();
        if (bytes > kBytesOfMoments && !batch.empty()) break;
        batch.push_back(next);
      }
      survey(draft, trials_, batch, first == 0 ? &graphSurvey_ : nullptr);
      if (first == 0 && options_.int8) factors = planInt8();
      for (LayerSurvey& surveyed : batch) {
        const WeightedLayer& layer = *surveyed.layer;
        variants_.push_back(variantsOf(surveyed, quantizationsOf(layer), factors[layer.node->operand(0)]));
      }
      first += std::max<size_t>(batch.size(), 1);
    }
  }

  ChannelFactors planInt8() {
    // Converting costs a layer at one position more than it gains, and a model's last layer has the most to lose.
    constexpr double kLeastShareOfVectorLayers = 0.1;
    // Its marks would spread to ops that read codes.
    for (const Node* node : rewriter_.nodes()) {
      for (Value* operand : node->operands()) operand->staysFloat32 = false;
    }
    std::vector<WeightedLayer> offered;
    Int8Ops ofVectors;
    for (const WeightedLayer& layer : layers_) {
      if (!layer.isListed) offered.push_back(layer);
      const auto found = graphSurvey_.activations.find(layer.node->result());
      if (found != graphSurvey_.activations.end() && product(found->second.dims) == found->second.dims[0] * layer.rows)
        ofVectors.insert(layer.node);
    }
    // The listed ones too, so that a saved choice gives the same file.
    ChannelFactors factors = equalizeChannels(layers_, graphSurvey_.activations, rewriter_);
    if (shareOf(ofVectors) < kLeastShareOfVectorLayers)
      std::erase_if(offered, [&](const WeightedLayer& layer) { return ofVectors.contains(layer.node); });
    plan_.emplace(rewriter_.graph(), offered, graphSurvey_.activations, targetOf(options_));
    int8Ops_ = plan_->without({});
    return factors;
  }

  double shareOf(const Int8Ops& ops) const {
    double all = 0, theirs = 0;
    for (const Node& node : rewriter_.graph().main()) {
      const auto found = graphSurvey_.multiplyAdds.find(&node);
      if (found == graphSurvey_.multiplyAdds.end()) continue;
      all += found->second;
      theirs += ops.contains(&node) ? found->second : 0;
    }
    return all > 0 ? theirs / all : 0;
  }

  std::vector<Step> plannedSteps() {
    const Draft draft = plainDraft();
    std::vector<Step> steps;
    if (plan_) steps = stepsOutOfInt8(draft, trials_, *plan_, layers_, graphSurvey_);
    // Layers leave int8 first, since only then can they be wider.
    for (Step& step : stepsToMoreBits(draft, trials_, layers_, variants_, graphSurvey_))
      steps.push_back(std::move(step));
    return steps;
  }

  // Takes the fewest of the steps, in their order.
  Distance meetBudget(std::span<const Step> steps) {
    // What compensation gains on the samples can be all lost on other inputs, so the budget does not count on it.
    const auto isNeeded = [&](const Step& step) { return step.plainErrorBefore > options_.maxError; };
    auto failing = static_cast<size_t>(std::ranges::find_if_not(steps, isNeeded) - steps.begin());
    Distance distance = apply(steps.first(failing));
    if (distance.error() <= options_.maxError) return distance;
    size_t meeting = steps.size();
    for (size_t tried = meeting; tried > failing; tried = (failing + meeting) / 2) {
      const Distance found = apply(steps.first(tried));
      (found.error() <= options_.maxError ? meeting : failing) = tried;
      if (meeting == tried) distance = found;
    }
    if (distance.error() > options_.maxError) {
      fail(Code::OverBudget, cat("nothing meets maxError, which is ", options_.maxError),
           "Even the widest choice loses more than that. Raise it, or convert without compression.");
    }
    choose(steps.first(meeting));
    return distance;
  }

  // A file may take one more bit for each weight, as blocks of 64 would.
  std::vector<Step> affordable(std::span<const Step> steps) const {
    const double bytesOfWeight = (options_.weightQuantBits + 1) / 8.0;
    double spare = 0;
    for (const Node* node : rewriter_.nodes()) {
      const auto* table =
          node->is(op::Constant) ? dynamic_cast<const PackedCodes*>(node->get(attr::value).get()) : nullptr;
      if (table == nullptr) continue;
      const int64_t count = table->weights->count();
      spare += bytesOfWeight * static_cast<double>(count) - table->weights->how.bytesOf(count);
    }
    for (size_t i = 0; i < layers_.size(); ++i) {
      const Variant& narrowest = variants_[i].front();
      // Halves that the runtime needs are not paid for with the other layers' bits.
      if (narrowest.bits == kHalfBits) continue;
      spare += bytesOfWeight * static_cast<double>(layers_[i].count()) - narrowest.bytes -
               static_cast<double>(narrowest.bias->byteSize());
    }
    std::vector<size_t> rungs(layers_.size());
    std::vector<Step> taken;
    for (const Step& step : steps) {
      const auto [layer, rung] = step.widening.value();
      const double added = variants_[layer][rung].bytes - variants_[layer][rungs[layer]].bytes;
      if (added > spare) continue;
      spare -= added;
      rungs[layer] = rung;
      taken.push_back(step);
    }
    return taken;
  }

  void choose(std::span<const Step> steps) {
    std::vector<size_t> chosen(layers_.size());
    Int8Ops excluded;
    for (const Step& step : steps) {
      excluded.insert(step.inFloats.begin(), step.inFloats.end());
      if (step.widening) chosen[step.widening->layer] = step.widening->rung;
    }
    if (marks_) marks_->undo();
    if (plan_) int8Ops_ = plan_->without(excluded);
    settings_.resize(givenSettings_);
    for (size_t i = 0; i < layers_.size(); ++i) {
      const bool isWide = isWideOutsideInt8(layers_[i]) && !int8Ops_.contains(layers_[i].node);
      const Variant& variant = isWide ? variants_[i].back() : variants_[i][chosen[i]];
      layers_[i].node->attributes.set({"weight", variant.weights});
      layers_[i].node->attributes.set({"bias", variant.bias});
      if (variant.bits == kHalfBits) settings_.push_back({.node = layers_[i].node, .choices = {kHalfBits}});
    }
    if (plan_) marks_.emplace(*plan_, int8Ops_, rewriter_);
  }

  Distance apply(std::span<const Step> steps) {
    choose(steps);
    return trials_.distanceOf(Draft(rewriter_.graph(), options_, settings_).file());
  }

  Trials& trials_;
  Rewriter& rewriter_;
  const Options& options_;
  LayerSettings& settings_;
  size_t givenSettings_ = settings_.size();
  std::vector<WeightedLayer> layers_;
  std::vector<std::vector<Variant>> variants_;  // By layer.
  GraphSurvey graphSurvey_;
  std::optional<Int8Plan> plan_;
  Int8Ops int8Ops_;
  std::optional<Int8Marks> marks_;
};

}  // namespace

bool choosesBits(const Options& options) {
  const bool isNarrow = options.weightQuantBits > 0 && options.weightQuantBits < 8;
  return options.maxError > 0 || (isNarrow && options.weightQuantBlock < 0 && !options.int8);
}

void checkOptions(const Options& options) {
  if (!options.int8 && options.maxError == 0) return;
  const char* name = options.int8 ? "int8" : "maxError";
  if (!(options.maxError >= 0))
    fail(Code::InvalidOption, cat("maxError is ", options.maxError, ", but must be 0 or more"));
  if (options.samples.empty())
    fail(Code::InvalidOption, cat(name, " needs samples"), "Give a few dozen real inputs with samples.");
  for (const auto& [isGiven, other] : {std::pair(options.fp16, "fp16"), std::pair(options.forTraining, "forTraining"),
                                       std::pair(options.benchmarkModel, "benchmarkModel")}) {
    if (isGiven) fail(Code::InvalidOption, cat(name, " cannot be combined with ", other));
  }
}

CalibrationReport calibrate(Trials& trials, Rewriter& rewriter, LayerSettings& settings) {
  if (const size_t count = trials.learnt() + trials.setAside(); count < kEnoughSamples) {
    rewriter.graph().remark(
        {.code = Code::FewSamples,
         .message = cat("Compression learnt from only ", trials.learnt(), trials.learnt() == 1 ? " sample" : " samples",
                        ", so other inputs may fare worse",
                        trials.setAside() == 0 ? ", and its error is that on the same ones." : "."),
         .hint = cat("Give ", kEnoughSamples, " or more."),
         .severity = Severity::Warning});
  }
  return Calibrator(trials, rewriter, settings).run();
}

}  // namespace tomnn::calibration
