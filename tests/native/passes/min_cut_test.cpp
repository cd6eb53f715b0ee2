#include "mnn/lower/finish/min_cut.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace tomnn {
namespace {

TEST(MinCut, CostsAsLittleAsTheBestOfAllCuts) {
  struct Edge {
    uint32_t from, to;
    int64_t cost;
  };
  constexpr uint32_t kVertices = 9;
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
    MinCut cut;
    for (uint32_t i = 2; i < kVertices; ++i) cut.addVertex();
    std::vector<Edge> edges(20);
    for (Edge& edge : edges) {
      edge = {below(kVertices), below(kVertices), below(10) + 1};
      cut.addEdge(edge.from, edge.to, edge.cost);
    }
    const auto costOf = [&](unsigned withSource) {
      int64_t cost = 0;
      for (const Edge& edge : edges)
        cost += (withSource >> edge.from & 1U) > (withSource >> edge.to & 1U) ? edge.cost : 0;
      return cost;
    };
    int64_t least = INT64_MAX;
    for (unsigned sides = 1; sides < 1U << kVertices; sides += 4) least = std::min(least, costOf(sides));
    const std::vector<bool> found = cut.solve();
    unsigned sides = 0;
    for (uint32_t i = 0; i < kVertices; ++i) sides |= found[i] ? 1U << i : 0;
    EXPECT_EQ(sides % 4, 1U) << "seed " << seed;
    EXPECT_EQ(costOf(sides), least) << "seed " << seed;
  }
}

}  // namespace
}  // namespace tomnn
