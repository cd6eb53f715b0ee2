#include "api/sampled.hpp"

#include "api/calibrate/calibrate.hpp"
#include "api/check/program_of.hpp"
#include "api/repair/repair.hpp"
#include "api/stages.hpp"
#include "eval/trouble.hpp"
#include "mnn/compress/widen_small_layers.hpp"
#include "mnn/file/write/compressor.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

[[noreturn]] void refuseToLearn(check::SourceFailure failure) {
  Diagnostic& reason = failure.diagnostics.front();
  reason.message = cat("compression cannot learn from the samples: ", reason.message);
  reason.hint = "Leave out a sample that the model does not take. weightQuantBits also works without any.";
  throw Failure(std::move(failure.diagnostics));
}

}  // namespace

Sampled::Sampled(FileSystem& files, const std::string& path, const Options& options, const Observer& observer)
    : options_(options), observer_(observer) {
  const bool learns =
      !options.samples.empty() && !options.fp16 && (asksForCodes(options) || !options.compressionParamsFile.empty());
  if (!learns && options.precision != "low") return;
  source_ = importChecked(files, path, options, {});
  program_ = check::programOf(source_);
  samples_.emplace(files, options, *program_, !learns);
  if (learns) trials_.emplace(*program_, *samples_, options.maxError > 0, observer);
}

void Sampled::beforeLowering(LayerSettings& settings) {
  try {
    if (trials_ && options_.maxError > 0 && !source_.net) calibration::budgetTables(*trials_, options_, settings);
  } catch (const check::SourceFailure& failure) {
    refuseToLearn(failure);
  }
}

void Sampled::compress(Graph& graph, LayerSettings& settings, Report& report) {
  if (!options_.int8 && !(trials_ && calibration::choosesBits(options_))) widenSmallLayers(graph, options_, settings);
  Rewriter rewriter(graph, options_, Builder::Folding::None);
  try {
    if (trials_) report.calibration = calibration::calibrate(*trials_, rewriter, settings);
  } catch (const check::SourceFailure& failure) {
    refuseToLearn(failure);
  }
}

void Sampled::afterLowering(ImportedModel& model, LayerSettings& settings, Report& report) {
  Graph& graph = *model.graph;
  if (!samples_ && !options_.samples.empty()) {
    graph.remark({.code = Code::UnusedSamples,
                  .message = "The samples were not used: only quantisation and precision low run the model on them.",
                  .severity = Severity::Warning});
  }
  const bool prepares = !options_.mean.empty() || !options_.std.empty() || options_.channelOrder != "rgb";
  if (prepares && !options_.imageInput && !(samples_ && samples_->hasPictures())) {
    graph.remark({.code = Code::UnusedSamples,
                  .message = "mean, std and channelOrder were not used: they prepare only samples that are pictures.",
                  .hint = "imageInput makes them a part of the model.",
                  .severity = Severity::Warning});
  }
  // First, since the repair must see the file as it will be.
  compress(graph, settings, report);
  if (options_.precision != "low") return;
  if (model.net) {
    return graph.remark({.code = Code::NotRepaired,
                         .message = "A model that is already in MNN's format is not repaired for fp16.",
                         .hint = "Convert its source. The check tells whether this file needs it.",
                         .severity = Severity::Warning});
  }
  Rewriter rewriter(graph, options_, Builder::Folding::None);
  report.repair = repairForHalves(rewriter, settings, program_->graph(), *samples_, observer_);
}

}  // namespace tomnn
