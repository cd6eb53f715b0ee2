#include "ops/constants/recipes.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <memory>

namespace tomnn {
namespace {

using kernels::Binary;

// A file of any size whose element i is the 32-bit integer i. It counts what is read.
class CountingFile final : public File {
 public:
  const std::string& path() const override { return path_; }
  uint64_t size() const override { return uint64_t{1} << 33; }
  void read(uint64_t offset, std::span<std::byte> out) const override {
    auto* elements = reinterpret_cast<int32_t*>(out.data());
    for (size_t i = 0; i < out.size() / 4; ++i) elements[i] = static_cast<int32_t>(offset / 4 + i);
    bytesRead += out.size();
  }
  mutable uint64_t bytesRead = 0;

 private:
  std::string path_ = "counting";
};

class Recipes : public testing::Test {
 protected:
  ConstantPtr counting(Ints dims) { return fileConstant(Element::I32, std::move(dims), file, 0); }
  ConstantPtr countingFloats(Ints dims) { return recipe::cast(counting(std::move(dims)), Element::F32); }

  // Reads in tiles that fit no row.
  template <class T = int32_t>
  static void expectElements(const ConstantPtr& constant, const std::function<int64_t(int64_t)>& expected,
                             int64_t first = 0, int64_t end = INT64_MAX) {
    std::vector<T> tile(997);
    for (end = std::min(end, constant->count()); first < end; first += std::ssize(tile)) {
      const int64_t count = std::min<int64_t>(std::ssize(tile), end - first);
      constant->read(first, count, tile.data());
      for (int64_t i = 0; i < count; ++i)
        ASSERT_EQ(tile[i], static_cast<T>(expected(first + i))) << "element " << first + i;
    }
  }

  std::shared_ptr<CountingFile> file = std::make_shared<CountingFile>();
};

TEST_F(Recipes, ReadNothingUntilTheyAreRead) {
  const ConstantPtr weights = recipe::transposed(countingFloats({4096, 4096}), {1, 0});
  recipe::binary(Binary::Mul, recipe::matrixProduct(weights, weights), recipe::filled({4096, 1}, 2));
  EXPECT_EQ(file->bytesRead, 0U);
}

TEST_F(Recipes, TransposeSliceAndConcatenateByTile) {
  expectElements(recipe::transposed(counting({7, 50, 30}), {2, 0, 1}),
                 [](int64_t i) { return i % 350 * 30 + i / 350; });
  expectElements(recipe::sliced(counting({60, 50}), 1, 49, 25, -2),
                 [](int64_t i) { return i / 25 * 50 + 49 - i % 25 * 2; });
  expectElements(recipe::sliced(counting({3, 5000}), 1, 7, 4000),
                 [](int64_t i) { return i / 4000 * 5000 + 7 + i % 4000; });
  expectElements(recipe::broadcasted(counting({40, 1}), {2, 40, 30}), [](int64_t i) { return i / 30 % 40; });
  expectElements(recipe::concatenated({counting({50, 30}), counting({50, 0}), counting({50, 10})}, 1),
                 [](int64_t i) { return i % 40 < 30 ? i / 40 * 30 + i % 40 : i / 40 * 10 + i % 40 - 30; });
}

TEST_F(Recipes, TransposeAHugeMatrixAPanelAtATime) {
  const ConstantPtr transposed = recipe::transposed(counting({1024, 1 << 18}), {1, 0});
  const auto expected = [](int64_t i) { return (i % 1024 << 18) + i / 1024; };
  expectElements(transposed, expected, transposed->count() - 3000);
  EXPECT_EQ(file->bytesRead, 64U << 20);
}

TEST_F(Recipes, CancelTwoTranspositions) {
  const ConstantPtr stored = counting({100, 200});
  EXPECT_EQ(recipe::transposed(recipe::transposed(stored, {1, 0}), {1, 0})->identity(), stored->identity());
}

TEST_F(Recipes, ComputeByTile) {
  expectElements<float>(recipe::binary(Binary::Mul, countingFloats({60, 50}), countingFloats({60, 1})),
                        [](int64_t i) { return i * (i / 50); });
  expectElements<float>(recipe::matrixProduct(countingFloats({60, 2}), countingFloats({2, 50})),
                        [](int64_t i) { return i / 50 * 2 * (i % 50) + (i / 50 * 2 + 1) * (50 + i % 50); });
}

TEST_F(Recipes, KeepAQuantisedEncoding) {
  const ConstantPtr codes = recipe::cast(counting({8, 64}), Element::U8);
  const ConstantPtr weights = recipe::dequantized(codes, countingFloats({8, 2}), recipe::filled({8, 2}, 3), 8);
  expectElements<float>(weights, [](int64_t i) { return (i % 256 - 3) * (i / 32); });
  const std::vector<std::function<ConstantPtr(const ConstantPtr&)>> steps{
      [](const ConstantPtr& x) { return recipe::transposed(x, {1, 0}); },
      [](const ConstantPtr& x) { return recipe::reshaped(x, {2, 4, 4, 16}); },
      [](const ConstantPtr& x) { return recipe::sliced(x, 1, 30, 10); },
      [](const ConstantPtr& x) { return recipe::concatenated({x, recipe::sliced(x, 1, 0, 16)}, 1); },
      [](const ConstantPtr& x) { return recipe::binary(Binary::Mul, x, recipe::filled({8, 1}, 2)); },
  };
  for (const auto& step : steps) {
    EXPECT_NE(step(weights)->encoding(), nullptr);
    EXPECT_EQ(toFloats(*step(weights)), toFloats(*step(recipe::decoded(weights))));
  }
}

TEST_F(Recipes, UnpackSignedNibbles) {
  EXPECT_EQ(toInts(*recipe::unpacked(intConstant(Element::U8, {2}, Ints{0xf7, 0x08}), 4, Element::I8, {3})),
            (Ints{7, -1, -8}));
}

}  // namespace
}  // namespace tomnn
