#include "import/tensorflow/tensors.hpp"

#include <algorithm>
#include <array>

#include "ops/builders/doubles.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/inference.hpp"
#include "support/checked.hpp"

namespace tomnn::tensorflow {
namespace {

constexpr int64_t kString = 7;
constexpr int64_t kBool = 10;
constexpr int64_t kBfloat16 = 14;
constexpr int64_t kHalf = 19;
// Added to a type for a reference to a variable.
constexpr int64_t kReference = 100;

struct DataType {
  std::string_view enumName;
  std::string_view name;
  std::optional<Element> stored = {};
};

constexpr auto kDataTypes = std::to_array<DataType>({
    {"INVALID", "unknown"},
    {"FLOAT", "float32", Element::F32},
    {"DOUBLE", "float64", Element::U64},
    {"INT32", "int32", Element::I32},
    {"UINT8", "uint8", Element::U8},
    {"INT16", "int16", Element::I16},
    {"INT8", "int8", Element::I8},
    {"STRING", "string"},
    {"COMPLEX64", "complex64"},
    {"INT64", "int64", Element::I64},
    {"BOOL", "bool", Element::U8},
    {"QINT8", "qint8", Element::I8},
    {"QUINT8", "quint8", Element::U8},
    {"QINT32", "qint32"},
    {"BFLOAT16", "bfloat16", Element::U16},
    {"QINT16", "qint16"},
    {"QUINT16", "quint16"},
    {"UINT16", "uint16", Element::U16},
    {"COMPLEX128", "complex128"},
    {"HALF", "float16", Element::U16},
    {"RESOURCE", "resource"},
    {"VARIANT", "variant"},
    {"UINT32", "uint32", Element::U32},
    {"UINT64", "uint64", Element::U64},
});

const DataType& rowOf(int64_t dataType) {
  const int64_t plain = dataType % kReference;
  return kDataTypes[plain > 0 && plain < std::ssize(kDataTypes) ? static_cast<size_t>(plain) : 0];
}

Element storedElement(int64_t dataType) {
  const DataType& row = rowOf(dataType);
  if (row.stored) return *row.stored;
  fail(Code::UnsupportedType, cat("MNN has no tensors of the type ", row.name),
       dataType == kString ? "Start the model after its text or decoding ops, with --inputs." : "");
}

// The elements that are written out, as a vector of bit patterns.
ConstantPtr listedBits(const TensorProto& tensor, Element element, const std::shared_ptr<const File>& file) {
  if (!tensor.integers.empty()) return intConstant(element, {std::ssize(tensor.integers)}, tensor.integers);
  const uint64_t bytes = tensor.stored.size + tensor.bytes.size();
  if (bytes % sizeOf(element) != 0) fail(Code::DamagedFile, "a tensor's data ends inside an element");
  const Ints dims{static_cast<int64_t>(bytes / sizeOf(element))};
  if (tensor.stored.size > 0) return fileConstant(element, dims, file, tensor.stored.offset);
  auto listed = std::make_shared<Tensor>(element, dims);
  std::ranges::copy(std::as_bytes(std::span(tensor.bytes)), listed->data());
  return listed;
}

}  // namespace

int64_t dataTypeNamed(std::string_view name) {
  name.remove_prefix(std::string_view("DT_").size());
  if (name.ends_with("_REF")) name.remove_suffix(std::string_view("_REF").size());
  const auto found = std::ranges::find(kDataTypes, name, &DataType::enumName);
  return found != kDataTypes.end() ? found - kDataTypes.begin() : 0;
}

std::string_view dataTypeName(int64_t dataType) { return rowOf(dataType).name; }

std::string_view dataTypeName(Element element) {
  for (int64_t type = 0; type < std::ssize(kDataTypes); ++type) {
    if (rowOf(type).stored && elementOf(type) == element) return rowOf(type).name;
  }
  return {};
}

Element elementOf(int64_t dataType) {
  const int64_t plain = dataType % kReference;
  if (plain == kDouble || plain == kHalf || plain == kBfloat16) return Element::F32;
  return plain == kBool ? Element::Bool : storedElement(plain);
}

Type declaredType(int64_t dataType, const ShapeProto& shape) {
  Type type{elementOf(dataType)};
  if (!shape) return type;
  type.shape.emplace();
  for (const int64_t size : *shape) type.shape->push_back(size >= 0 ? Dim(size) : Dim::unknown());
  return type;
}

ConstantPtr decodeTensor(const TensorProto& tensor, const std::shared_ptr<const File>& file) {
  const int64_t parts = tensor.dataType == kComplex64 || tensor.dataType == kComplex128 ? 2 : 1;
  const int64_t dataType = tensor.dataType == kComplex64    ? kFloat
                           : tensor.dataType == kComplex128 ? kDouble
                                                            : tensor.dataType;
  const Element element = storedElement(dataType);
  require(std::ranges::all_of(tensor.dims, [](int64_t size) { return size >= 0; }), "a tensor cannot have the shape ",
          tensor.dims);
  Ints dims = tensor.dims;
  if (parts == 2) dims.push_back(2);
  const int64_t count = product(dims);
  ConstantPtr bits = listedBits(tensor, element, file);
  const int64_t listed = bits->count();
  if (listed > count || (tensor.isContent && listed != count) || listed % parts != 0) {
    fail(Code::DamagedFile, cat("a tensor's ", listed, " elements do not fit its shape ", tensor.dims));
  }
  if (listed < count) {
    const ConstantPtr last =
        listed > 0 ? recipe::sliced(bits, 0, listed - parts, parts) : intConstant(element, {1}, Ints{0});
    const ConstantPtr rest =
        recipe::reshaped(recipe::broadcasted(last, {(count - listed) / parts, parts}), {count - listed});
    bits = listed > 0 ? recipe::concatenated({bits, rest}, 0) : rest;
  }
  bits = recipe::reshaped(bits, dims);
  switch (dataType) {
    case kBool: return recipe::cast(bits, Element::Bool);
    case kHalf: return recipe::fromHalves(bits);
    case kBfloat16: return recipe::fromBfloat16(bits);
    case kDouble: return compose::doubleConstant(bits);
    default: return bits;
  }
}

}  // namespace tomnn::tensorflow
