#include "api/check/losses.hpp"

#include <algorithm>

#include "api/check/findings.hpp"
#include "support/text.hpp"

namespace tomnn::check {
namespace {

constexpr size_t kReportedLayers = 10;
constexpr size_t kNamedLayers = 3;

// JSON's `error` is a number here.
double finite(double error) { return error == kIncomparable ? 1 : error; }

const char* remedyFor(LossKind kind) {
  switch (kind) {
    case LossKind::Activations: return "Calibrate the scales on more typical inputs, or leave those layers in floats";
    case LossKind::Codes:
      return "Use more bits (weightQuantBits), smaller blocks (weightQuantBlock), hqq or fp16, or leave those layers "
             "in "
             "floats (compressionParamsFile)";
    case LossKind::Halves: return "Convert without compression";
    default: return "Convert without useGeluApproximation";
  }
}

}  // namespace

LossKind LossRules::kindOf(const Precision& inFile, const SourceLayer& layer, const Program& source) const {
  if (layer.hasAnyOf(scaledSources) || (inFile.roundsActivations && !sourceRoundsActivations))
    return LossKind::Activations;
  const Precision inSource = layer.precision(source);
  if (inFile.codeBits < inSource.codeBits) return LossKind::Codes;
  if (inFile.hasHalves && !inSource.hasHalves) return LossKind::Halves;
  return inFile.hasTanhGelu && (asksForGeluApproximation || !inSource.hasTanhGelu) ? LossKind::Gelu : LossKind::None;
}

void describeLosses(CheckReport& report, std::vector<LossyLayer> layers) {
  double atOutputs = 0;
  for (const CheckReport::Output& output : report.outputs) atOutputs = std::max(atOutputs, finite(output.error));
  std::ranges::stable_sort(layers, std::greater(), [](const LossyLayer& layer) { return finite(layer.error); });
  for (const LossyLayer& layer : layers) {
    std::optional<CheckReport::Loss>& loss = isCompression(layer.kind) ? report.compression : report.approximation;
    if (!loss) loss = CheckReport::Loss{.error = atOutputs, .layers = {}};
    // One node of the source may be several layers of the file.
    if (loss->layers.size() < kReportedLayers &&
        std::ranges::count(loss->layers, layer.node.name, &CheckReport::Layer::name) == 0)
      loss->layers.push_back({layer.node.name, finite(layer.error)});
  }
}

void failByLoss(CheckReport& report, const std::vector<LossyLayer>& layers, double threshold, bool hasMadeUpInputs) {
  describeLosses(report, layers);
  const LossyLayer& worst =
      *std::ranges::max_element(layers, {}, [](const auto& layer) { return finite(layer.error); });
  const bool byCompression = isCompression(worst.kind);
  report.cause = byCompression ? CheckReport::Cause::Compression : CheckReport::Cause::Approximation;

  std::vector<std::string> named;
  for (const CheckReport::Layer& layer : (byCompression ? report.compression : report.approximation)->layers) {
    if (named.size() < kNamedLayers) named.push_back(cat("'", layer.name, "' (", percentOf(layer.error), ")"));
  }
  const auto excess = [](const CheckReport::Output& output) { return output.passed ? 0 : output.error; };
  const CheckReport::Output& output = *std::ranges::max_element(report.outputs, {}, excess);
  const std::string limit =
      output.error > threshold ? cat("the threshold is ", percentOf(threshold)) : "integers must be equal";
  failCheck(
      report,
      cat(byCompression ? "compression" : "the GELU approximation", " changes the output '", output.name, "' ",
          describeError(output.error), ", and ", limit, ". It changes these layers most: ", join(named, ", ")),
      {},
      cat(remedyFor(worst.kind), ". To accept the loss, raise threshold or convert without the check.",
          hasMadeUpInputs ? " Made-up inputs often overstate it: measure it on your own, with checkInputs." : ""));
}

}  // namespace tomnn::check
