#include "eval/tensors.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "ops/constants/recipes.hpp"

namespace tomnn::check {
namespace {

class Tagged final : public Constant {
 public:
  Tagged(ConstantPtr elements, Layout layout)
      : Constant(elements->element(), elements->dims()), elements_(std::move(elements)), layout_(layout) {
    static uint64_t made = 0;
    identity_ = Hash("tagged").add(++made).value();
  }

  const ConstantPtr& elements() const { return elements_; }
  Layout layout() const { return layout_; }

  void read(int64_t first, int64_t count, void* out) const override { elements_->read(first, count, out); }
  uint64_t identity() const override { return identity_; }
  const std::byte* resident() const override { return elements_->resident(); }
  int cost() const override { return elements_->cost(); }

 private:
  ConstantPtr elements_;
  Layout layout_;
  uint64_t identity_;
};

ConstantPtr untagged(const ConstantPtr& tensor) {
  const auto* wrapper = dynamic_cast<const Tagged*>(tensor.get());
  return wrapper != nullptr ? wrapper->elements() : tensor;
}

// The axes after the first, turned so that `leader` of them comes first.
ConstantPtr rotated(const ConstantPtr& tensor, int64_t leader) {
  if (tensor->dims().size() < 3) return tensor;
  Ints order(tensor->dims().size());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + 1, order.begin() + leader, order.end());
  return recipe::transposed(tensor, order);
}

// The mean of `terms` shares for each element, mapped from [0, 1] to [low, high].
ConstantPtr drawn(const Ints& dims, int terms, float low, float high) {
  auto result = std::make_shared<Tensor>(Element::F32, dims);
  Random random(Hash("op").add(terms));
  for (float& value : result->elements<float>()) {
    float sum = 0;
    for (int i = 0; i < terms; ++i) sum += random.share();
    value = low + (high - low) * sum / static_cast<float>(terms);
  }
  return result;
}

}  // namespace

ConstantPtr tagged(const ConstantPtr& elements, Layout layout) {
  return std::make_shared<Tagged>(untagged(elements), layout);
}

ConstantPtr computed(const ConstantPtr& elements, Layout layout) {
  if (dynamic_cast<const Tensor*>(untagged(elements).get()) != nullptr) return tagged(elements, layout);
  auto copy = std::make_shared<Tensor>(elements->element(), elements->dims());
  elements->read(0, elements->count(), copy->data());
  return tagged(copy, layout);
}

Layout layoutOf(const Constant& tensor) {
  const auto* wrapper = dynamic_cast<const Tagged*>(&tensor);
  return wrapper != nullptr ? wrapper->layout() : Layout::NCHW;
}

bool packsInPlace(const Constant& tensor) {
  return tensor.dims().size() < 2 || tensor.count() == 0 || tensor.count() == tensor.dims()[1];
}

ConstantPtr channelsLast(const ConstantPtr& tensor) { return rotated(tensor, 2); }
ConstantPtr channelsFirst(const ConstantPtr& tensor) { return rotated(tensor, std::ssize(tensor->dims()) - 1); }

std::span<const float> floatsOf(const Constant& tensor) {
  return {reinterpret_cast<const float*>(tensor.resident()), static_cast<size_t>(tensor.count())};
}

float largestOf(std::span<const float> values) {
  float largest = 0;
  for (const float value : values) {
    if (std::abs(value) > largest && std::abs(value) <= std::numeric_limits<float>::max()) largest = std::abs(value);
  }
  return largest;
}

bool hasNans(const ConstantPtr& tensor) {
  if (tensor->element() == Element::I64) return std::ranges::count(toInts(*tensor), kCastOfNan) > 0;
  if (!isFloat(tensor->element())) return false;
  const ConstantPtr held = load(tensor);
  return std::ranges::any_of(floatsOf(*held), [](float x) { return std::isnan(x); });
}

ConstantPtr drawUniform(const Ints& dims, float low, float high) { return drawn(dims, 1, low, high); }

// A sum of twelve shares is nearly normal, with a variance of 1.
ConstantPtr drawNormal(const Ints& dims, float mean, float deviation) {
  return drawn(dims, 12, mean - 6 * deviation, mean + 6 * deviation);
}

}  // namespace tomnn::check
