// What the vectors that a layer's rows are multiplied with have been like: their mean and their second moments.
#pragma once

#include <cstdint>
#include <span>

#include "ir/types.hpp"

namespace tomnn {

class InputMoments {
 public:
  // Without `withProducts` it finds only the means.
  InputMoments(int64_t length, bool withProducts = true);

  static int64_t bytesFor(int64_t length) { return length * length * static_cast<int64_t>(sizeof(float)); }

  // Whole vectors, one after another.
  void add(std::span<const float> vectors);
  // As if each element of all vectors had been multiplied by its factor.
  void scale(std::span<const float> factors);

  int64_t length() const { return length_; }
  int64_t count() const { return count_; }
  // Zeros before any vector.
  Floats means() const;
  // The sums of products, [length, length], of which only the upper triangle is filled in. It leaves none here.
  Floats takeProducts();

 private:
  void addProducts(std::span<const float> vectors);
  void flush();

  int64_t length_;
  int64_t count_ = 0;
  std::vector<double> sums_;
  Floats products_;
  // A large matrix is gone through only for many vectors at once.
  Floats waiting_;
};

}  // namespace tomnn
