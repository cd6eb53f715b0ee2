#include "mnn/file/write/weight_storage.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "mnn/file/write/centred_offsets.hpp"
#include "mnn/file/write/denormals.hpp"
#include "mnn/file/write/half_weights.hpp"
#include "mnn/ops/ops.hpp"
#include "mnn/target/int8_kernels.hpp"
#include "ops/constants/recipes.hpp"
#include "support/checked.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

// A smaller constant stays in the model file, where tools that read no .weight file look for shapes and axes.
constexpr int64_t kSmallestExternalConstant = 1025;
// A smaller constant is an epsilon, a bound or a resize factor, which rounding could ruin for a gain of a few bytes.
constexpr int64_t kSmallestHalvedConstant = 9;

// Codes, scales, bias and sparse indexes.
constexpr size_t kCompressedParts = 4;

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

bool isEncodedAs(const Constant& constant, Encoding::Kind kind) {
  return constant.encoding() != nullptr && constant.encoding()->kind == kind;
}

// The runtime keeps a tensor's size in bytes in an int.
void requireLoadable(const Constant& constant) {
  if (constant.byteSize() <= std::numeric_limits<int32_t>::max()) return;
  fail(Code::LimitExceeded,
       cat("a tensor takes ", constant.byteSize(), " bytes, and the runtime loads none of 2 GiB or more"),
       "Split the tensor in the source model.");
}

// A language model's table of tokens, whose rows the engine reads from the .weight file by itself.
bool holdsVocabulary(const Layer& layer) { return layer.node.attributes.has("holdsVocabulary"); }

// A few numbers save nothing, and those that no half comes near are parameters of a computation, not weights.
bool isWorthHalving(const Constant& constant) {
  constexpr int64_t kLongestParameters = 16;
  if (constant.count() > kLongestParameters) return true;
  const auto hasHalf = [](float x) { return x == 0 || (std::abs(x) >= 0x1p-24F && std::abs(x) <= 65504); };
  return constant.count() >= kSmallestHalvedConstant && std::ranges::all_of(toFloats(constant), hasHalf);
}

// Of a Convolution2D; null when they are codes, or absent.
ConstantPtr floatWeightsOf(const Record& table) {
  const Record* stored = table.child("quanParameter");
  if (stored == nullptr) return table.numbers("weight");
  const ConstantPtr halves = stored->integer("type") == kHalfWeightsType ? stored->numbers("buffer") : nullptr;
  return halves ? recipe::fromHalves(std::make_shared<BytePairs>(halves)) : nullptr;
}

// In each group; 0 when the weights are not of a size that the table implies.
int64_t inputChannelsOf(const Record& common, const Constant& weights) {
  int64_t channels = weights.count();
  for (const char* factor : {"outputCount", "kernelX", "kernelY"}) {
    if (common.integer(factor) <= 0 || channels % common.integer(factor) != 0) return 0;
    channels /= common.integer(factor);
  }
  return channels;
}

}  // namespace

WeightStorage::WeightStorage(Compressor& compressor, const StoredNet* source, PayloadStream& weightFile,
                             bool wantsWeightFile)
    : compressor_(compressor), source_(source) {
  const bool compresses = compressor.makesHalves() || compressor.quantizes() || compressor.options().benchmarkModel;
  if (source == nullptr || !source->refersToWeights) {
    changesWeights_ = source == nullptr || compresses || wantsWeightFile;
    if (wantsWeightFile) external_ = &weightFile;
    return;
  }
  if (compresses && !source->weights) {
    fail(Code::MissingExternalData, "the weights cannot be compressed, since the JSON form only refers to them",
         "Convert it to a .mnn file, put the .weight file beside that, and compress that model.");
  }
  changesWeights_ = source->weights && (compresses || compressor.options().splitBlockQuant);
  if (changesWeights_) {
    external_ = &weightFile;
  } else if (source->weights) {
    weightFile.addRun(
        {bytesOf(fileConstant(Element::U8, {static_cast<int64_t>(source->weights->size())}, source->weights, 0))});
  }
}

