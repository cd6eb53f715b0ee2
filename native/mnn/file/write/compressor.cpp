#include "mnn/file/write/compressor.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "mnn/file/write/half_weights.hpp"
#include "mnn/file/write/source_name.hpp"
#include "mnn/ops/ops.hpp"
#include "mnn/target/int8_kernels.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

constexpr size_t kReportedLayers = 5;

double relativeErrorOf(const kernels::Loss& squares) {
  if (squares.error == 0) return 0;
  const double error = std::sqrt(squares.error / squares.weights);
  return std::isfinite(error) ? error : 1;
}

}  // namespace

Quantization quantizationOf(const WeightChoices& choices, int64_t channels, int64_t kernelArea,
                            const Options& options) {
  const int64_t block = choices.block.value();
  const bool inBlocks = block > 0 && block % kBlockMultiple == 0 && channels % block == 0;
  const int64_t groupChannels = inBlocks ? block : channels;
  return {.bits = safeWidthOfCodes(static_cast<int>(choices.bits.value()), groupChannels, kernelArea),
          .groupLength = groupChannels * kernelArea,
          .asymmetric = choices.asymmetric.value(),
          .halfScales = options.weightQuantScaleBit == 16,
          .refined = options.hqq && choices.asymmetric.value()};
}

bool needsFloatWeights(const Node& layer, int64_t channels, int64_t kernelArea) {
  if (!layer.is(mnn_op::Convolution) || kernelArea != 1 || !leavesAThreadIdle(channels)) return false;
  const std::optional<int64_t> count = layer.operand(0)->type.count();
  return !count || *count / channels >= kFewestSharedPixels;
}

Compressor::Compressor(const Options& options, const LayerSettings& settings) : options_(options), choices_(settings) {
  const int bits = options.weightQuantBits;
  if (bits != 0 && (bits < 2 || bits > 8)) {
    fail(Code::InvalidOption, cat("weightQuantBits is ", bits, ", but must be 0, or from 2 to 8"));
  }
  if (options.weightQuantScaleBit != 16 && options.weightQuantScaleBit != 32) {
    fail(Code::InvalidOption, cat("weightQuantScaleBit is ", options.weightQuantScaleBit, ", but must be 16 or 32"));
  }
  if (options.benchmarkModel && (makesHalves() || quantizes())) {
    fail(Code::InvalidOption, "benchmarkModel leaves the weights out, so there are none to compress",
         "MNN's benchmark tool fills in float weights, and has a switch of its own to time them as int8.");
  }
}

WeightChoices Compressor::choicesFor(const Layer& convolution) {
  const WeightChoices own = choices_.of(convolution);
  return {options_.fp16 ? 0 : own.bits.value_or(options_.weightQuantBits),
          own.asymmetric.value_or(options_.weightQuantAsymmetric), own.block.value_or(options_.weightQuantBlock)};
}

PayloadPtr Compressor::toHalves(const ConstantPtr& weights, const Layer& layer) {
  PayloadPtr& halves = halves_[weights->identity()];
  if (!halves) {
    layers_.push_back(std::make_shared<LayerLoss>(LayerLoss{sourceNameOf(layer), layer.node.origins}));
    halves = roundedToHalves(weights, *layers_.back());
    savedBytes_ += storedBytesOf(*weights) - static_cast<int64_t>(halves->byteSize());
  }
  if (!layer.node.is(op::Constant)) noteChoice(layer, {.bits = kHalfBits});
  return halves;
}

Record Compressor::quantize(const ConstantPtr& weights, int64_t channels, int64_t kernelArea, const Layer& layer,
                            const WeightChoices& choices) {
  CodedPtr coded = std::dynamic_pointer_cast<const CodedWeights>(weights);
  if (!coded) {
    const Quantization how = quantizationOf(choices, channels, kernelArea, options_);
    coded = std::make_shared<CodedWeights>(weights, how, sourceNameOf(layer));
  }
  const int64_t block = coded->how.groupLength / kernelArea;
  if (choices.block > 0 && block != choices.block && block == channels) ++layersWithoutBlocks_;
  count(coded, layer);
  noteChoice(layer, {.bits = coded->how.bits,
                     .block = block == channels ? 0 : block,
                     .asymmetric = coded->how.asymmetric,
                     .int8 = layer.node.result()->codes.has_value()});
  return quantized(coded_.at(coded->identity()));
}

void Compressor::count(const PackedCodes& table, const Layer& layer) {
  const Quantization& how = table.weights->how;
  count(table.weights, layer);
  noteChoice(layer, {table.weights->loss->name, how.bits, how.groupLength, how.asymmetric});
}

