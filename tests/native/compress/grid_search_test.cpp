#include "compress/grid_search.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "kernels/samples.hpp"

namespace tomnn {
namespace {

double weightedError(std::span<const float> group, std::span<const float> importance, const kernels::Grid& grid) {
  double sum = 0;
  for (size_t i = 0; i < group.size(); ++i) {
    const float code =
        std::clamp<float>(std::round((group[i] - grid.origin) / grid.step), grid.firstCode, grid.lastCode);
    sum += importance[i] * std::pow(group[i] - grid.origin - code * grid.step, 2);
  }
  return sum;
}

TEST(GridSearch, FitsTheImportantWeightsMoreClosely) {
  // Not a whole number of lanes.
  constexpr size_t kLength = 67;
  std::vector<float> importance(kLength, 0.25F);
  importance[5] = importance[kLength - 1] = 25.375F;
  const std::vector<float> weights = test::uniformFloats(100 * kLength, -1, 1);
  for (const bool asymmetric : {false, true}) {
    const Quantization how{.bits = 4, .groupLength = kLength, .asymmetric = asymmetric};
    LayerLoss loss;
    double plain = 0, weighted = 0;
    for (size_t first = 0; first < weights.size(); first += kLength) {
      const std::span group = std::span(weights).subspan(first, kLength);
      plain += weightedError(group, importance, searchGrid(group, how, loss));
      weighted += weightedError(group, importance, searchGrid(group, importance, how, loss));
    }
    EXPECT_LT(weighted, 0.7 * plain) << asymmetric;
  }
}

}  // namespace
}  // namespace tomnn
