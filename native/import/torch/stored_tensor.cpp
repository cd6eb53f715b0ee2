#include "import/torch/stored_tensor.hpp"

#include <algorithm>
#include <array>

#include "ops/constants/recipes.hpp"
#include "support/checked.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace tomnn::torch {
namespace {

struct StorageType {
  std::string_view name;
  int64_t dtype;
  Element element;
  ConstantPtr (*decode)(const ConstantPtr& bits) = nullptr;

  Element decoded() const { return decode != nullptr ? Element::F32 : element; }
};

constexpr std::array<StorageType, 15> kStorageTypes{{
    {"torch.FloatStorage", 6, Element::F32},
    {"torch.DoubleStorage", 7, Element::U64, recipe::fromDoubles},
    {"torch.HalfStorage", 5, Element::U16, recipe::fromHalves},
    {"torch.BFloat16Storage", 15, Element::U16, recipe::fromBfloat16},
    {"torch.LongStorage", 4, Element::I64},
    {"torch.IntStorage", 3, Element::I32},
    {"torch.ShortStorage", 2, Element::I16},
    {"torch.CharStorage", 1, Element::I8},
    {"torch.ByteStorage", 0, Element::U8},
    {"torch.BoolStorage", 11, Element::Bool},
    {"torch.ComplexFloatStorage", 9, Element::F32},
    {"torch.ComplexDoubleStorage", 10, Element::U64, recipe::fromDoubles},
    {"torch.QInt8Storage", 12, Element::I8},
    {"torch.QUInt8Storage", 13, Element::U8},
    {"torch.QInt32Storage", 14, Element::I32},
}};

void expectToFit(bool holds) {
  if (!holds) fail(Code::DamagedFile, "a tensor of the archive does not fit its storage");
}

ConstantPtr zerosLike(const StoredTensor& tensor, const StorageType& type) {
  expectToFit(std::ranges::all_of(tensor.dims, [](int64_t size) { return size >= 0; }));
  return recipe::broadcasted(intConstant(type.decoded(), {}, Ints{0}), tensor.dims);
}

ConstantPtr elementsOf(const StoredTensor& tensor, const StorageType& type) {
  const auto& [name, storage, offset, dims, strides] = tensor;
  expectToFit(offset >= 0 && dims.size() == strides.size());
  int64_t span = 1;
  int64_t nonEmptyCount = 1;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    expectToFit(dims[axis] >= 0 && strides[axis] >= 0);
    span = checkedAdd(span, checkedMul(std::max<int64_t>(dims[axis] - 1, 0), strides[axis]));
    nonEmptyCount = checkedMul(nonEmptyCount, std::max<int64_t>(dims[axis], 1));
  }
  if (product(dims) == 0) return std::make_shared<Tensor>(type.decoded(), dims);
  const uint64_t size = sizeOf(type.element);
  expectToFit(static_cast<uint64_t>(checkedAdd(offset, span)) <= storage.size / size);
  if (nonEmptyCount > std::max(span, limits::kTensorBytes / 8)) {
    fail(Code::LimitExceeded, "a tensor of the archive is expanded to more than 1 GiB");
  }
  const uint64_t start = storage.offset + static_cast<uint64_t>(offset) * size;
  const ConstantPtr elements =
      tensor.isContiguous()
          ? fileConstant(type.element, dims, storage.file, start)
          : recipe::strided(fileConstant(type.element, {span}, storage.file, start), dims, 0, strides);
  return type.decode != nullptr ? type.decode(elements) : elements;
}

StoredTensor pairsOf(StoredTensor tensor) {
  for (int64_t& stride : tensor.strides) stride = checkedMul(stride, 2);
  tensor.offset = checkedMul(tensor.offset, 2);
  tensor.dims.push_back(2);
  tensor.strides.push_back(1);
  return tensor;
}

}  // namespace

bool StoredTensor::isContiguous() const {
  int64_t step = 1;
  for (size_t axis = dims.size(); axis-- > 0; step = checkedMul(step, std::max<int64_t>(dims[axis], 1))) {
    if (dims[axis] > 1 && strides[axis] != step) return false;
  }
  return true;
}

std::string_view StoredTensor::typeFor(int64_t dtype) {
  const auto known = std::ranges::find(kStorageTypes, dtype, &StorageType::dtype);
  return known == kStorageTypes.end() ? "storage of 8-bit floats or wide unsigned integers" : known->name;
}

Object StoredTensor::load(Heap& heap, bool isOutline) const {
  const auto known = std::ranges::find(kStorageTypes, type, &StorageType::name);
  if (known == kStorageTypes.end()) return Object::lost(heap.keep(cat("tensors in a ", type, " are not supported")));
  expectToFit(dims.size() < limits::kRank);
  const bool isComplex = type.starts_with("torch.Complex");
  const StoredTensor real = isComplex ? pairsOf(*this) : *this;
  const Object object = heap.make(isComplex ? Kind::Complex : Kind::Tensor, {});
  object.cell->isSaved = true;
  object.cell->stored = isOutline ? zerosLike(real, *known) : elementsOf(real, *known);
  object.cell->isContiguous = !isOutline && isContiguous();
  return object;
}

}  // namespace tomnn::torch
