#include "mnn/file/write/weight_storage.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "mnn/file/write/denormals.hpp"
#include "mnn/ops/ops.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

// A smaller constant stays in the model file, where tools that read no .weight file look for shapes and axes.
constexpr int64_t kSmallestExternalConstant = 1025;
// A smaller constant is an epsilon, a bound or a resize factor, which rounding could ruin for a gain of a few bytes.
constexpr int64_t kSmallestHalvedConstant = 9;

// Codes, scales, bias and sparse indexes.
constexpr size_t kCompressedParts = 4;

bool isEncodedAs(const Constant& constant, Encoding::Kind kind) {
  return constant.encoding() != nullptr && constant.encoding()->kind == kind;
}

// The runtime keeps a tensor's size in bytes in an int.
void requireLoadable(const Constant& constant) {
  const int64_t loadedBytes = constant.count() * (sizeOf(constant.element()) == 1 ? 1 : 4);
  if (loadedBytes > std::numeric_limits<int32_t>::max()) {
    fail(Code::LimitExceeded,
         cat("a tensor takes ", loadedBytes, " bytes, and the runtime loads none of 2 GiB or more"),
         "Split the tensor in the source model.");
  }
}

FieldValue fieldValueOf(const AttributeValue& attribute) {
  return std::visit(
      []<class T>(const T& value) -> FieldValue {
        if constexpr (std::is_same_v<T, ConstantPtr>) {
          requireLoadable(*value);
          return elementsOf(value);
        } else if constexpr (std::is_same_v<T, std::string>) {
          return std::string_view(value);
        } else {
          return value;
        }
      },
      attribute);
}

// Null when there are no such floats.
ConstantPtr floatsOf(const Attributes& attributes, std::string_view name) {
  const AttributeValue* value = attributes.find(name);
  if (value == nullptr) return nullptr;
  const auto* list = std::get_if<Floats>(value);
  ConstantPtr floats = list != nullptr ? floatConstant({std::ssize(*list)}, *list) : attributes.constant(name);
  if (!isFloat(floats->element())) fail(Code::Internal, cat("a convolution's ", name, " is not of floats"));
  return floats->count() > 0 ? floats : nullptr;
}

int64_t integerOr(const Attributes& attributes, std::string_view name, int64_t fallback) {
  return attributes.has(name) ? attributes.integer(name) : fallback;
}

bool hasFloatConvolutionWeights(const Node& node) {
  const auto isCompressed = [](const Attribute& attribute) { return attribute.name.starts_with("quanParameter."); };
  return node.op->table == "Convolution2D" && floatsOf(node.attributes, "weight") &&
         floatsOf(node.attributes, "bias") && std::ranges::none_of(node.attributes, isCompressed);
}

// A few numbers save nothing, and those that no half comes near are parameters of a computation, not weights.
bool isWorthHalving(const Constant& constant) {
  constexpr int64_t kLongestParameters = 16;
  if (constant.count() > kLongestParameters) return true;
  const auto hasHalf = [](float x) { return x == 0 || (std::abs(x) >= 0x1p-24F && std::abs(x) <= 65504); };
  return constant.count() >= kSmallestHalvedConstant && std::ranges::all_of(toFloats(constant), hasHalf);
}

struct BlobKind {
  std::string_view dataType;
  std::string_view vector;
};

BlobKind blobKindOf(Element element) {
  switch (element) {
    case Element::F32: return {"DT_FLOAT", "float32s"};
    case Element::I8: return {"DT_INT8", "int8s"};
    case Element::U8: return {"DT_UINT8", "uint8s"};
    default: return {"DT_INT32", "int32s"};
  }
}

}  // namespace

Fields WeightStorage::fieldsOfOp(const Layer& layer) {
  const bool isConvolution = hasFloatConvolutionWeights(layer.node);
  Fields fields;
  for (const Attribute& attribute : layer.node.attributes) {
    // It is about the result, and no field of the op.
    if (attribute.name == "quantInfo") continue;
    if (isConvolution && (attribute.name == "weight" || attribute.name == "bias")) continue;
    fields.push_back({attribute.name, fieldValueOf(attribute.value)});
  }
  if (isConvolution) addConvolutionWeights(layer, fields);
  return fields;
}

