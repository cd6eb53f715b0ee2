#include "import/torch/stored_tensor.hpp"

#include <algorithm>
#include <array>

#include "ops/constants/recipes.hpp"
#include "support/checked.hpp"
#include "support/limits.hpp"

namespace tomnn::torch {
namespace {

struct StorageType {
  std::string_view name;
  Element element;
  ConstantPtr (*decode)(const ConstantPtr& bits) = nullptr;
};

constexpr std::array<StorageType, 10> kStorageTypes{{
    {"torch.FloatStorage", Element::F32},
    {"torch.DoubleStorage", Element::U64, recipe::fromDoubles},
    {"torch.HalfStorage", Element::U16, recipe::fromHalves},
    {"torch.BFloat16Storage", Element::U16, recipe::fromBfloat16},
    {"torch.LongStorage", Element::I64},
    {"torch.IntStorage", Element::I32},
    {"torch.ShortStorage", Element::I16},
    {"torch.CharStorage", Element::I8},
    {"torch.ByteStorage", Element::U8},
    {"torch.BoolStorage", Element::Bool},
}};

void expectToFit(bool holds) {
  if (!holds) fail(Code::DamagedFile, "a tensor of the archive does not fit its storage");
}

}  // namespace

bool StoredTensor::isContiguous() const {
  const Ints plain = recipe::rowMajorStrides(dims);
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] > 1 && strides[axis] != plain[axis]) return false;
  }
  return true;
}

ConstantPtr StoredTensor::outline() const {
  const auto known = std::ranges::find(kStorageTypes, type, &StorageType::name);
  if (known == kStorageTypes.end()) return nullptr;
  expectToFit(dims.size() <= limits::kRank && std::ranges::all_of(dims, [](int64_t size) { return size >= 0; }));
  return recipe::broadcasted(intConstant(known->decode ? Element::F32 : known->element, {}, Ints{0}), dims);
}

ConstantPtr StoredTensor::constant() const {
  const auto known = std::ranges::find(kStorageTypes, type, &StorageType::name);
  if (known == kStorageTypes.end()) return nullptr;
  expectToFit(offset >= 0 && dims.size() == strides.size() && dims.size() <= limits::kRank);
  int64_t span = 1;
  int64_t nonEmptyCount = 1;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    expectToFit(dims[axis] >= 0 && strides[axis] >= 0);
    span = checkedAdd(span, checkedMul(std::max<int64_t>(dims[axis] - 1, 0), strides[axis]));
    nonEmptyCount = checkedMul(nonEmptyCount, std::max<int64_t>(dims[axis], 1));
  }
  if (product(dims) == 0) return std::make_shared<Tensor>(known->decode ? Element::F32 : known->element, dims);
  const uint64_t size = sizeOf(known->element);
  expectToFit(static_cast<uint64_t>(checkedAdd(offset, span)) <= storage.size / size);
  if (nonEmptyCount > std::max(span, limits::kTensorBytes / 8)) {
    fail(Code::LimitExceeded, "a tensor of the archive is expanded to more than 1 GiB");
  }
  const uint64_t start = storage.offset + static_cast<uint64_t>(offset) * size;
  const ConstantPtr elements =
      isContiguous() ? fileConstant(known->element, dims, storage.file, start)
                     : recipe::strided(fileConstant(known->element, {span}, storage.file, start), dims, 0, strides);
  return known->decode != nullptr ? known->decode(elements) : elements;
}

}  // namespace tomnn::torch
