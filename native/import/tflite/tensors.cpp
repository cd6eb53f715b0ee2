#include "import/tflite/tensors.hpp"

#include <algorithm>
#include <cmath>

#include "ops/builders/quantized.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/inference.hpp"
#include "support/checked.hpp"

namespace tomnn::tflite {
namespace {

using compose::Quantization;

struct TypeRow {
  std::string_view name;
  std::optional<Element> element = {};
  // What holds one number's bits in the file, if that is not `element`.
  std::optional<Element> bits = {};
};

using enum Element;
constexpr std::array<TypeRow, static_cast<size_t>(TensorType::Unknown) + 1> kTypes{{
    {"float32", F32},       {"float16", F32, U16}, {"int32", I32},
    {"uint8", U8},          {"int64", I64},        {"string"},
    {"bool", Bool, U8},     {"int16", I16},        {"complex64", F32},
    {"int8", I8},           {"float64", F32, U64}, {"complex128", F32, U64},
    {"uint64", U64},        {"resource"},          {"variant"},
    {"uint32", U32},        {"uint16", U16},       {"int4", I8, U8},
    {"bfloat16", F32, U16}, {"int2", I8, U8},      {"uint4", U8},
    {"an unknown type"},
}};

const TypeRow& rowOf(TensorType type) { return kTypes[static_cast<size_t>(type)]; }

std::shared_ptr<const File> fileOf(const TensorInfo& tensor, const Model& model) {
  if (tensor.external == nullptr) return model.file.file();
  const auto& [path, data, packing] = *tensor.external;
  if (!packing.empty() && packing != "unpacked")
    fail(Code::UnsupportedType, cat("the tensor '", tensor.name, "' is packed for an accelerator, as '", packing, "'"));
  const std::shared_ptr<const File>& file = model.files.companion(path);
  if (data.offset > file->size() || data.count > file->size() - data.offset)
    fail(Code::DamagedFile, cat("'", path, "' is too short for the tensor '", tensor.name, "'"));
  return file;
}

ConstantPtr storedBits(const TensorInfo& tensor, const Model& model, const Ints& dims) {
  const Element element = rowOf(tensor.type).bits.value_or(storedElement(tensor.type));
  const auto width = static_cast<int64_t>(sizeOf(element));
  const auto size = static_cast<int64_t>(tensor.data.count);
  if (tensor.sparsity.isPresent()) {
    if (tensor.packedBits() > 0 || tensor.isComplex())
      fail(Code::UnsupportedType, cat("sparse tensors of ", nameOf(tensor.type), " are not supported"));
    return densified(fileConstant(element, {size / width}, fileOf(tensor, model), tensor.data.offset), tensor, model);
  }
  const Ints stored = tensor.packedBits() > 0 ? Ints{ceilDiv(product(dims), 8 / tensor.packedBits())} : dims;
  const int64_t needed = checkedMul(product(stored), width);
  if (needed > size) failDamaged(cat("the tensor '", tensor.name, "' needs ", needed, " bytes, and has ", size));
  return fileConstant(element, stored, fileOf(tensor, model), tensor.data.offset);
}

// Shaped as op::Dequantize wants them.
ConstantPtr alongQuantizedAxis(const Floats& entries, const TensorInfo& tensor) {
  if (entries.size() == 1) return floatConstant({}, entries);
  Ints dims(tensor.dims.size(), 1);
  const int64_t axis = checkedAxis(tensor.quantizedAxis, std::ssize(dims));
  dims[axis] = std::ssize(entries);
  require(dims[axis] == tensor.dims[axis] && !entries.empty(), "the tensor '", tensor.name, "' of ", tensor.dims,
          " has ", entries.size(), " scales for its axis ", axis);
  return floatConstant(dims, entries);
}

// The scales or the zero points of blocks, which are a tensor of their own. Without a shape, blocks lie along the last
// axis.
ConstantPtr blockEntries(const TensorInfo& tensor, const char* field, const Subgraph& graph, const Model& model) {
  const FlatTable& blocks = tensor.blocks;
  if (blocks.type() != "BlockwiseQuantization" || blocks.hasUnknownField())
    fail(Code::UnsupportedType, cat("the tensor '", tensor.name, "' is quantised in a way that is not supported"));
  Ints dims = tensor.dims;
  Ints block = blocks.ints("block_shape");
  if (block.empty() && !dims.empty()) (block = Ints(dims.size(), 1)).back() = blocks.integer("block_size");
  const int64_t index = blocks.integer(field);
  const auto divides = [](int64_t size, int64_t part) { return part > 0 && size % part == 0; };
  require(index < std::ssize(graph.tensors) && std::ranges::equal(dims, block, divides), "the tensor '", tensor.name,
          "' does not divide into its blocks");
  for (size_t axis = 0; axis < dims.size(); ++axis) dims[axis] /= block[axis];
  if (index < 0 && field == std::string_view("zero_points")) return recipe::filled(dims, 0);
  const ConstantPtr entries = index >= 0 ? storedConstant(graph.tensors[index], model) : nullptr;
  require(entries && entries->count() == product(dims) && entries->count() > 0, "the tensor '", tensor.name,
          "' does not have ", field, " for each block");
  return recipe::reshaped(recipe::decoded(recipe::cast(entries, F32)), dims);
}

Quantization quantizationOf(Builder& build, const TensorInfo& tensor) {
  const auto isUsable = [](float scale) { return scale > 0 && std::isfinite(scale); };
  require(!tensor.scales.empty() && std::ranges::all_of(tensor.scales, isUsable), "the tensor '", tensor.name,
          "' needs a positive scale");
  return {build.constant(alongQuantizedAxis(tensor.scales, tensor)),
          build.constant(alongQuantizedAxis(tensor.zeros, tensor))};
}

}  // namespace

std::string_view nameOf(TensorType type) { return rowOf(type).name; }

Element storedElement(TensorType type) {
  const std::optional<Element> element = rowOf(type).element;
  if (!element) fail(Code::UnsupportedType, cat("MNN has no tensors of ", nameOf(type)));
  return *element;
}

Type declaredType(const TensorInfo& tensor) {
  Dims dims;
  for (const int64_t size : tensor.openDims) dims.push_back(size < 0 ? Dim::unknown() : Dim(size));
  return {tensor.isQuantized() ? F32 : storedElement(tensor.type), dims};
}

ConstantPtr storedConstant(const TensorInfo& tensor, const Model& model) {
  Ints dims = tensor.dims;
  if (!dims.empty() && std::ranges::min(dims) < 0) failDamaged(cat("the tensor '", tensor.name, "' is of ", dims));
  if (tensor.isComplex()) dims.push_back(2);
  ConstantPtr bits = storedBits(tensor, model, dims);
  switch (tensor.type) {
    case TensorType::Float16: return recipe::fromHalves(bits);
    case TensorType::Bfloat16: return recipe::fromBfloat16(bits);
    case TensorType::Float64:
    case TensorType::Complex128: return recipe::fromDoubles(bits);
    case TensorType::Bool: return recipe::cast(bits, Bool);
    default:
      return tensor.packedBits() > 0 ? recipe::unpacked(bits, tensor.packedBits(), storedElement(tensor.type), dims)
                                     : bits;
  }
}

ConstantPtr realConstant(const ConstantPtr& codes, const TensorInfo& tensor, const Subgraph& graph,
                         const Model& model) {
  const bool inBlocks = tensor.blocks.isPresent();
  const ConstantPtr scales =
      inBlocks ? blockEntries(tensor, "scales", graph, model) : alongQuantizedAxis(tensor.scales, tensor);
  const ConstantPtr zeros =
      inBlocks ? blockEntries(tensor, "zero_points", graph, model) : alongQuantizedAxis(tensor.zeros, tensor);
  if (sizeOf(codes->element()) == 1 && codes->count() > 0)
    return recipe::dequantized(codes, scales, zeros, tensor.packedBits() > 0 ? tensor.packedBits() : 8);
  require(!inBlocks, "the tensor '", tensor.name, "' has blocks, but more than 8 bits");
  return recipe::binary(kernels::Binary::Mul, recipe::binary(kernels::Binary::Sub, recipe::cast(codes, F32), zeros),
                        scales);
}

Value* toCodes(Builder& build, Value* real, const TensorInfo& tensor) {
  Value* codes =
      compose::quantize(build, real, quantizationOf(build, tensor), storedElement(tensor.type), tensor.packedBits());
  // As TFLite's integer kernels do.
  if (Node* node = codes->producedBy(op::Quantize)) node->attributes.set({attr::halfUp, true});
  return codes;
}

Value* fromCodes(Builder& build, Value* codes, const TensorInfo& tensor) {
  return compose::dequantize(build, codes, quantizationOf(build, tensor), tensor.packedBits());
}

Value* roundedAs(Builder& build, Value* x, const TensorInfo& tensor) {
  return tensor.isQuantized() ? fromCodes(build, toCodes(build, x, tensor), tensor) : x;
}

}  // namespace tomnn::tflite