Fields WeightStorage::fieldsOfConstant(const Layer& layer) {
  const ConstantPtr& constant = layer.node.get(attr::value);
  const Layout layout = layer.node.result()->layout;
  if (layout == Layout::NC4HW4) fail(Code::Internal, "a constant is tagged as packed, but its elements are not");
  requireLoadable(*constant);
  Fields fields{{"dims", constant->dims()}, {"dataFormat", nameOf(layout)}};

  PayloadPtr halves;
  if (isEncodedAs(*constant, Encoding::Kind::Half)) {
    halves = bytesOf(constant->encoding()->codes);
  } else if (compressor_.makesHalves() && isFloat(constant->element()) && isWorthHalving(*constant)) {
    halves = compressor_.toHalves(constant, layer);
  }
  const BlobKind kind = halves ? BlobKind{"DT_HALF", "uint8s"} : blobKindOf(constant->element());
  fields.push_back({"dataType", kind.dataType});
  // The runtime refuses a half Blob that has no data of its own.
  const bool mayBeExternal = !halves && constant->count() >= kSmallestExternalConstant;
  place({{kind.vector, halves ? halves : elementsOf(constant)}}, mayBeExternal, 1, fields);
  return fields;
}

void WeightStorage::addConvolutionWeights(const Layer& layer, Fields& fields) {
  const Attributes& attributes = layer.node.attributes;
  const ConstantPtr weights = floatsOf(attributes, "weight");
  requireLoadable(*weights);
  const Field bias{"bias", elementsOf(floatsOf(attributes, "bias"))};
  const bool mayBeExternal = layer.node.operands().size() == 1;

  // These are the ops that MNN's benchmark tool fills in again.
  if (compressor_.options().benchmarkModel && !layer.node.is(mnn_op::DeconvolutionDepthwise) &&
      !isEncodedAs(*weights, Encoding::Kind::Quantized)) {
    return;
  }

  const WeightChoices choices = compressor_.choicesFor(layer);
  if (const std::optional<QuantizedWeights> stored = quantize(weights, layer, choices)) {
    fields.insert(fields.end(), stored->description.begin(), stored->description.end());
    // The bias stays in the model file, so that layers with different ones can share their weights.
    fields.push_back(bias);
    place({{"quanParameter.buffer", stored->codes}, {stored->scalesPath, stored->scales}}, mayBeExternal,
          kCompressedParts, fields);
    return;
  }

  const bool isHalf = isEncodedAs(*weights, Encoding::Kind::Half);
  if (isHalf || compressor_.makesHalves() || choices.bits != 0) {
    const PayloadPtr halves = isHalf ? bytesOf(weights->encoding()->codes) : compressor_.toHalves(weights, layer);
    fields.push_back({"quanParameter.type", kHalfWeightsType});
    fields.push_back(bias);
    place({{"quanParameter.buffer", halves}}, mayBeExternal, kCompressedParts, fields);
    return;
  }
  const ConstantPtr floats = compressor_.options().alignDenormalizedValue ? withoutDenormals(weights) : weights;
  place({{"weight", elementsOf(floats)}, bias}, mayBeExternal, 2, fields);
}

std::optional<QuantizedWeights> WeightStorage::quantize(const ConstantPtr& weights, const Layer& layer,
                                                        const WeightChoices& choices) {
  const bool isQuantized = isEncodedAs(*weights, Encoding::Kind::Quantized);
  if (!isQuantized && choices.bits == 0) return std::nullopt;
  const Attributes& attributes = layer.node.attributes;
  const int64_t rows = attributes.integer("common.outputCount");
  const int64_t area = integerOr(attributes, "common.kernelX", 1) * integerOr(attributes, "common.kernelY", 1);
  if (rows <= 0 || area <= 0 || weights->count() % (rows * area) != 0) {
    fail(Code::Internal, "a convolution's weights do not fit its channels and kernel");
  }
  const int64_t rowLength = weights->count() / rows;

  // In low-memory mode a Convolution runs on the codes themselves. It then gives every group of channels the first
  // one's weights, and misreads scales that are not for whole rows or for blocks within them.
  const bool mayRunPacked = layer.node.is(mnn_op::Convolution);
  if (mayRunPacked && integerOr(attributes, "common.group", 1) != 1) return std::nullopt;
  if (isQuantized) {
    const int64_t length = std::gcd(weights->count() / weights->encoding()->scales->count(), rowLength);
    if (!mayRunPacked || length == rowLength || length % (kBlockMultiple * area) == 0)
      return keptQuantized(weights, length);
  }
  if (choices.bits == 0) return std::nullopt;
  return compressor_.quantize(weights, rowLength / area, area, layer, choices);
}

void WeightStorage::place(Fields payloads, bool mayBeExternal, size_t parts, Fields& fields) {
  if (external_ == nullptr || !mayBeExternal) {
    fields.insert(fields.end(), payloads.begin(), payloads.end());
    return;
  }
  std::vector<PayloadPtr> run;
  Ints offsetAndSizes(1 + parts);
  for (Field& field : payloads) {
    run.push_back(std::get<PayloadPtr>(std::move(field.value)));
    offsetAndSizes[run.size()] = static_cast<int64_t>(run.back()->byteSize());
  }
  offsetAndSizes[0] = static_cast<int64_t>(external_->addRun(run));
  fields.push_back({"external", std::move(offsetAndSizes)});
}

}  // namespace tomnn
