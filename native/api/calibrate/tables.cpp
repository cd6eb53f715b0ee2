// At the best choice of bits each weight adds as much error as any other, so a table's share of the budget is its share
// of the weights.
#include <algorithm>

#include "api/calibrate/calibrate.hpp"
#include "eval/tensors.hpp"
#include "mnn/compress/quantize_constants.hpp"

namespace tomnn::calibration {

void budgetTables(Trials& trials, const Options& options, LayerSettings& settings) {
  constexpr size_t kProbedSamples = 8;
  constexpr int64_t kProbedBits = 5;
  // What is left is a margin for the samples that judge, since a table's bits are not chosen again.
  constexpr double kShareOfBudget = 0.8;
  constexpr double kLeastShare = 0.02;
  std::vector<Table> tables = tablesOf(trials.source().graph());
  std::erase_if(tables, [&](const Table& table) { return settingOf(table, settings) != nullptr; });
  if (tables.empty()) return;
  std::vector<Probe> probes;
  for (const Table& table : tables) {
    const CodedPtr coded = table.coded(kProbedBits, options.weightQuantBlock, options);
    const ConstantPtr rounded = check::tagged(coded->reshaped(table.value->constant()->dims()), Layout::NCHW);
    probes.push_back({table.value->producer(), [value = table.value, rounded](check::Run& run, const Node& node) {
                        if (&node == value->producer()) run.valueOf(value) = rounded;
                      }});
  }
  const std::vector<double> errors = trials.errorsOf(trials.source(), probes, kProbedSamples);
  for (size_t i = 0; i < tables.size(); ++i) {
    const Table& table = tables[i];
    const double allowed = kShareOfBudget * std::max(table.share, kLeastShare) * options.maxError * options.maxError;
    const auto levels = [](int64_t bits) { return static_cast<double>((1 << bits) - 1); };
    const double unit = levels(table.coded(kProbedBits, 0, options)->how.bits);
    int64_t bits = options.int8 && options.weightQuantBits == 0 ? 8 : std::max(options.weightQuantBits, 2);
    while (bits <= 8 && errors[i] * unit * unit > allowed * levels(bits) * levels(bits)) ++bits;
    settings.push_back({.name = table.name, .choices = {bits > 8 ? kHalfBits : bits}, .isOfTable = true});
  }
}

}  // namespace tomnn::calibration