void Compressor::count(const CodedPtr& weights, const Layer& layer) {
  if (!coded_.try_emplace(weights->identity(), weights).second) return;
  weights->loss->origins = layer.node.origins;
  layers_.push_back(weights->loss);
  savedBytes_ += weights->sourceBytes - static_cast<int64_t>(weights->how.bytesOf(weights->count()));
}

void Compressor::noteChoice(const Layer& layer, LayerChoice choice) {
  if (choice.name.empty()) choice.name = sourceNameOf(layer);
  if (namesOfChosen_.insert(choice.name).second) chosen_.push_back(std::move(choice));
}

std::vector<Diagnostic> Compressor::remarks(const Graph& graph) const {
  std::vector<Diagnostic> remarks;
  if (makesHalves() || quantizes()) remarks.push_back(summary());
  remarkOnIdleOptions(remarks);
  for (const auto& held : layers_) {
    const LayerLoss& layer = *held;
    const uint64_t clamped = layer.clampedWeights + layer.clampedScales;
    if (clamped == 0) continue;
    const bool inScales = layer.clampedScales > 0;
    std::vector<Diagnostic> overflow{
        {.code = Code::HalfOverflow,
         .message = cat("fp16 cannot hold ", clamped, " of the ", inScales ? "scales" : "values", " of '", layer.name,
                        "', which became 65504 or -65504."),
         .hint = inScales ? "Set weightQuantScaleBit to 32." : "If the results suffer, convert without compression.",
         .severity = Severity::Warning}};
    graph.locate(overflow, layer.origins);
    remarks.push_back(std::move(overflow.front()));
  }
  return remarks;
}

std::optional<CompressionReport> Compressor::report() const {
  if (!makesHalves() && !quantizes()) return std::nullopt;
  // A layer of the source may have been split into several.
  std::map<std::string_view, kernels::Loss> bySource;
  for (const auto& held : layers_) {
    const LayerLoss& layer = *held;
    bySource[layer.name].error += layer.squares.error;
    bySource[layer.name].weights += layer.squares.weights;
  }
  std::vector<LayerError> largest;
  for (const auto& [name, squares] : bySource) {
    const double error = relativeErrorOf(squares);
    const auto place = std::ranges::find_if(largest, [&](const auto& other) { return other.relativeError < error; });
    if (error > 0) largest.insert(place, {std::string(name), error});
    if (largest.size() > kReportedLayers) largest.pop_back();
  }
  return CompressionReport{static_cast<uint64_t>(std::max<int64_t>(savedBytes_, 0)), std::move(largest), chosen_};
}

// Scripts pass these together with whatever else, so they are no error.
void Compressor::remarkOnIdleOptions(std::vector<Diagnostic>& remarks) const {
  const auto warn = [&](std::string message) {
    remarks.push_back({.code = Code::Compressed, .message = std::move(message), .severity = Severity::Warning});
  };
  const bool tunesCodes = options_.hqq || options_.weightQuantBlock > 0 || options_.weightQuantScaleBit != 32;
  if (tunesCodes && !quantizes()) {
    warn("hqq, weightQuantBlock and weightQuantScaleBit have no effect, since no weights are being quantised.");
  } else if (options_.hqq && !options_.weightQuantAsymmetric) {
    warn("hqq has no effect on symmetric codes, and weightQuantAsymmetric is off.");
  }
}

Diagnostic Compressor::summary() const {
  Diagnostic note{.code = Code::Compressed, .severity = Severity::Note};
  if (layers_.empty()) {
    note.message = "Compression was asked for, but the model has no weights that it applies to.";
    return note;
  }
  const std::string form = makesHalves()                            ? "rounded to fp16"
                           : options_.int8 || options_.maxError > 0 ? "quantised"
                           : choices_.empty() ? cat("quantised to ", options_.weightQuantBits, " bits")
                                              : "quantised as compressionParamsFile says";
  note.message = cat("Weights are ", form, ", so the results differ from the source model's.");
  const auto isWider = [&](const LayerChoice& layer) { return layer.bits > options_.weightQuantBits; };
  if (const auto wider = std::ranges::count_if(chosen_, isWider); wider > 0 && form.ends_with("bits"))
    note.message += cat(" Of the ", chosen_.size(), " layers, ", wider, " have more bits.");
  if (makesHalves() && (options_.weightQuantBits != 0 || !choices_.empty()))
    note.hint = "fp16 wins over weightQuantBits.";
  if (layersWithoutBlocks_ > 0) {
    note.hint = cat("Blocks must be a multiple of ", kBlockMultiple, " that divides the input channels; in ",
                    layersWithoutBlocks_, " of the layers each output channel is one block instead.");
  }
  return note;
}

}  // namespace tomnn
