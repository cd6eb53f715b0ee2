// The JSON form of reports.
#include "support/report.hpp"

#include <cmath>

#include "support/decimal.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

using json::array;
using json::Object;

std::string extentJson(const TensorReport::Extent& extent) {
  const auto* size = std::get_if<int64_t>(&extent);
  return size != nullptr ? cat(*size) : json::quoted(std::get<std::string>(extent));
}

// With no more digits than a float has.
std::string floatJson(float value) {
  std::string text;
  appendDecimal(text, value);
  return std::isfinite(value) ? text : "null";
}

std::string preprocessingJson(const Preprocessing& steps) {
  Object object;
  object.add("cropSize", steps.cropSize > 0 ? cat(steps.cropSize) : "null").add("mean", array(steps.mean, floatJson));
  object.add("meanFile", steps.meanFile.empty() ? "null" : json::quoted(steps.meanFile));
  return object.add("scale", floatJson(steps.scale))
      .add("otherSettings", array(steps.otherSettings, json::quoted))
      .text();
}

std::string tensorJson(const TensorReport& tensor) {
  Object object;
  object.addText("name", tensor.name).addText("type", tensor.type).addText("sourceType", tensor.sourceType);
  object.add("shape", tensor.shape ? array(*tensor.shape, extentJson) : "null").addText("layout", tensor.layout);
  if (tensor.preprocessing) object.add("preprocessing", preprocessingJson(*tensor.preprocessing));
  return object.text();
}

std::string countsJson(const OpCounts& counts) {
  Object object;
  for (const auto& [name, count] : counts) object.add(name, cat(count));
  return object.text();
}

std::string diagnosticJson(const Diagnostic& diagnostic) {
  Object object;
  object.addText("code", nameOf(diagnostic.code))
      .addText("severity", nameOf(diagnostic.severity))
      .addText("message", diagnostic.message);
  return object.addIfAny("hint", diagnostic.hint)
      .addIfAny("node", diagnostic.node)
      .addIfAny("op", diagnostic.op)
      .text();
}

std::string passJson(const PassReport& pass) {
  Object object;
  object.addText("name", pass.name).add("rewrites", cat(pass.rewrites));
  return object.add("nodesBefore", cat(pass.nodesBefore)).add("nodesAfter", cat(pass.nodesAfter)).text();
}

std::string layerJson(const LayerError& layer) {
  // JSON has no infinity.
  return Object()
      .addText("name", layer.name)
      .add("relativeError", cat(std::isfinite(layer.relativeError) ? layer.relativeError : 1.0))
      .text();
}

std::string passInfoJson(const PassInfo& pass) {
  Object object;
  object.addText("name", pass.name)
      .addText("stage", pass.stage)
      .addText("summary", pass.summary)
      .add("level", cat(pass.level));
  return object.addFlag("skippable", pass.skippable).addText("doneBy", pass.doneBy).text();
}

Object inspectionObject(const Inspection& inspection) {
  Object object;
  object.addText("format", inspection.format)
      .add("inputs", array(inspection.inputs, tensorJson))
      .add("outputs", array(inspection.outputs, tensorJson));
  object.add("sourceOps", countsJson(inspection.sourceOps)).add("sourceBytes", cat(inspection.sourceBytes));
  return object.add("diagnostics", toJson(inspection.diagnostics));
}

}  // namespace

std::string toJson(const Inspection& inspection) { return inspectionObject(inspection).text(); }

std::string toJson(const Report& report) {
  Object object = inspectionObject(report);
  object.add("ops", countsJson(report.ops))
      .add("modelBytes", cat(report.modelBytes))
      .add("weightBytes", cat(report.weightBytes));
  object.addFlag("needsModuleApi", report.needsModuleApi).add("passes", array(report.passes, passJson));
  Object fallbacks;
  fallbacks.add("opencl", array(report.cpuFallbacks.opencl, json::quoted))
      .add("metal", array(report.cpuFallbacks.metal, json::quoted));
  object.addText("oldestRuntime", report.oldestRuntime)
      .add("cpuFallbacks", fallbacks.text())
      .add("bytesByOp", countsJson(report.bytesByOp));
  if (!report.compression) return object.add("compression", "null").text();
  Object compression;
  compression.add("savedBytes", cat(report.compression->savedBytes))
      .add("largestErrors", array(report.compression->largestErrors, layerJson));
  return object.add("compression", compression.text()).text();
}

std::string toJson(const std::vector<Diagnostic>& diagnostics) { return array(diagnostics, diagnosticJson); }
std::string toJson(const std::vector<PassInfo>& passes) { return array(passes, passInfoJson); }

}  // namespace tomnn