void WeightStorage::store(Record& op, const Layer& layer, bool keepsForm) {
  Record* table = op.child("main");
  if (table == nullptr) return;
  for (const Record::Entry& entry : table->entries) {
    const auto* numbers = std::get_if<ConstantPtr>(&entry.value);
    if (numbers != nullptr && !holdsVocabulary(layer)) requireLoadable(**numbers);
  }
  const bool flushes = source_ != nullptr && source_->mayBeRewritten && compressor_.options().alignDenormalizedValue;
  if (flushes && table->type() == "Convolution2D" && table->numbers("weight"))
    table->set("weight", withoutDenormals(table->numbers("weight")));
  if (!changesWeights_ || op.has("externalPath")) return;
  if (!keepsForm && (storeConstant(op, layer) || storeConvolution(op, layer))) return;
  if (externalParameterOf(op) == nullptr) return;

  Ints offsetAndSizes = table->ints("external");
  const int64_t size = std::accumulate(offsetAndSizes.begin() + 1, offsetAndSizes.end(), int64_t{0});
  offsetAndSizes.front() = static_cast<int64_t>(
      external_->addRun({bytesOf(fileConstant(Element::U8, {size}, source_->weights, offsetAndSizes.front()))}));
  table->setInts("external", offsetAndSizes);
}

bool WeightStorage::storeConstant(Record& op, const Layer& layer) {
  if (parametersIf(op, mnn_op::Const) == nullptr) return false;
  Record blob = parametersWithData(op, source_);
  const char* field = dataFieldOf(blob);
  const ConstantPtr elements = field != nullptr ? blob.numbers(field) : nullptr;
  if (!elements || elements->count() != product(blob.ints("dims")) ||
      !isAmong(blob.member("dataFormat"), {"NCHW", "NHWC"}) || (source_ != nullptr && !isFloat(elements->element()))) {
    return false;
  }
  requireLoadable(*elements);
  if (const auto* table = dynamic_cast<const PackedCodes*>(elements.get())) {
    compressor_.count(*table, layer);
    // The convolution that it is tied to has its scales right after these codes.
    if (external_ != nullptr && table->headerBytes() > 0) {
      const Record tied = quantized(table->weights);
      const uint64_t offset = external_->addRun({payloadOf(tied, "buffer"), payloadOf(tied, scalesFieldOf(tied))});
      blob.remove(field);
      blob.setInts("external", {static_cast<int64_t>(offset), table->count()});
      *op.child("main") = std::move(blob);
      return true;
    }
  }
  const bool isHalf = isEncodedAs(*elements, Encoding::Kind::Half);
  if (isHalf || (compressor_.makesHalves() && isFloat(elements->element()) && isWorthHalving(*elements))) {
    // These stay in the model file: the runtime refuses a half Blob that has no data of its own.
    blob.remove(field);
    blob.setMember("dataType", "DT_HALF");
    blob.set("uint8s", isHalf ? bytesOf(elements->encoding()->codes) : compressor_.toHalves(elements, layer));
  } else if (elements->count() >= kSmallestExternalConstant) {
    moveOut(blob, blob, {field}, 1);
  }
  *op.child("main") = std::move(blob);
  return true;
}

bool WeightStorage::storeConvolution(Record& op, const Layer& layer) {
  const RuntimeOp& row = rowOf(op.member("type"));
  Record& given = *op.child("main");
  if (given.type() != "Convolution2D" || row.def->table != given.type() || row.isOpaque || given.has("symmetricQuan") ||
      layer.node.operands().size() != 1) {
    return false;
  }
  Record table = parametersWithData(op, source_);
  if (!table.numbers("bias")) return false;
  if (const ConstantPtr weights = floatWeightsOf(table)) {
    Record& common = table.nested("common");
    const int64_t channels = inputChannelsOf(common, *weights);
    if (channels == 0 || table.has("sparseParameter")) return false;
    // Old files leave it out, and loading compressed weights relies on it.
    if (common.integer("inputCount") <= 0) {
      const int64_t groups = row.def->name.ends_with("Depthwise") ? common.integer("outputCount")
                             : row.def == &mnn_op::Convolution    ? common.integer("group")
                                                                  : 1;
      common.set("inputCount", channels * groups);
    }
    storeFloats(table, weights, layer, *row.def);
  } else {
    Record* codes = table.child("quanParameter");
    if (externalParameterOf(op) != nullptr || codes == nullptr || codes->integer("type") != kCodesType ||
        !codes->numbers("buffer") || !codes->numbers(scalesFieldOf(*codes))) {
      return false;
    }
    moveOut(table, *codes, {"buffer", scalesFieldOf(*codes)}, kCompressedParts);
  }
  given = std::move(table);
  return true;
}

