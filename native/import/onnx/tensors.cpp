#include "import/onnx/tensors.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "import/onnx/minifloat.hpp"
#include "ops/builders/doubles.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/inference.hpp"
#include "support/checked.hpp"
#include "support/limits.hpp"

namespace tomnn::onnx {
namespace {

// The form in which a tensor's bits are stored.
struct Storage {
  Element element;
  Ints dims;

  uint64_t bytes() const { return checkedMul(product(dims), static_cast<int64_t>(sizeOf(element))); }
};

Storage storageOf(DataType type, const Ints& dims) {
  const Element element = elementOf(type);
  const int bits = bitsOf(type);
  if (bits < 8) return {Element::U8, {ceilDiv(product(dims), 8 / bits)}};
  if (type == DataType::Bool) return {Element::U8, dims};
  if (!isFloat(element) || bits == 32) return {element, dims};
  return {bits == 64 ? Element::U64 : bits == 16 ? Element::U16 : Element::U8, dims};
}

[[noreturn]] void failSize(const TensorProto& tensor) {
  fail(Code::DamagedFile, cat("the data of the tensor '", tensor.name, "' does not fit its shape ", tensor.dims));
}

uint64_t parseSize(const TensorProto& tensor, std::string_view text) {
  uint64_t value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size()) {
    fail(Code::DamagedFile, cat("the tensor '", tensor.name, "' has '", text, "' for a place in its external data"));
  }
  return value;
}

ConstantPtr externalBits(const TensorProto& tensor, const Storage& storage, ModelFiles& files) {
  std::string_view location;
  uint64_t offset = 0;
  for (const auto& [key, value] : tensor.externalData) {
    if (key == "location") location = value;
    if (key == "offset") offset = parseSize(tensor, value);
    if (key != "length") continue;
    const uint64_t length = parseSize(tensor, value);
    if (length != 0 && length != storage.bytes()) failSize(tensor);
  }
  return fileConstant(storage.element, storage.dims, files.companion(location), offset);
}

ConstantPtr fromVarints(const TensorProto& tensor, const Storage& storage, std::span<const std::byte> bytes) {
  if (isFloat(storage.element) || product(storage.dims) > std::ssize(bytes)) failSize(tensor);
  auto result = std::make_shared<Tensor>(storage.element, storage.dims);
  const size_t size = sizeOf(storage.element);
  for (int64_t i = 0; i < result->count(); ++i) {
    if (bytes.empty()) failSize(tensor);
    const int64_t value = protobuf::takeVarint(bytes);
    std::memcpy(result->data() + static_cast<size_t>(i) * size, &value, size);
  }
  if (!bytes.empty()) failSize(tensor);
  return result;
}

// Pieces that are not packed lie a few bytes apart, so they are read through a window.
std::string joinPieces(const TensorProto& tensor, const File& file) {
  uint64_t size = 0;
  for (const protobuf::Range& piece : tensor.pieces) size += piece.size;
  if (size > limits::kTensorBytes) {
    fail(Code::LimitExceeded, cat("the tensor '", tensor.name, "' is too large to be read without raw_data"));
  }
  std::string joined(static_cast<size_t>(size), '\0');
  const uint64_t end = tensor.pieces.back().offset + tensor.pieces.back().size;
  protobuf::Window window(end, [&](uint64_t offset, std::span<std::byte> out) { file.read(offset, out); });
  char* out = joined.data();
  for (const protobuf::Range& piece : tensor.pieces) {
    window.copy(piece, out);
    out += piece.size;
  }
  return joined;
}

ConstantPtr storedBits(const TensorProto& tensor, const Storage& storage, ModelFiles& files) {
  if (tensor.isExternal) return externalBits(tensor, storage, files);
  if (tensor.pieces.size() == 1 && !tensor.areVarints) {
    if (tensor.pieces.front().size != storage.bytes()) failSize(tensor);
    return fileConstant(storage.element, storage.dims, files.model(), tensor.pieces.front().offset);
  }
  const std::string joined = tensor.pieces.empty() ? std::string() : joinPieces(tensor, *files.model());
  const auto bytes = std::as_bytes(std::span(tensor.pieces.empty() ? tensor.bytes : std::string_view(joined)));
  if (tensor.areVarints) return fromVarints(tensor, storage, bytes);
  if (bytes.size() != storage.bytes()) failSize(tensor);
  auto result = std::make_shared<Tensor>(storage.element, storage.dims);
  std::ranges::copy(bytes, result->data());
  return result;
}

// The indexes are flat positions, or one row of coordinates for each value.
ConstantPtr densify(const TensorProto& tensor, ModelFiles& files) {
  const ConstantPtr values = load(decodeTensor(*tensor.sparseValues, files));
  const Ints indexes = tensor.sparseIndexes != nullptr ? toInts(*decodeTensor(*tensor.sparseIndexes, files)) : Ints();
  const Ints extents = std::ssize(indexes) == values->count() ? Ints{product(tensor.dims)} : tensor.dims;
  if (std::ssize(indexes) != checkedMul(values->count(), std::ssize(extents))) failSize(tensor);
  auto dense = std::make_shared<Tensor>(values->element(), tensor.dims);
  std::fill_n(dense->data(), dense->byteSize(), std::byte{0});
  const size_t size = sizeOf(values->element());
  auto index = indexes.begin();
  for (size_t i = 0; i < static_cast<size_t>(values->count()); ++i) {
    int64_t position = 0;
    for (const int64_t extent : extents) {
      require(*index >= 0 && *index < extent, "the sparse tensor '", tensor.name, "' has an index out of range");
      position = position * extent + *index++;
    }
    std::memcpy(dense->data() + static_cast<size_t>(position) * size, values->resident() + i * size, size);
  }
  return dense;
}

}  // namespace

ConstantPtr decodeTensor(const TensorProto& tensor, ModelFiles& files) {
  const Ints& dims = tensor.dims;
  require(dims.size() <= limits::kRank && std::ranges::all_of(dims, [](int64_t dim) { return dim >= 0; }),
          "the tensor '", tensor.name, "' cannot have the shape ", dims);
  if (tensor.sparseValues != nullptr) return densify(tensor, files);
  const DataType type = dataTypeNumbered(tensor.dataType);
  ConstantPtr bits = storedBits(tensor, storageOf(type, dims), files);
  if (bitsOf(type) < 8)
    bits = recipe::unpacked(bits, bitsOf(type), isMinifloat(type) ? Element::U8 : elementOf(type), dims);
  switch (type) {
    case DataType::Bool: return recipe::cast(bits, Element::Bool);
    case DataType::Float16: return recipe::fromHalves(bits);
    case DataType::Bfloat16: return recipe::fromBfloat16(bits);
    case DataType::Double: return compose::doubleConstant(bits);
    default: return isMinifloat(type) ? decodeMinifloats(bits, type) : bits;
  }
}

Type declaredType(const TypeProto& type) {
  Type result{elementOf(dataTypeNumbered(type.dataType))};
  if (!type.sizes) return result;
  result.shape = unknownDims(std::ssize(*type.sizes));
  for (size_t i = 0; i < type.sizes->size(); ++i) {
    if ((*type.sizes)[i] >= 0) (*result.shape)[i] = (*type.sizes)[i];
  }
  return result;
}

}  // namespace tomnn::onnx
