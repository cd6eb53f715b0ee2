#include "compress/compression_params.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <unordered_map>

#include "support/decimal.hpp"
#include "support/protobuf.hpp"
#include "support/text.hpp"
#include "vfs/json_scanner.hpp"

namespace tomnn {
namespace {

// The value of one field, in either form.
class Field {
 public:
  using Visit = std::function<void(std::string_view name, Field& field)>;
  // A message's fields by their numbers, from 1, in JSON's spelling.
  using Names = std::initializer_list<std::string_view>;

  virtual ~Field() = default;
  // Offers each item of a repeated field on its own. A field that is not read is skipped.
  virtual void message(Names names, const Visit& visit) = 0;
  virtual std::string text() = 0;
  // `members` are an enum's.
  virtual int64_t integer(Names members = {}) = 0;
  virtual void appendTo(Floats& values) = 0;
};

class WireField final : public Field {
 public:
  WireField(const protobuf::Reader& reader, bool isRoot) : reader_(reader), isRoot_(isRoot) {}

  void message(Names names, const Visit& visit) override {
    for (protobuf::Reader inner = isRoot_ ? reader_ : reader_.message(); inner.next();) {
      WireField field(inner, false);
      if (inner.field() >= 1 && inner.field() <= names.size()) visit(names.begin()[inner.field() - 1], field);
    }
  }
  std::string text() override { return reader_.text(); }
  int64_t integer(Names /*members*/) override { return reader_.integer(); }
  void appendTo(Floats& values) override { reader_.appendTo(values); }

 private:
  const protobuf::Reader& reader_;
  bool isRoot_;
};

class JsonField final : public Field {
 public:
  explicit JsonField(mnn_file::JsonScanner& scanner) : scanner_(scanner) {}

  void message(Names names, const Visit& visit) override {
    scanner_.expect('{');
    for (bool first = true; scanner_.more('}', first);) {
      const std::string name = inCamelCase(scanner_.text());
      // A mistyped name would otherwise leave a layer as it is without a word.
      if (name.empty() || std::ranges::find(names, name) == names.end()) {
        scanner_.refuse(cat("there is no field '", name, "' here"),
                        suggestNearest(name, std::vector<std::string>(names.begin(), names.end())));
      }
      scanner_.expect(':');
      if (!scanner_.take('[')) {
        offer(name, visit);
        continue;
      }
      for (bool firstItem = true; scanner_.more(']', firstItem);) offer(name, visit);
    }
  }
  std::string text() override { return scanner_.text(); }
  int64_t integer(Names members) override {
    const std::string& word = scanner_.word();
    if (const auto* member = std::ranges::find(members, word); member != members.end()) return member - members.begin();
    const std::optional<float> number = parseDecimal(word);
    if (!number || !(std::abs(*number) <= 0x1p31F) || *number != std::trunc(*number))
      scanner_.refuse(cat("'", word, "' is no value of this field"));
    return static_cast<int64_t>(*number);
  }
  void appendTo(Floats& values) override {
    const std::optional<float> number = parseDecimal(scanner_.word());
    if (!number) scanner_.refuse("expected a number");
    values.push_back(*number);
  }

 private:
  static std::string inCamelCase(std::string name) {
    for (size_t at = name.find('_'); at != std::string::npos && at + 1 < name.size(); at = name.find('_', at + 1)) {
      name.erase(at, 1);
      if (name[at] >= 'a' && name[at] <= 'z') name[at] = static_cast<char>(name[at] - 'a' + 'A');
    }
    return name;
  }

  void offer(std::string_view name, const Visit& visit) {
    const bool isNull = scanner_.peek() == 'n';
    const uint64_t start = scanner_.position();
    if (isNull && scanner_.word() != "null") scanner_.refuse("expected a value");
    if (!isNull) visit(name, *this);
    if (scanner_.position() == start) scanner_.skipValue();
  }

