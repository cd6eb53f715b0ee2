#include "import/onnx/data_type.hpp"

#include <array>
#include <optional>

#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn::onnx {
namespace {

struct Facts {
  std::string_view name;
  int bits;
  std::optional<Element> element;
};

// An element's own type comes before the others that it carries.
constexpr std::array<Facts, 27> kFacts{{
    {"undefined", 0, {}},
    {"float32", 32, Element::F32},
    {"uint8", 8, Element::U8},
    {"int8", 8, Element::I8},
    {"uint16", 16, Element::U16},
    {"int16", 16, Element::I16},
    {"int32", 32, Element::I32},
    {"int64", 64, Element::I64},
    {"string", 0, {}},
    {"bool", 8, Element::Bool},
    {"float16", 16, Element::F32},
    {"float64", 64, Element::F32},
    {"uint32", 32, Element::U32},
    {"uint64", 64, Element::U64},
    {"complex64", 64, {}},
    {"complex128", 128, {}},
    {"bfloat16", 16, Element::F32},
    {"float8e4m3fn", 8, Element::F32},
    {"float8e4m3fnuz", 8, Element::F32},
    {"float8e5m2", 8, Element::F32},
    {"float8e5m2fnuz", 8, Element::F32},
    {"uint4", 4, Element::U8},
    {"int4", 4, Element::I8},
    {"float4e2m1", 4, Element::F32},
    {"float8e8m0", 8, Element::F32},
    {"uint2", 2, Element::U8},
    {"int2", 2, Element::I8},
}};

const Facts& factsOf(DataType type) { return kFacts[static_cast<size_t>(type)]; }

}  // namespace

DataType dataTypeNumbered(int64_t number) {
  if (number < 0 || number >= std::ssize(kFacts))
    fail(Code::UnsupportedType, cat("element type ", number, " is unknown"));
  return static_cast<DataType>(number);
}

std::string_view nameOf(DataType type) { return factsOf(type).name; }
int bitsOf(DataType type) { return factsOf(type).bits; }

Element elementOf(DataType type) {
  if (type == DataType::Undefined) fail(Code::InvalidGraph, "a tensor has no element type");
  if (!factsOf(type).element) fail(Code::UnsupportedType, cat("MNN has no ", nameOf(type), " tensors"));
  return *factsOf(type).element;
}

DataType dataTypeOf(Element element) {
  size_t number = 0;
  while (kFacts[number].element != element) ++number;
  return static_cast<DataType>(number);
}

}  // namespace tomnn::onnx
