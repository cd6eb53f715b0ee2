#include "import/torch/exported/program.hpp"

#include <algorithm>

#include "import/torch/aten/call.hpp"
#include "import/torch/pickle.hpp"
#include "import/torch/stored_tensor.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace tomnn::torch {
namespace {

constexpr int64_t kSchema = 8;
constexpr int64_t kStridedLayout = 7;

// A symbolic size counts as it was in the example, and as -1 if that is not known.
int64_t exampleOf(const JsonTree& size) {
  const JsonTree& symbolic = size.find("as_expr");
  const JsonTree& number = (symbolic.isNull() ? size : symbolic.find("hint")).find("as_int");
  return number.isNull() ? -1 : number.integer();
}

StoredTensor layoutOf(const JsonTree& meta) {
  StoredTensor tensor{
      StoredTensor::typeFor(dtypeFromSchema(meta.at("dtype"))), {}, exampleOf(meta.find("storage_offset")), {}, {}};
  for (const JsonTree& size : meta.at("sizes").items) tensor.dims.push_back(exampleOf(size));
  for (const JsonTree& stride : meta.at("strides").items) tensor.strides.push_back(exampleOf(stride));
  if (tensor.dims.size() != tensor.strides.size() || tensor.dims.size() >= limits::kRank)
    fail(Code::DamagedFile, "a tensor's strides do not fit its sizes");
  return tensor;
}

}  // namespace

std::optional<std::string> programFolder(const ZipArchive& zip) {
  for (const std::string& name : zip.names()) {
    std::string folder = name.substr(0, name.find('/') + 1);
    if (name == folder + "archive_format") return folder;
  }
  return std::nullopt;
}

int64_t dtypeFromSchema(const JsonTree& scalarType) {
  constexpr int64_t kBfloat16 = 13;
  const int64_t code = scalarType.integer();
  return code == kBfloat16 ? 15 : code > 0 && code < kBfloat16 ? code - 1 : -1;
}

Declared::Declared(const JsonTree& meta) {
  const Object dtype = Object::ofInt(dtypeFromSchema(meta.at("dtype")));
  const StoredTensor layout = layoutOf(meta);
  kind = AtenCall::isComplexType(dtype) ? Kind::Complex : Kind::Tensor;
  type = {kind == Kind::Complex ? Element::F32 : AtenCall::elementOf(dtype, Element::F32), Dims{}};
  for (const JsonTree& size : meta.at("sizes").items) {
    type.shape->push_back(size.find("as_int").isNull() ? Dim::unknown() : Dim(exampleOf(size)));
    if (type.dim(-1).isStatic() && type.dim(-1).value() < 0) fail(Code::DamagedFile, "a tensor has a negative size");
  }
  if (kind == Kind::Complex) type.shape->emplace_back(2);
  if (std::ranges::count(layout.dims, -1) + std::ranges::count(layout.strides, -1) == 0)
    isContiguous = layout.isContiguous();
}

Program::Program(ZipArchive& zip) : zip_(zip), folder_(programFolder(zip).value_or("")) {
  const std::string models = folder_ + "models/";
  std::vector<std::string> names;
  for (const std::string& entry : zip.names()) {
    if (entry.starts_with(models) && entry.ends_with(".json"))
      names.push_back(entry.substr(models.size(), entry.size() - models.size() - 5));
  }
  if (names.size() != 1) {
    fail(Code::UnknownFormat,
         names.empty() ? "the .pt2 archive holds no exported program; one from AOTInductor has machine code alone"
                       : cat("the .pt2 archive holds several programs: ", join(names, ", ")),
         "Save one with torch.export.save(torch.export.export(model.eval(), (example,)), \"model.pt2\").");
  }
  name_ = names[0];
  if (const auto order = zip.open(folder_ + "byteorder"); order && order->head(4) == "big")
    fail(Code::UnknownFormat, "the archive was written on a big-endian machine");
  root_ = JsonTree::read(*zip.open(cat(models, name_, ".json")), {"stack_trace", "nn_module_stack", "source_fn_stack",
                                                                  "torch_fn", "from_node", "requires_grad"});
  // A minor version only adds things, which are refused by name where they are met.
  if (const int64_t major = root_.at("schema_version").at("major").integer(); major != kSchema) {
    fail(Code::UnknownFormat,
         cat("the program has version ", major, " of torch.export's schema, and only ", kSchema, " is read"),
         "Export it with PyTorch 2.8 to 2.14.");
  }
}

// What torch.save wrote is an archive of its own.
Object Program::loadPickled(const std::string& entry, Heap& heap) {
  constexpr uint64_t kLargestPickle = uint64_t{64} << 20;
  const std::shared_ptr<const File> file = zip_.open(entry);
  if (!file || file->size() == 0) return Object::none();
  const FileRange outer = zip_.range(entry);
  ZipArchive inner(file);
  const std::vector<std::string> names = inner.names();
  const std::string folder = names.empty() ? "" : names.back().substr(0, names.back().find('/') + 1);
  const auto pickle = inner.open(folder + "data.pkl");
  if (!pickle || pickle->size() > kLargestPickle)
    fail(Code::DamagedFile, cat("the archive's ", entry, " holds no tensors"));
  const auto findStorage = [&](std::string_view key) {
    const FileRange range = inner.range(cat(folder, "data/", key));
    return range.file == file ? FileRange{outer.file, outer.offset + range.offset, range.size} : range;
  };
  return unpickle(heap.keep(pickle->head(kLargestPickle)), findStorage, heap);
}

std::map<std::string_view, Object> Program::loadTensors(Heap& heap) {
  std::map<std::string_view, Object> tensors;
  for (const std::string_view part : {"weights", "constants"}) {
    const std::string folder = cat(folder_, "data/", part, "/");
    // PyTorch 2.8 pickles them all together.
    const Object pickled = loadPickled(cat(folder, name_, ".pt"), heap);
    for (size_t i = 0; pickled.is(Kind::Dict) && i + 1 < pickled.cell->items.size(); i += 2)
      tensors[pickled.cell->items[i].text] = pickled.cell->items[i + 1];
    const auto file = zip_.open(cat(folder, name_, "_", part, "_config.json"));
    const JsonTree config = file ? JsonTree::read(*file) : JsonTree();
    for (const JsonTree& entry : config.find("config").items) {
      const std::string path = folder + entry.at("path_name").text;
      const JsonTree& meta = entry.find("tensor_meta");
      Object& tensor = tensors[heap.keep(entry.key)];
      if (meta.isNull() || entry.find("use_pickle").truth() || meta.at("layout").integer() != kStridedLayout) {
        tensor = Object::lost(
            heap.keep(cat("'", entry.key, "' is sparse, a tensor subclass or no tensor, which is not supported")));
        continue;
      }
      StoredTensor stored = layoutOf(meta);
      stored.storage = zip_.range(path);
      tensor = stored.load(heap);
    }
  }
  for (auto& [path, tensor] : tensors) {
    if (tensor.isTensor() && tensor.cell->path.empty()) tensor.cell->path = path;
  }
  return tensors;
}

}  // namespace tomnn::torch
