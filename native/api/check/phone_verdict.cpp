#include "api/check/phone_verdict.hpp"

#include <algorithm>
#include <ranges>

#include "api/check/findings.hpp"
#include "api/check/phone_run.hpp"
#include "api/check/source_layer.hpp"
#include "ops/constants/recipes.hpp"
#include "support/text.hpp"

namespace tomnn::check {
namespace {

struct PhoneJudge {
  const Pair& pair;
  const Constants& inputs;
  const Comparison& inFloat32;
  double threshold;
  NodeSet halfOps = halfOpsOf(pair.file);

  std::vector<double> errorsOn(const Phone& phone, const Constants& expected) const {
    const Constants actual = runOnPhone(pair.file, pair.source.graph(), inputs, phone);
    std::vector<double> errors(expected.size(), kIncomparable);
    for (size_t i = 0; i < actual.size(); ++i) {
      const bool isFlat = expected[i]->dims() == Ints{actual[i]->count()};
      errors[i] = errorOnPhone(isFlat ? recipe::reshaped(actual[i], expected[i]->dims()) : actual[i], expected[i]);
    }
    return errors;
  }

  // With those tensors as halves, and all others in float32.
  bool survives(std::span<const Overflow> overflows) const {
    Phone partly;
    for (const Overflow& overflow : overflows) {
      partly.halfOps.insert(overflow.node);
      for (const Use& use : overflow.node->result()->uses()) partly.halfOps.insert(use.node);
    }
    std::erase_if(partly.halfOps, [&](const Node* node) { return !halfOps.contains(node); });
    return partly.halfOps.empty() || std::ranges::max(errorsOn(partly, inFloat32.actual)) <= threshold;
  }

  // The first that spoils an output, together with those before it. A mask's does not.
  const Overflow* harmfulOverflow() const {
    const std::span<const Overflow> all = inFloat32.overflows;
    if (survives(all)) return nullptr;
    return &*std::partition_point(all.begin(), all.end() - 1,
                                  [&](const Overflow& last) { return survives({all.data(), &last + 1}); });
  }

  // Names its layer in the diagnostic too.
  std::string describe(const Overflow& overflow, Diagnostic& into) const {
    const Value* inSource = pair.anchors.sourceValueAfter(*overflow.node);
    const SourceNode node = inSource != nullptr ? SourceLayer(*inSource, nullptr).principal() : SourceNode();
    into.node = node.name;
    into.op = node.op;
    // Any other name is one that the writer made up.
    const std::string& name = overflow.node->result()->name;
    const bool isTheUsers = inSource != nullptr && inSource->name == name;
    return cat(isTheUsers ? cat("The tensor '", name, "'") : "A tensor in this layer", " reaches ", overflow.peak,
               " on these inputs, and fp16 ends at 65504.");
  }

  void warnOfOverflow(CheckReport& report) const {
    const Overflow* overflow = harmfulOverflow();
    if (overflow == nullptr) return;
    Diagnostic& warning = report.diagnostics.emplace_back(
        Diagnostic{.code = Code::HalfOverflow,
                   .hint = "Phones compute in fp16 at low precision, where that spoils the outputs. Converting with "
                           "precision low and samples repairs it.",
                   .severity = Severity::Warning});
    warning.message = describe(*overflow, warning);
  }

  void judge(CheckReport& report, bool isLow, bool savesMemory) const {
    const std::vector<double> errors = errorsOn({isLow ? halfOps : NodeSet(), savesMemory}, inFloat32.expected);
    for (size_t i = 0; i < errors.size(); ++i)
      report.outputs[i] = {report.outputs[i].name, errors[i], errors[i] <= threshold};
    const auto worst = std::ranges::max_element(report.outputs, {}, &CheckReport::Output::error);
    if (worst->passed) return;
    const bool isMemory =
        savesMemory && (!isLow || std::ranges::max(errorsOn({halfOps}, inFloat32.expected)) <= threshold);
    failCheck(report,
              cat(isMemory ? "in low-memory mode" : "at low precision", " the output '", worst->name, "' differs ",
                  describeError(worst->error), ", and phoneThreshold is ", percentOf(threshold), "."),
              {},
              isMemory
                  ? "That mode quantises the input of each convolution with quantised weights. Use normal memory."
                  : "Convert with precision low and samples like these inputs, or run the model at high precision.");
    report.cause = isMemory ? CheckReport::Cause::Memory : CheckReport::Cause::Precision;
    Diagnostic& failure = report.diagnostics.back();
    if (const Overflow* overflow = isMemory ? nullptr : harmfulOverflow())
      failure.message += cat(" ", describe(*overflow, failure));
  }
};

}  // namespace

void judgeOnPhone(CheckReport& report, const Pair& pair, const Constants& inputs, const Comparison& inFloat32,
                  const Options& options) {
  const bool isLow = options.precision == "low";
  const bool savesMemory = options.memory == "low" && pair.file.precision().codeBits < Precision::kFloatBits;
  if (report.verdict != CheckReport::Verdict::Passed || inFloat32.actual.empty()) return;
  if (!isLow && !savesMemory && inFloat32.overflows.empty()) return;
  const PhoneJudge judge{pair, inputs, inFloat32, std::max(options.threshold, options.phoneThreshold)};
  if (!isLow) judge.warnOfOverflow(report);
  if (!isLow && !savesMemory) return;
  report.threshold = judge.threshold;
  judge.judge(report, isLow, savesMemory);
}

}  // namespace tomnn::check
