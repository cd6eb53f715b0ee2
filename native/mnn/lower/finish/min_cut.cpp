// Dinic's algorithm, without recursion.
#include "mnn/lower/finish/min_cut.hpp"

#include <algorithm>

namespace tomnn {

uint32_t MinCut::addVertex() {
  firstEdge_.push_back(kNone);
  return static_cast<uint32_t>(firstEdge_.size() - 1);
}

void MinCut::addEdge(uint32_t from, uint32_t to, int64_t cost) {
  if (from == to || from == kSink || to == kSource) return;
  edges_.push_back({to, firstEdge_[from], cost});
  firstEdge_[from] = static_cast<uint32_t>(edges_.size() - 1);
  edges_.push_back({from, firstEdge_[to], 0});
  firstEdge_[to] = static_cast<uint32_t>(edges_.size() - 1);
}

std::vector<uint32_t> MinCut::distances() const {
  std::vector<uint32_t> distance(firstEdge_.size(), kNone);
  distance[kSource] = 0;
  std::vector<uint32_t> queue{kSource};
  for (size_t i = 0; i < queue.size(); ++i) {
    for (uint32_t at = firstEdge_[queue[i]]; at != kNone; at = edges_[at].next) {
      const Edge& edge = edges_[at];
      if (edge.room == 0 || distance[edge.to] != kNone) continue;
      distance[edge.to] = distance[queue[i]] + 1;
      if (edge.to != kSink) queue.push_back(edge.to);
    }
  }
  return distance;
}

// Paths of any length end at the sink, so that parts of the network that lie at different depths share a round.
void MinCut::saturate(const std::vector<uint32_t>& distance) {
  std::vector<uint32_t> nextEdge = firstEdge_;
  std::vector<uint32_t> path;
  for (;;) {
    const uint32_t vertex = path.empty() ? kSource : edges_[path.back()].to;
    if (vertex == kSink) {
      int64_t flow = kUncuttable;
      for (const uint32_t at : path) flow = std::min(flow, edges_[at].room);
      for (const uint32_t at : path) {
        edges_[at].room -= flow;
        edges_[at ^ 1U].room += flow;
      }
      path.erase(std::ranges::find_if(path, [&](uint32_t at) { return edges_[at].room == 0; }), path.end());
      continue;
    }
    uint32_t& at = nextEdge[vertex];
    const auto leadsOn = [&](const Edge& edge) {
      return edge.room > 0 && (edge.to == kSink || distance[edge.to] == distance[vertex] + 1);
    };
    while (at != kNone && !leadsOn(edges_[at])) at = edges_[at].next;
    if (at != kNone) {
      path.push_back(at);
    } else if (path.empty()) {
      return;
    } else {
      nextEdge[edges_[path.back() ^ 1U].to] = edges_[path.back()].next;
      path.pop_back();
    }
  }
}

std::vector<bool> MinCut::solve() {
  constexpr int kMostRounds = 64;
  std::vector<uint32_t> distance = distances();
  for (int round = 0; round < kMostRounds && distance[kSink] != kNone; ++round) {
    saturate(distance);
    distance = distances();
  }
  std::vector<bool> isWithSource;
  for (const uint32_t steps : distance) isWithSource.push_back(steps != kNone);
  isWithSource[kSink] = false;
  return isWithSource;
}

}  // namespace tomnn