// A compressed layer's bias stays in the model file, so that layers with different ones can share their weights.
void WeightStorage::storeFloats(Record& table, const ConstantPtr& weights, const Layer& layer, const OpDef& kind) {
  if (!holdsVocabulary(layer)) requireLoadable(*weights);
  table.remove("weight");
  table.remove("quanParameter");
  // These are the ops that MNN's benchmark tool fills in again.
  if (compressor_.options().benchmarkModel && &kind != &mnn_op::DeconvolutionDepthwise &&
      !isEncodedAs(*weights, Encoding::Kind::Quantized)) {
    return table.remove("bias");
  }

  const WeightChoices choices = compressor_.choicesFor(layer);
  if (std::optional<Record> codes = quantize(*table.child("common"), weights, layer, choices, kind)) {
    if (holdsVocabulary(layer)) centreOffsets(*codes);
    moveOut(table, *codes, {"buffer", scalesFieldOf(*codes)}, kCompressedParts);
    table.nested("quanParameter") = std::move(*codes);
    return;
  }
  const bool isHalf = isEncodedAs(*weights, Encoding::Kind::Half);
  if (isHalf || compressor_.makesHalves() || choices.bits == kHalfBits || (choices.bits != 0 && fitsHalves(*weights))) {
    Record& halves = table.nested("quanParameter");
    halves.set("type", kHalfWeightsType);
    halves.set("buffer", isHalf ? bytesOf(weights->encoding()->codes) : compressor_.toHalves(weights, layer));
    return moveOut(table, halves, {"buffer"}, kCompressedParts);
  }
  table.set("weight", compressor_.options().alignDenormalizedValue ? withoutDenormals(weights) : weights);
  moveOut(table, table, {"weight", "bias"}, 2);
}

std::optional<Record> WeightStorage::quantize(const Record& common, const ConstantPtr& weights, const Layer& layer,
                                              const WeightChoices& choices, const OpDef& kind) {
  const int64_t area = common.integer("kernelX") * common.integer("kernelY");
  const int64_t rowLength = weights->count() / common.integer("outputCount");
  // In low-memory mode a Convolution runs on the codes themselves. It then gives every group of channels the first
  // one's weights, and misreads scales that are not for whole rows or for blocks within them.
  const bool mayRunPacked = &kind == &mnn_op::Convolution;
  if (mayRunPacked && common.integer("group") != 1) return std::nullopt;
  const bool runsOnCodes = layer.node.operand(0)->codes && layer.node.result()->codes;
  // The backends that blocks are split for need their codes.
  const bool needsCodes = runsOnCodes || holdsVocabulary(layer) || compressor_.options().splitBlockQuant;
  if (!needsCodes && needsFloatWeights(layer.node, rowLength / area, area)) return std::nullopt;
  if (isEncodedAs(*weights, Encoding::Kind::Quantized)) {
    const int64_t length = std::gcd(weights->count() / weights->encoding()->scales->count(), rowLength);
    if (!mayRunPacked || length == rowLength || length % (kBlockMultiple * area) == 0) {
      const int bits = weights->encoding()->bits;
      return keptQuantized(weights, mayRunPacked ? safeWidthOfCodes(bits, length / area, area) : bits, length,
                           layer.node.attributes.has("hasHalfScales"));
    }
  }
  const bool isCoded = dynamic_cast<const CodedWeights*>(weights.get()) != nullptr;
  if (!isCoded && (choices.bits == 0 || choices.bits == kHalfBits)) return std::nullopt;
  return compressor_.quantize(weights, rowLength / area, area, layer, choices);
}

void WeightStorage::moveOut(Record& table, Record& holder, std::initializer_list<const char*> fields, size_t parts) {
  if (external_ == nullptr) return;
  std::vector<PayloadPtr> run;
  Ints offsetAndSizes(1 + parts);
  for (const char* field : fields) {
    run.push_back(payloadOf(holder, field));
    offsetAndSizes[run.size()] = static_cast<int64_t>(run.back()->byteSize());
    holder.remove(field);
  }
  offsetAndSizes[0] = static_cast<int64_t>(external_->addRun(run));
  table.setInts("external", offsetAndSizes);
}

}  // namespace tomnn
