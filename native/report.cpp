// The JSON form of reports.
#include "report.hpp"

#include <cmath>

#include "support/text.hpp"

namespace tomnn {
namespace {

// The length of the well-formed UTF-8 sequence that the text starts with, or 0.
size_t sequenceLength(std::string_view text) {
  const auto byte = [&](size_t at) { return at < text.size() ? static_cast<unsigned char>(text[at]) : 0U; };
  const unsigned lead = byte(0);
  const size_t length = lead < 0x80 ? 1 : lead < 0xc2 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : lead < 0xf5 ? 4 : 0;
  for (size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xc0U) != 0x80) return 0;
  }
  const bool isOutOfRange = (lead == 0xe0 && byte(1) < 0xa0) || (lead == 0xed && byte(1) > 0x9f) ||
                            (lead == 0xf0 && byte(1) < 0x90) || (lead == 0xf4 && byte(1) > 0x8f);
  return isOutOfRange ? 0 : length;
}

std::string json(std::string_view text) {
  std::string out = "\"";
  while (!text.empty()) {
    const size_t length = sequenceLength(text);
    const auto first = static_cast<unsigned char>(text[0]);
    if (length == 0) {
      out += "\\ufffd";
    } else if (first < 0x20 || first == '"' || first == '\\') {
      out += {'\\', 'u', '0', '0', "0123456789abcdef"[first / 16], "0123456789abcdef"[first % 16]};
    } else {
      out += text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return out + '"';
}

class Object {
 public:
  Object& add(std::string_view name, const std::string& value) {
    members_.push_back(cat(json(name), ":", value));
    return *this;
  }
  Object& addText(std::string_view name, std::string_view text) { return add(name, json(text)); }
  Object& addIfAny(std::string_view name, std::string_view text) { return text.empty() ? *this : addText(name, text); }
  Object& addFlag(std::string_view name, bool flag) { return add(name, flag ? "true" : "false"); }
  std::string text() const { return cat("{", join(members_, ","), "}"); }

 private:
  std::vector<std::string> members_;
};

template <class Item>
std::string array(const std::vector<Item>& items, std::string (*toText)(const Item&)) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const Item& item : items) texts.push_back(toText(item));
  return cat("[", join(texts, ","), "]");
}

std::string extentJson(const TensorReport::Extent& extent) {
  const auto* size = std::get_if<int64_t>(&extent);
  return size != nullptr ? cat(*size) : json(std::get<std::string>(extent));
}

std::string tensorJson(const TensorReport& tensor) {
  Object object;
  object.addText("name", tensor.name).addText("type", tensor.type).addText("sourceType", tensor.sourceType);
  return object.add("shape", tensor.shape ? array(*tensor.shape, extentJson) : "null")
      .addText("layout", tensor.layout)
      .text();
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
  if (!report.compression) return object.add("compression", "null").text();
  Object compression;
  compression.add("savedBytes", cat(report.compression->savedBytes))
      .add("largestErrors", array(report.compression->largestErrors, layerJson));
  return object.add("compression", compression.text()).text();
}

std::string toJson(const std::vector<Diagnostic>& diagnostics) { return array(diagnostics, diagnosticJson); }
std::string toJson(const std::vector<PassInfo>& passes) { return array(passes, passInfoJson); }

}  // namespace tomnn
