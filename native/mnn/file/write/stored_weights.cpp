#include "mnn/file/write/stored_weights.hpp"

#include "mnn/file/write/fields.hpp"
#include "mnn/ops/ops.hpp"
#include "ops/constants/recipes.hpp"
#include "support/checked.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

// Pairs of bytes as the bit patterns of halves.
class BytePairs final : public Constant {
 public:
  explicit BytePairs(ConstantPtr bytes) : Constant(Element::U16, {bytes->count() / 2}), bytes_(std::move(bytes)) {}

  void read(int64_t first, int64_t count, void* out) const override { bytes_->read(2 * first, 2 * count, out); }
  void collectReads(int64_t first, int64_t count, std::vector<FileRange>& ranges) const override {
    bytes_->collectReads(2 * first, 2 * count, ranges);
  }
  uint64_t identity() const override { return ~bytes_->identity(); }

 private:
  ConstantPtr bytes_;
};

const Node* constantNodeOf(const Record& blob, const StoredData& data, Graph& scratch) {
  const std::string_view layout = blob.member("dataFormat");
  if (blob.member("dataType") != "DT_FLOAT" || (layout != "NCHW" && layout != "NHWC")) return nullptr;
  const ConstantPtr elements = data.read(Element::F32, 1, blob, "float32s");
  const Ints dims = blob.ints("dims");
  if (!elements || dims.size() > limits::kRank || elements->count() != product(dims)) return nullptr;
  const ConstantPtr value = recipe::reshaped(elements, dims);
  Node& node = scratch.createNode(op::Constant, {}, {{attr::value, value}}, scratch.main().terminator());
  node.addResult(typeOf(*value))->layout = layout == "NHWC" ? Layout::NHWC : Layout::NCHW;
  return &node;
}

const Node* convolutionNodeOf(const OpDef& kind, const Record& table, const StoredData& data, Graph& scratch) {
  const Record* compressed = table.child("quanParameter");
  if (table.has("symmetricQuan") || table.has("sparseParameter")) return nullptr;
  if (compressed != nullptr && compressed->integer("type") != kHalfWeightsType) return nullptr;
  ConstantPtr weights = compressed != nullptr ? data.read(Element::I8, 1, *compressed, "buffer")
                                              : data.read(Element::F32, 1, table, "weight");
  const ConstantPtr bias = data.read(Element::F32, compressed != nullptr ? 3 : 2, table, "bias");
  if (!weights || !bias) return nullptr;
  if (compressed != nullptr) weights = recipe::fromHalves(std::make_shared<BytePairs>(weights));

  const Record& common = *table.child("common");
  int64_t channels = weights->count();
  for (const char* factor : {"outputCount", "kernelX", "kernelY"}) {
    if (common.integer(factor) <= 0 || channels == 0 || channels % common.integer(factor) != 0) return nullptr;
    channels /= common.integer(factor);
  }
  Attributes attributes{{"weight", weights}, {"bias", bias}};
  common.addTo(attributes, "common.");
  // Old files leave it out, and loading compressed weights relies on it.
  if (common.integer("inputCount") <= 0) {
    const int64_t groups = kind.name.ends_with("Depthwise") ? common.integer("outputCount")
                           : &kind == &mnn_op::Convolution  ? common.integer("group")
                                                            : 1;
    attributes.set({"common.inputCount", channels * groups});
  }
  return &scratch.createNode(kind, {scratch.main().addArgument({})}, std::move(attributes),
                             scratch.main().terminator());
}

}  // namespace

StoredData::StoredData(const Record& op, const std::shared_ptr<const File>& external) : external_(external) {
  if (const Record* parameter = externalParameterOf(op)) offsetAndSizes_ = parameter->ints("external");
}

ConstantPtr StoredData::read(Element element, size_t part, const Record& table, const char* field) const {
  if (part >= offsetAndSizes_.size() || offsetAndSizes_[part] == 0) return table.numbers(field);
  int64_t offset = 0;
  for (size_t i = 0; i < part; ++i) offset += offsetAndSizes_[i];
  return fileConstant(element, {offsetAndSizes_[part] / static_cast<int64_t>(sizeOf(element))}, external_, offset);
}

const Node* weightedNodeOf(const Record& op, const std::shared_ptr<const File>& external, Graph& scratch) {
  const Record* table = op.child("main");
  if (table == nullptr || op.has("externalPath") || (externalParameterOf(op) != nullptr && !external)) return nullptr;
  if (op.member("type") == "Const") return constantNodeOf(*table, {op, external}, scratch);
  if (table->type() != "Convolution2D" || op.ints("inputIndexes").size() != 1) return nullptr;
  const RuntimeOp& row = rowOf(op.member("type"));
  if (row.isOpaque || row.def->table != table->type()) return nullptr;
  return convolutionNodeOf(*row.def, *table, {op, external}, scratch);
}

}  // namespace tomnn
