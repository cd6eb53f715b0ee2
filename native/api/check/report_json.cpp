#include <algorithm>
#include <cmath>
#include <limits>

#include "api/check/check.hpp"
#include "support/json.hpp"
#include "support/report.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

using json::Object;

// Numbers are written as floats, which a share of a tiny answer may go beyond.
std::string errorJson(double error) {
  return json::number(std::isfinite(error) ? std::min<double>(error, std::numeric_limits<float>::max()) : error);
}

std::string inputJson(const CheckReport::Input& input) {
  Object object;
  object.addText("name", input.name).add("shape", json::array(input.shape, [](int64_t size) { return cat(size); }));
  return object.addText("origin", input.isGiven ? "given" : "made-up").text();
}

std::string outputJson(const CheckReport::Output& output) {
  Object object;
  object.addText("name", output.name).add("error", errorJson(output.error));
  return object.addFlag("passed", output.passed).text();
}

std::string divergenceJson(const CheckReport::Divergence& divergence) {
  Object object;
  object.addText("tensor", divergence.tensor).addText("node", divergence.node).addText("op", divergence.op);
  return object.add("error", errorJson(divergence.error)).text();
}

std::string layerJson(const CheckReport::Layer& layer) {
  return Object().addText("name", layer.name).add("error", errorJson(layer.error)).text();
}

std::string lossJson(const std::optional<CheckReport::Loss>& loss) {
  if (!loss) return "null";
  Object object;
  object.add("error", errorJson(loss->error));
  return object.add("layers", json::array(loss->layers, layerJson)).text();
}

const char* causeJson(std::optional<CheckReport::Cause> cause) {
  if (!cause) return "null";
  return cause == CheckReport::Cause::Compression ? R"("compression")" : R"("approximation")";
}

const char* nameOf(CheckReport::Verdict verdict) {
  if (verdict == CheckReport::Verdict::Passed) return "passed";
  return verdict == CheckReport::Verdict::Failed ? "failed" : "not-checked";
}

}  // namespace

std::string toJson(const CheckReport& report) {
  Object object;
  object.addText("verdict", nameOf(report.verdict)).addText("against", report.isAgainstAnswers ? "answers" : "source");
  object.add("threshold", json::number(report.threshold)).add("cause", causeJson(report.cause));
  object.add("inputs", json::array(report.inputs, inputJson)).add("outputs", json::array(report.outputs, outputJson));
  object.add("divergence", report.divergence ? divergenceJson(*report.divergence) : "null");
  object.add("compression", lossJson(report.compression)).add("approximation", lossJson(report.approximation));
  return object.add("diagnostics", toJson(report.diagnostics)).text();
}

}  // namespace tomnn
