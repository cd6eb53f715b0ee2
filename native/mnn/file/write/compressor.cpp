#include "mnn/file/write/compressor.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "mnn/file/write/half_weights.hpp"
#include "mnn/file/write/source_name.hpp"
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
    halves = roundedToHalves(weights, addLayer(layer));
    countSaving(*weights, halves->byteSize());
  }
  return halves;
}

Record Compressor::quantize(const ConstantPtr& weights, int64_t channels, int64_t kernelArea, const Layer& layer,
                            const WeightChoices& choices) {
  const int64_t block = choices.block.value();
  const bool inBlocks = block > 0 && block % kBlockMultiple == 0 && channels % block == 0;
  if (block > 0 && !inBlocks) ++layersWithoutBlocks_;
  const Quantization how{.bits = static_cast<int>(choices.bits.value()),
                         .groupLength = (inBlocks ? block : channels) * kernelArea,
                         .asymmetric = choices.asymmetric.value(),
                         .halfScales = options_.weightQuantScaleBit == 16,
                         .refined = options_.hqq && choices.asymmetric.value()};
  const uint64_t key = Hash().add(weights->identity()).add(how.groupLength).add(2 * how.bits + how.asymmetric).value();
  if (!quantized_.contains(key)) {
    const Record& table = quantized_.emplace(key, quantized(weights, how, addLayer(layer))).first->second;
    countSaving(*weights, payloadOf(table, "buffer")->byteSize() + payloadOf(table, scalesFieldOf(table))->byteSize());
  }
  return quantized_.at(key);
}

std::vector<Diagnostic> Compressor::remarks(const Graph& graph) const {
  std::vector<Diagnostic> remarks;
  if (makesHalves() || quantizes()) remarks.push_back(summary());
  remarkOnIdleOptions(remarks);
  for (const LayerLoss& layer : layers_) {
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
  for (const LayerLoss& layer : layers_) {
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
  return CompressionReport{static_cast<uint64_t>(std::max<int64_t>(savedBytes_, 0)), std::move(largest)};
}

LayerLoss& Compressor::addLayer(const Layer& layer) {
  layers_.push_back({sourceNameOf(layer), layer.node.origins});
  return layers_.back();
}

void Compressor::countSaving(const Constant& weights, uint64_t storedBytes) {
  const Encoding* encoding = weights.encoding();
  const bool wasHalf = encoding != nullptr && encoding->kind == Encoding::Kind::Half;
  savedBytes_ += weights.byteSize() / (wasHalf ? 2 : 1) - static_cast<int64_t>(storedBytes);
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
  const std::string form = makesHalves()      ? "rounded to fp16"
                           : choices_.empty() ? cat("quantised to ", options_.weightQuantBits, " bits")
                                              : "quantised as compressionParamsFile says";
  note.message = cat("Weights are ", form, ", so the results differ from the source model's.");
  if (makesHalves() && (options_.weightQuantBits != 0 || !choices_.empty()))
    note.hint = "fp16 wins over weightQuantBits.";
  if (layersWithoutBlocks_ > 0) {
    note.hint = cat("Blocks must be a multiple of ", kBlockMultiple, " that divides the input channels; in ",
                    layersWithoutBlocks_, " of the layers each output channel is one block instead.");
  }
  return note;
}

}  // namespace tomnn
