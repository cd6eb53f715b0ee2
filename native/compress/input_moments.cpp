#include "compress/input_moments.hpp"

#include <algorithm>
#include <utility>

#include "kernels/matrix.hpp"

namespace tomnn {
namespace {

constexpr size_t kVectorsAtOnce = 256;

}  // namespace

InputMoments::InputMoments(int64_t length, bool withProducts)
    : length_(length),
      sums_(static_cast<size_t>(length)),
      products_(withProducts ? static_cast<size_t>(length * length) : 0) {}

void InputMoments::add(std::span<const float> vectors) {
  const size_t length = sums_.size();
  for (size_t first = 0; first < vectors.size(); first += length, ++count_) {
    for (size_t i = 0; i < length; ++i) sums_[i] += vectors[first + i];
  }
  if (products_.empty()) return;
  if (length < kVectorsAtOnce || vectors.size() >= kVectorsAtOnce * length) return addProducts(vectors);
  waiting_.insert(waiting_.end(), vectors.begin(), vectors.end());
  if (waiting_.size() >= kVectorsAtOnce * length) flush();
}

void InputMoments::addProducts(std::span<const float> vectors) {
  constexpr size_t kBand = 192;
  const size_t length = sums_.size();
  for (size_t row = 0; row < length && !vectors.empty(); row += kBand) {
    kernels::addProduct({&vectors[row], length, true}, {&vectors[row], length}, &products_[row * length + row], length,
                        std::min(kBand, length - row), vectors.size() / length, length - row);
  }
}

void InputMoments::flush() { addProducts(std::exchange(waiting_, {})); }

void InputMoments::scale(std::span<const float> factors) {
  flush();
  for (size_t i = 0; i < sums_.size(); ++i) {
    sums_[i] *= factors[i];
    for (size_t j = i; j < sums_.size() && !products_.empty(); ++j)
      products_[i * sums_.size() + j] *= factors[i] * factors[j];
  }
}

Floats InputMoments::means() const {
  Floats means;
  for (const double sum : sums_)
    means.push_back(count_ > 0 ? static_cast<float>(sum / static_cast<double>(count_)) : 0);
  return means;
}

Floats InputMoments::takeProducts() {
  flush();
  return std::exchange(products_, {});
}

}  // namespace tomnn
