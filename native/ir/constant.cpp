#include "ir/constant.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "support/checked.hpp"
#include "support/hash.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

class FileConstant final : public Constant {
 public:
  FileConstant(Element element, Ints dims, std::shared_ptr<const File> file, uint64_t offset)
      : Constant(element, std::move(dims)), file_(std::move(file)), offset_(offset) {
    if (offset > file_->size() || static_cast<uint64_t>(byteSize()) > file_->size() - offset) {
      fail(Code::DamagedFile, cat("a tensor's data runs past the end of '", file_->path(), "'"),
           "The file may be truncated: copy or download it again.");
    }
  }

  void read(int64_t first, int64_t count, void* out) const override {
    const FileRange range = rangeOf(first, count);
    if (count > 0) file_->read(range.offset, {static_cast<std::byte*>(out), static_cast<size_t>(range.size)});
  }
  void collectReads(int64_t first, int64_t count, std::vector<FileRange>& ranges) const override {
    if (count > 0) ranges.push_back(rangeOf(first, count));
  }
  uint64_t identity() const override {
    return Hash("file").add(file_->path()).add(offset_).add(count()).add(nameOf(element())).value();
  }

 private:
  FileRange rangeOf(int64_t first, int64_t count) const {
    const uint64_t size = sizeOf(element());
    return {file_, offset_ + static_cast<uint64_t>(first) * size, static_cast<uint64_t>(count) * size};
  }

  std::shared_ptr<const File> file_;
  uint64_t offset_;
};

template <class Action>
void withIntegerType(Element element, Action action) {
  switch (element) {
    case Element::Bool:
    case Element::U8: return action(uint8_t{});
    case Element::I8: return action(int8_t{});
    case Element::I16: return action(int16_t{});
    case Element::U16: return action(uint16_t{});
    case Element::I32: return action(int32_t{});
    case Element::U32: return action(uint32_t{});
    case Element::I64:
    case Element::U64: return action(int64_t{});
    case Element::F32: fail(Code::Internal, "floats were taken for integers");
  }
}

void requireRoom(int64_t bytes) {
  if (bytes > limits::kTensorBytes) {
    fail(Code::LimitExceeded, cat("a tensor of ", bytes, " bytes would have to be in memory as a whole"));
  }
}

}  // namespace

Constant::Constant(Element element, Ints dims) : element_(element), dims_(std::move(dims)), count_(product(dims_)) {
  if (dims_.size() > limits::kRank || std::ranges::any_of(dims_, [](int64_t dim) { return dim < 0; })) {
    fail(Code::InvalidGraph, cat("a tensor cannot have the shape ", dims_));
  }
  checkedMul(count_, 8);  // So that no count of its bytes can overflow.
}

Tensor::Tensor(Element element, Ints dims) : Constant(element, std::move(dims)) {
  requireRoom(byteSize());
  bytes_.reset(new std::byte[static_cast<size_t>(byteSize())]);
}

void Tensor::read(int64_t first, int64_t count, void* out) const {
  const size_t size = sizeOf(element());
  if (count > 0) std::memcpy(out, bytes_.get() + static_cast<size_t>(first) * size, static_cast<size_t>(count) * size);
}

uint64_t Tensor::identity() const {
  if (identity_ == 0) {
    identity_ =
        Hash(nameOf(element())).add(std::span<const std::byte>(bytes_.get(), static_cast<size_t>(byteSize()))).value();
  }
  return identity_;
}

ConstantPtr fileConstant(Element element, Ints dims, std::shared_ptr<const File> file, uint64_t offset) {
  return std::make_shared<FileConstant>(element, std::move(dims), std::move(file), offset);
}

ConstantPtr load(const ConstantPtr& constant) {
  if (constant->resident() != nullptr) return constant;
  auto tensor = std::make_shared<Tensor>(constant->element(), constant->dims());
  constant->read(0, constant->count(), tensor->data());
  return tensor;
}

ConstantPtr floatConstant(Ints dims, std::span<const float> values) {
  auto tensor = std::make_shared<Tensor>(Element::F32, std::move(dims));
  if (tensor->count() != std::ssize(values)) fail(Code::Internal, "a constant's values do not fill its shape");
  std::ranges::copy(values, tensor->elements<float>().begin());
  return tensor;
}

ConstantPtr intConstant(Element element, Ints dims, std::span<const int64_t> values) {
  if (isFloat(element)) return floatConstant(std::move(dims), Floats(values.begin(), values.end()));
  auto tensor = std::make_shared<Tensor>(element, std::move(dims));
  if (tensor->count() != std::ssize(values)) fail(Code::Internal, "a constant's values do not fill its shape");
  narrowIntegers(element, values.data(), tensor->data(), values.size());
  return tensor;
}

Ints toInts(const Constant& constant) {
  requireRoom(constant.count() * 8);
  Ints values(static_cast<size_t>(constant.count()));
  if (isFloat(constant.element())) {
    std::ranges::transform(toFloats(constant), values.begin(), truncateToInteger);
  } else if (constant.resident() != nullptr) {
    widenIntegers(constant.element(), constant.resident(), values.data(), values.size());
  } else {
    Tensor copy(constant.element(), constant.dims());
    constant.read(0, constant.count(), copy.data());
    widenIntegers(constant.element(), copy.data(), values.data(), values.size());
  }
  return values;
}

Floats toFloats(const Constant& constant) {
  if (!isFloat(constant.element())) {
    const Ints values = toInts(constant);
    return {values.begin(), values.end()};
  }
  requireRoom(constant.byteSize());
  Floats values(static_cast<size_t>(constant.count()));
  constant.read(0, constant.count(), values.data());
  return values;
}

void widenIntegers(Element element, const void* in, int64_t* out, size_t count) {
  withIntegerType(element, [&]<class T>(T) { std::copy_n(static_cast<const T*>(in), count, out); });
}

void narrowIntegers(Element element, const int64_t* in, void* out, size_t count) {
  if (element == Element::Bool) {
    std::transform(in, in + count, static_cast<uint8_t*>(out), [](int64_t value) { return value != 0; });
    return;
  }
  withIntegerType(element, [&]<class T>(T) {
    std::transform(in, in + count, static_cast<T*>(out), [](int64_t value) { return static_cast<T>(value); });
  });
}

int64_t truncateToInteger(float value) {
  if (std::isnan(value)) return 0;
  if (value >= 0x1p63F) return std::numeric_limits<int64_t>::max();
  return value <= -0x1p63F ? std::numeric_limits<int64_t>::min() : static_cast<int64_t>(value);
}

Type typeOf(const Constant& constant) {
  Type type{constant.element(), toDims(constant.dims())};
  if (!isFloat(constant.element()) && constant.count() <= kTrackedElements) type.contents = toDims(toInts(constant));
  return type;
}

bool sameConstant(const Constant& a, const Constant& b) {
  if (a.element() != b.element() || a.dims() != b.dims()) return false;
  if (a.identity() == b.identity()) return true;
  const int64_t tile = std::min<int64_t>(a.count(), 1 << 18);
  Tensor left(a.element(), {tile});
  Tensor right(a.element(), {tile});
  for (int64_t first = 0; first < a.count(); first += tile) {
    const int64_t count = std::min(tile, a.count() - first);
    a.read(first, count, left.data());
    b.read(first, count, right.data());
    if (std::memcmp(left.data(), right.data(), static_cast<size_t>(count) * sizeOf(a.element())) != 0) return false;
  }
  return true;
}

}  // namespace tomnn
