#include "check/check.hpp"
#include "report.hpp"
#include "support/json.hpp"

namespace tomnn {
namespace {

using json::Object;

std::string outputJson(const CheckReport::Output& output) {
  Object object;
  object.addText("name", output.name).add("error", json::number(output.error));
  return object.addFlag("passed", output.passed).text();
}

std::string divergenceJson(const CheckReport::Divergence& divergence) {
  Object object;
  object.addText("tensor", divergence.tensor).addText("node", divergence.node).addText("op", divergence.op);
  return object.add("error", json::number(divergence.error)).text();
}

std::string layerJson(const CheckReport::Layer& layer) {
  return Object().addText("name", layer.name).add("error", json::number(layer.error)).text();
}

std::string compressionJson(const CheckReport::Compression& compression) {
  Object object;
  object.add("error", json::number(compression.error));
  return object.add("layers", json::array(compression.layers, layerJson)).text();
}

const char* nameOf(CheckReport::Verdict verdict) {
  if (verdict == CheckReport::Verdict::Passed) return "passed";
  return verdict == CheckReport::Verdict::Failed ? "failed" : "not-checked";
}

}  // namespace

std::string toJson(const CheckReport& report) {
  Object object;
  object.addText("verdict", nameOf(report.verdict)).addText("against", report.isAgainstAnswers ? "answers" : "source");
  object.add("threshold", json::number(report.threshold)).add("outputs", json::array(report.outputs, outputJson));
  object.add("divergence", report.divergence ? divergenceJson(*report.divergence) : "null");
  object.add("compression", report.compression ? compressionJson(*report.compression) : "null");
  return object.add("diagnostics", toJson(report.diagnostics)).text();
}

}  // namespace tomnn
