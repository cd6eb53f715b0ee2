#include "import/tflite/model.hpp"

#include <algorithm>
#include <unordered_set>

#include "ops/inference.hpp"
#include "support/limits.hpp"

namespace tomnn::tflite {
namespace {

constexpr int64_t kSchemaVersion = 3;

size_t checkedIndex(int64_t index, size_t count, std::string_view what) {
  if (index < 0 || static_cast<uint64_t>(index) >= count) failDamaged(cat("it has no ", what, " ", index));
  return static_cast<size_t>(index);
}

Extent inlineOrAppended(const FlatTable& table, const char* data, const char* offset, const char* size,
                        const PagedFile& file) {
  const Extent appended{static_cast<uint64_t>(table.integer(offset)), static_cast<uint64_t>(table.integer(size))};
  if (appended.offset <= 1) return table.extent(data);
  file.requireInside(appended.offset, appended.count);
  return appended;
}

void readQuantization(const FlatTable& table, TensorInfo& tensor) {
  tensor.blocks = table.table("details");
  tensor.scales = table.reals("scale");
  if (tensor.scales == Floats{0}) tensor.scales.clear();
  for (const int64_t zero : table.ints("zero_point")) tensor.zeros.push_back(static_cast<float>(zero));
  tensor.zeros.resize(tensor.scales.size(), tensor.zeros.empty() ? 0 : tensor.zeros[0]);
  // Some converters give a bias the axis of its weights.
  tensor.quantizedAxis = tensor.dims.size() == 1 ? 0 : table.integer("quantized_dimension");
}

TensorInfo readTensor(const FlatTable& table, const std::vector<Extent>& buffers, const Model& model) {
  const auto type = static_cast<uint8_t>(table.integer("type"));
  TensorInfo tensor{.name = table.text("name"),
                    .type = std::min(static_cast<TensorType>(type), TensorType::Unknown),
                    .dims = table.ints("shape"),
                    .openDims = table.ints("shape_signature"),
                    .isVariable = table.flag("is_variable"),
                    .sparsity = table.table("sparsity")};
  if (tensor.dims.size() > limits::kRank) failDamaged(cat("a tensor has ", tensor.dims.size(), " axes"));
  if (tensor.openDims.size() != tensor.dims.size()) tensor.openDims = tensor.dims;
  if (const int64_t buffer = table.integer("buffer"))
    tensor.data = buffers[checkedIndex(buffer, buffers.size(), "buffer")];
  if (const int64_t id = table.integer("external_buffer")) {
    if (!model.externals.contains(id)) failDamaged(cat("it has no external buffer ", id));
    tensor.external = &model.externals.at(id);
    tensor.data = tensor.external->data;
  }
  readQuantization(table.table("quantization"), tensor);
  return tensor;
}

Ints tensorList(const FlatTable& table, const char* field, const Subgraph& graph, bool mayOmit = false) {
  Ints indexes = table.ints(field);
  for (const int64_t index : indexes) {
    if (index != -1 || !mayOmit) checkedIndex(index, graph.tensors.size(), "tensor");
  }
  return indexes;
}

Subgraph readSubgraph(const FlatTable& table, const std::vector<Extent>& buffers, const Model& model) {
  Subgraph graph;
  for (const FlatTable& tensor : table.tables("tensors")) graph.tensors.push_back(readTensor(tensor, buffers, model));
  graph.inputs = tensorList(table, "inputs", graph);
  graph.outputs = tensorList(table, "outputs", graph);
  for (const FlatTable& op : table.tables("operators")) {
    const FlatTable newer = op.table("builtin_options_2");
    graph.operators.push_back({&model.codes[checkedIndex(op.integer("opcode_index"), model.codes.size(), "op code")],
                               tensorList(op, "inputs", graph, true), tensorList(op, "outputs", graph),
                               newer.isPresent() ? newer : op.table("builtin_options"),
                               inlineOrAppended(op, "custom_options", "large_custom_options_offset",
                                                "large_custom_options_size", model.file)});
  }
  return graph;
}

// The inputs and outputs have the first claim to a name.
void makeNamesUnique(Subgraph& graph) {
  std::unordered_set<std::string_view> taken;
  std::vector<bool> isSettled(graph.tensors.size());
  const auto settle = [&](size_t index) {
    if (isSettled[index]) return;
    isSettled[index] = true;
    std::string& name = graph.tensors[index].name;
    if (name.empty()) name = cat("tensor_", index);
    while (taken.contains(name)) name = cat(name, "_", index);
    taken.insert(name);
  };
  for (const Ints* edge : {&graph.inputs, &graph.outputs}) std::ranges::for_each(*edge, settle);
  for (size_t index = 0; index < graph.tensors.size(); ++index) settle(index);
}

FlatTable findSignature(const FlatTable& root, std::string_view wanted) {
  std::vector<std::string> keys;
  for (const FlatTable& signature : root.tables("signature_defs")) {
    keys.push_back(signature.text("signature_key"));
    if (keys.back() == wanted) return signature;
  }
  fail(Code::InvalidOption, cat("--signature: the model has no signature '", wanted, "'"),
       keys.empty() ? "It has none: leave the option out." : cat("It has: ", join(keys, ", "), "."));
}

// Returns the outputs' names, of which one tensor may have several.
std::vector<std::string> applySignature(const FlatTable& signature, Subgraph& graph) {
  const auto tensorOf = [&](const FlatTable& entry) {
    return static_cast<int64_t>(checkedIndex(entry.integer("tensor_index"), graph.tensors.size(), "tensor"));
  };
  for (const FlatTable& input : signature.tables("inputs")) graph.tensors[tensorOf(input)].name = input.text("name");
  std::vector<std::string> names;
  graph.outputs.clear();
  for (const FlatTable& output : signature.tables("outputs")) {
    graph.outputs.push_back(tensorOf(output));
    names.push_back(output.text("name"));
    if (std::ranges::count(graph.inputs, graph.outputs.back()) == 0)
      graph.tensors[graph.outputs.back()].name = names.back();
  }
  return names;
}

}  // namespace

Model::Model(ModelFiles& all, std::string_view signature) : files(all), file(all.model(), "TFLite") {
  const FlatTable root = FlatTable::root(file);
  if (root.integer("version") != kSchemaVersion)
    failDamaged(cat("its schema version is ", root.integer("version"), ", not ", kSchemaVersion));
  for (const FlatTable& code : root.tables("operator_codes")) {
    const std::string name = builtinName(std::max(code.integer("short_builtin_code"), code.integer("builtin_code")));
    const bool isCustom = name == "CUSTOM";
    codes.push_back({isCustom ? code.text("custom_code") : name, code.integer("version"), isCustom});
  }
  std::vector<Extent> buffers;
  for (const FlatTable& buffer : root.tables("buffers"))
    buffers.push_back(inlineOrAppended(buffer, "data", "offset", "size", file));
  const std::vector<FlatTable> groups = root.tables("external_buffer_groups");
  for (const FlatTable& buffer : root.tables("external_buffers")) {
    const Extent data{static_cast<uint64_t>(buffer.integer("offset")), static_cast<uint64_t>(buffer.integer("length"))};
    externals[buffer.integer("id")] = {
        groups[checkedIndex(buffer.integer("group"), groups.size(), "group of buffers")].text("name"), data,
        buffer.text("packing")};
  }
  for (const FlatTable& graph : root.tables("subgraphs")) subgraphs.push_back(readSubgraph(graph, buffers, *this));

  const FlatTable chosen = signature.empty() ? FlatTable::absent("SignatureDef") : findSignature(root, signature);
  Subgraph& entry = subgraphs[checkedIndex(chosen.integer("subgraph_index"), subgraphs.size(), "subgraph")];
  main = &entry;
  if (chosen.isPresent()) outputNames = applySignature(chosen, entry);
  std::ranges::for_each(subgraphs, makeNamesUnique);
  if (chosen.isPresent()) return;
  for (const int64_t output : entry.outputs) outputNames.push_back(entry.tensors[output].name);
}

const Subgraph& Model::subgraph(int64_t index) const {
  return subgraphs[checkedIndex(index, subgraphs.size(), "subgraph")];
}

}  // namespace tomnn::tflite
