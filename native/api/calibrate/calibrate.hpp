// Compression that learns from samples: of the weights, of the activations with `int8`, and within `maxError`.
#pragma once

#include "api/calibrate/trials.hpp"
#include "compress/layer_settings.hpp"
#include "passes/rewriter.hpp"

namespace tomnn::calibration {

// Fails with Code::InvalidOption where these options lack samples, or contradict others.
void checkOptions(const Options& options);

// Whether the samples decide how many bits each layer gets.
bool choosesBits(const Options& options);

// Before lowering: adds a setting for each of the source's tables, with the fewest bits that its share of `maxError`
// allows.
void budgetTables(Trials& trials, const Options& options, LayerSettings& settings);

// Of a graph that is laid out. Fails with Code::OverBudget when nothing meets `maxError`.
CalibrationReport calibrate(Trials& trials, Rewriter& rewriter, LayerSettings& settings);

}  // namespace tomnn::calibration