  mnn_file::JsonScanner& scanner_;
};

bool flagOf(Field& field) { return field.integer({"false", "true"}) != 0; }

// A layer as the file has it.
struct Entry {
  LayerSetting setting;
  std::string outputName;
  int inputs = 0;
  int weights = 0;
  int outputs = 0;
};

std::string readActivation(Field& message, Calibration& range) {
  std::string tensor;
  message.message({"name", "bits", "scales", "zeroPoint", "clampMin", "clampMax"}, [&](auto name, Field& field) {
    if (name == "name") tensor = field.text();
    if (name == "scales") field.appendTo(range.scales);
    if (name == "zeroPoint") range.zero = field.integer();
    if (name == "clampMin") range.low = field.integer();
    if (name == "clampMax") range.high = field.integer();
  });
  return tensor;
}

void readWeights(Field& message, LayerSetting& layer) {
  message.message({"name", "bits", "scales", "clampMin", "clampMax", "asymmetric", "blockSize"},
                  [&](auto name, Field& field) {
                    if (name == "bits") layer.choices.bits = field.integer();
                    if (name == "scales") field.appendTo(layer.weights.scales);
                    if (name == "clampMin") layer.weights.low = field.integer();
                    if (name == "clampMax") layer.weights.high = field.integer();
                    if (name == "asymmetric") layer.choices.asymmetric = flagOf(field);
                    if (name == "blockSize") layer.choices.block = field.integer();
                  });
}

// Only the first tensor of each kind counts, as in MNNConvert.
Entry readLayer(Field& message) {
  Entry entry;
  LayerSetting& layer = entry.setting;
  message.message({"input", "weight", "output", "method", "winoParams", "opName", "subgraphName", "conv"},
                  [&](auto name, Field& field) {
                    if (name == "input" && entry.inputs++ == 0) readActivation(field, layer.input);
                    if (name == "weight" && entry.weights++ == 0) readWeights(field, layer);
                    if (name == "output" && entry.outputs++ == 0)
                      entry.outputName = readActivation(field, layer.output);
                    if (name == "opName") layer.name = field.text();
                    if (name == "subgraphName") layer.subgraph = field.text();
                  });
  return entry;
}

void readAlgorithm(Field& message, std::vector<Entry>& entries) {
  message.message({"type", "quantParams", "pruneParams"}, [&](auto name, Field& field) {
    if (name == "pruneParams" || (name == "type" && field.integer({"QUANTIZE", "PRUNE"}) != 0)) {
      fail(Code::InvalidOption, "it asks for pruning, and tomnn neither removes channels nor writes sparse weights",
           "Leave that algorithm out. The pruned weights are zeros, so the results stay the same.");
    }
    if (name != "quantParams") return;
    field.message({"roundMode", "", "", "layer"}, [&](auto innerName, Field& inner) {
      if (innerName == "layer") entries.push_back(readLayer(inner));
    });
  });
}

bool isUsable(const Calibration& range, bool isOfWeights) {
  const auto isScale = [&](float scale) { return (std::isnormal(scale) && scale > 0) || (isOfWeights && scale == 0); };
  return (isOfWeights ? !range.scales.empty() : range.scales.size() == 1) &&
         std::ranges::all_of(range.scales, isScale) && range.low >= -128 && range.low < range.high &&
         range.high <= 127 && range.zero >= -128 && range.zero <= 127;
}

LayerSetting settled(Entry entry, bool isGuide) {
  LayerSetting& layer = entry.setting;
  layer.hasScales = !isGuide && entry.outputs > 0;
  if (layer.hasScales) layer.name = std::move(entry.outputName);
  if (layer.name.empty()) fail(Code::InvalidOption, "a layer has neither an opName nor an output with a name");
  const auto refuse = [&](std::string_view problem) {
    fail(Code::InvalidOption, cat("the layer '", layer.name, "' ", problem));
  };
  const int64_t bits = layer.choices.bits.value_or(0);
  if (bits != 0 && bits != kHalfBits && (bits < 2 || bits > 8))
    refuse(cat("has ", bits, " bits, but must have 0, 16, or from 2 to 8"));
  if (layer.hasScales &&
      !(isUsable(layer.input, false) && isUsable(layer.weights, true) && isUsable(layer.output, false)))
    refuse("needs positive scales for its input, weight and output, and zero points and bounds from -128 to 127");
  return std::move(layer);
}

// MNNConvert names the layers that it makes after the tensor that they stand for.
std::string_view withoutSuffix(std::string_view name) {
  return name.substr(0, std::min(name.find("__matmul_converted"), name.find("__group__")));
}

}  // namespace

LayerSettings readCompressionParams(const File& file, bool mayBeEmpty) {
  std::vector<Entry> entries;
  bool isGuide = false;
  const auto readRoot = [&](Field&& root) {
    root.message({"version", "algo", "mnnUuid", "forGuide"}, [&](auto name, Field& field) {
      if (name == "algo") readAlgorithm(field, entries);
      if (name == "forGuide") isGuide = flagOf(field);
    });
  };
  // A message starts with the byte of a newline, and a version is shorter than a brace's 123 bytes.
  mnn_file::JsonScanner scanner(file);
  if (scanner.peek() == '{' || file.path().ends_with(".json")) {
    readRoot(JsonField(scanner));
    if (scanner.peek() != 0) scanner.refuse("text follows the last brace");
  } else {
    protobuf::Window window = file.window();
    readRoot(WireField(protobuf::Reader(window), true));
  }
  if (entries.empty() && !mayBeEmpty) fail(Code::InvalidOption, "it lists no layer");
  LayerSettings layers;
  for (Entry& entry : entries) layers.push_back(settled(std::move(entry), isGuide));
  return layers;
}

void findSources(LayerSettings& layers, const Graph& graph) {
  std::unordered_map<std::string_view, std::vector<uint32_t>> sources;
  for (const Node* node : allNodes(graph.main())) {
    for (const Value* result : node->results()) sources.try_emplace(result->name, node->origins);
  }
  for (uint32_t index = 0; index < graph.sources.size(); ++index)
    sources.try_emplace(graph.sources[index].name, 1, index);
  sources.erase("");
  for (LayerSetting& layer : layers) {
    auto found = sources.find(layer.name);
    if (found == sources.end()) found = sources.find(withoutSuffix(layer.name));
    if (found != sources.end()) layer.sources = found->second;
  }
}

}  // namespace tomnn
