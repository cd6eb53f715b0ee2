// Inputs for the kernels' tests.
#pragma once

#include <cmath>
#include <limits>
#include <random>
#include <vector>

namespace tomnn::test {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

inline std::vector<float> uniformFloats(size_t count, float low = -1, float high = 1, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> distribution(low, high);
  std::vector<float> values(count);
  for (float& value : values) value = distribution(random);
  return values;
}

// Where approximations and instruction sets tend to differ, with both signs.
inline std::vector<float> edgeFloats() {
  std::vector<float> values;
  for (const float size : {0.0f,
                           1e-42f,
                           1e-30f,
                           1e-8f,
                           0.49999997f,
                           0.5f,
                           0.99999994f,
                           1.0f,
                           1.0000001f,
                           1.5f,
                           2.0f,
                           2.5f,
                           3.0f,
                           20.0f,
                           87.5f,
                           88.6f,
                           89.2f,
                           100.0f,
                           12345.678f,
                           8388609.0f,
                           3e9f,
                           1e20f,
                           std::numeric_limits<float>::max(),
                           kInfinity,
                           NAN}) {
    values.insert(values.end(), {size, -size});
  }
  return values;
}

inline bool sameFloat(float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); }

}  // namespace tomnn::test
