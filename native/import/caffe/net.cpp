#include "import/caffe/net.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_set>

#include "import/caffe/table.hpp"
#include "import/caffe/transform.hpp"
#include "ops/inference.hpp"
#include "support/limits.hpp"

namespace tomnn::caffe {
namespace {

constexpr std::array<std::string_view, 8> kInputLayers{"Input",     "MemoryData", "DummyData",     "Data",
                                                       "ImageData", "WindowData", "AnnotatedData", "HDF5Data"};

// The old format spells "InnerProduct" as INNER_PRODUCT.
std::string_view typeOf(const TextField& type) {
  if (type.kind == TextField::Kind::String) return type.value;
  const auto isSpelt = [&](std::string_view name) {
    std::string letters = type.word();
    std::erase(letters, '_');
    return std::ranges::equal(letters, name, [](char a, char b) { return (a | ' ') == (b | ' '); });
  };
  for (const std::string_view name : kInputLayers) {
    if (isSpelt(name)) return name;
  }
  for (const auto& [name, row] : opTable().byName()) {
    if (isSpelt(name)) return name;
  }
  return type.value;
}

bool meets(const Params& state, const Params& rule) {
  const int64_t level = state.integer("level", 0);
  const Names stages = state.texts("stage");
  const auto isOn = [&](std::string_view stage) { return std::ranges::find(stages, stage) != stages.end(); };
  return (!rule.has("phase") || rule.choice("phase", {"TRAIN", "TEST"}) == "TEST") &&
         level >= rule.integer("min_level", level) && level <= rule.integer("max_level", level) &&
         std::ranges::all_of(rule.texts("stage"), isOn) && std::ranges::none_of(rule.texts("not_stage"), isOn);
}

bool isIncluded(const Params& state, const Params& layer) {
  const auto holds = [&](const Params& rule) { return meets(state, rule); };
  return layer.has("include") ? std::ranges::any_of(layer.children("include"), holds)
                              : std::ranges::none_of(layer.children("exclude"), holds);
}

// A size of 0 or less is open.
Type floatsOf(const Ints& sizes) {
  require(sizes.size() <= limits::kRank, "an input has more than ", limits::kRank, " axes");
  Dims dims;
  for (const int64_t size : sizes) dims.push_back(size > 0 ? Dim(size) : Dim::unknown());
  return {Element::F32, dims};
}

// Of the input `index` out of `count`. One shape may serve them all.
Type shapeAmong(const std::vector<Params>& shapes, size_t index, size_t count) {
  if (shapes.empty()) return {};
  require(shapes.size() == 1 || shapes.size() == count, count, " inputs have ", shapes.size(), " shapes");
  return floatsOf(shapes[shapes.size() == 1 ? 0 : index].integers("dim"));
}

Type typeOfTop(const NetLayer& layer, const Params& params, size_t top) {
  const size_t count = layer.tops.size();
  if (layer.type == "Input") return shapeAmong(params.child("input_param").children("shape"), top, count);
  if (layer.type == "HDF5Data") return {};
  if (layer.type == "DummyData") {
    const std::optional<Ints> shape = dummyShape(params.child("dummy_data_param"), top);
    return shape ? floatsOf(*shape) : Type{};
  }
  const Params memory = params.child("memory_data_param");
  const int64_t batch = memory.integer("batch_size", 0);
  if (top > 0) return floatsOf({batch});
  const int64_t crop = holderOf(params, "crop_size").integer("crop_size", 0);
  return floatsOf(
      {batch, memory.integer("channels", 0), memory.integer("height", crop), memory.integer("width", crop)});
}

// Dummy data stands for an input, unless it says what constant it is.
bool declaresInputs(const NetLayer& layer, const Params& params) {
  if (layer.type != "DummyData") return std::ranges::find(kInputLayers, layer.type) != kInputLayers.end();
  const std::vector<Params> fillers = params.child("dummy_data_param").children("data_filler");
  const auto isConstant = [](const Params& filler) { return filler.text("type", "constant") == "constant"; };
  return fillers.empty() || !std::ranges::all_of(fillers, isConstant);
}

std::vector<NetInput> inputsOf(const Params& net) {
  const Names names = net.texts("input");
  const Ints sizes = net.integers("input_dim");
  const std::vector<Params> shapes = net.children("input_shape");
  require(sizes.empty() || shapes.empty(), "the network has both 'input_dim' and 'input_shape'");
  require(sizes.empty() || sizes.size() == 4 * names.size(), "each input needs four 'input_dim', but ", names.size(),
          " have ", sizes.size());
  std::vector<NetInput> inputs;
  for (size_t i = 0; i < names.size(); ++i) {
    const Type type = sizes.empty() ? shapeAmong(shapes, i, names.size())
                                    : floatsOf(Ints(sizes.data() + 4 * i, sizes.data() + 4 * i + 4));
    inputs.push_back({names[i], names[i], type});
  }
  return inputs;
}

}  // namespace

Net::Net(const TextField& root) {
  const Params net(&root, read_);
  inputs = inputsOf(net);
  const Params state = net.child("state");
  for (const TextField& field : root.fields) {
    const bool isLayer = field.name == "layer" || field.name == "layers";
    if (isLayer && isIncluded(state, Params(&field, read_))) addLayer(field);
    constexpr std::array<std::string_view, 8> kOthers{"name",  "input",          "input_dim",  "input_shape",
                                                      "state", "force_backward", "debug_info", "engine"};
    if (!isLayer && std::ranges::find(kOthers, field.name) == kOthers.end()) field.refuse("is no part of a network");
  }
  std::map<std::pair<std::string_view, std::string_view>, size_t> seen;
  for (NetLayer& layer : layers) layer.namesakes = seen[{layer.name, layer.type}]++;
  nameVersions();
}

void Net::addLayer(const TextField& message) {
  const Params params(&message, read_);
  if (params.has("layer")) {
    fail(Code::UnknownFormat, cat("line ", message.line, ": the definition is in Caffe's first format, of 2013"),
         "Rewrite it with Caffe's upgrade_net_proto_text.");
  }
  const TextField* type = params.one("type");
  if (type == nullptr) message.refuse("has no type");
  NetLayer layer{params.text("name"), typeOf(*type), &message, params.texts("bottom"), params.texts("top")};
  for (const Names* blobs : {&layer.bottoms, &layer.tops}) {
    if (std::ranges::find(*blobs, "") != blobs->end()) message.refuse("has a blob without a name");
  }
  if (declaresInputs(layer, params)) {
    for (size_t i = 0; i < layer.tops.size(); ++i) {
      inputs.push_back({layer.tops[i], layer.tops[i], typeOfTop(layer, params, i), layer.type != "Input"});
    }
    if (layer.type == "Input") params.child("input_param").requireAllRead();
    if (!layer.tops.empty()) dataLayers.push_back(std::move(layer));
    return;
  }
  for (const TextField* param : params.all("param")) {
    const bool isOld = param->kind == TextField::Kind::String;
    layer.sharedNames.push_back(isOld ? param->value : Params(param, read_).text("name"));
  }
  layers.push_back(std::move(layer));
}

void Net::nameVersions() {
  std::unordered_map<std::string_view, int64_t> writesLeft;
  for (const NetInput& input : inputs) {
    require(!input.name.empty(), "an input has no name");
    require(++writesLeft[input.name] == 1, "two inputs are named '", input.name, "'");
  }
  for (const NetLayer& layer : layers) {
    for (const std::string_view top : layer.tops) ++writesLeft[top];
  }
  std::unordered_map<std::string_view, std::string_view> current;
  const auto write = [&](std::string_view blob) {
    if (--writesLeft[blob] == 0) return current[blob] = blob;
    std::string name = cat(blob, "#", versionNames_.size());
    while (writesLeft.contains(name)) name += '#';
    return current[blob] = versionNames_.emplace_back(std::move(name));
  };
  for (NetInput& input : inputs) input.version = write(input.name);

  std::unordered_set<std::string_view> isRead;
  for (NetLayer& layer : layers) {
    for (std::string_view& bottom : layer.bottoms) {
      const auto version = current.find(bottom);
      require(version != current.end() || std::ranges::find(layer.tops, bottom) == layer.tops.end(), "the layer '",
              layer.name, "' works in place on '", bottom, "', which no layer before it produces");
      if (version != current.end()) bottom = version->second;
      isRead.insert(bottom);
    }
    for (std::string_view& top : layer.tops) top = write(top);
  }
  for (const NetLayer& layer : layers) {
    for (const std::string_view top : layer.tops) {
      if (writesLeft.contains(top) && !isRead.contains(top)) outputs.push_back(top);
    }
  }
}

}  // namespace tomnn::caffe
