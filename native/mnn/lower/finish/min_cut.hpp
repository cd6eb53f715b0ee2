// The cheapest way to part a directed network into a source's side and a sink's side.
#pragma once

#include <cstdint>
#include <vector>

namespace tomnn {

class MinCut {
 public:
  static constexpr uint32_t kSource = 0;
  static constexpr uint32_t kSink = 1;
  static constexpr int64_t kUncuttable = int64_t{1} << 60;

  uint32_t addVertex();
  // Costs `cost` when `from` ends on the source's side and `to` does not.
  void addEdge(uint32_t from, uint32_t to, int64_t cost);
  // For each vertex, whether it is on the source's side, which is as small as it can be. The number of rounds is
  // bounded, so that the time is linear; a network that needs more gets a cut that is valid but may not be the least.
  std::vector<bool> solve();

 private:
  struct Edge {
    uint32_t to;
    uint32_t next;
    int64_t room;
  };
  static constexpr uint32_t kNone = UINT32_MAX;

  std::vector<uint32_t> distances() const;
  void saturate(const std::vector<uint32_t>& distance);

  std::vector<uint32_t> firstEdge_{kNone, kNone};
  std::vector<Edge> edges_;  // An edge and its reverse are neighbours.
};

}  // namespace tomnn
