#include "import/torch/cell_paths.hpp"

#include <algorithm>
#include <set>

namespace tomnn::torch {
namespace {

constexpr size_t kToParent = SIZE_MAX;

}  // namespace

Cell* cellAt(Cell& start, const CellPath& path) {
  Cell* cell = &start;
  for (const size_t step : path) {
    cell = step == kToParent ? cell->parent : step < cell->items.size() ? cell->items[step].cell : nullptr;
    if (cell == nullptr) break;
  }
  return cell;
}

std::map<const Cell*, CellPath> pathsTo(const std::vector<const Cell*>& cells, const Cell& start, Heap& heap) {
  struct Visit {
    const Cell* cell;
    size_t from;
    size_t step;
  };
  std::set<const Cell*> wanted(cells.begin(), cells.end());
  std::set<const Cell*> seen{&start};
  std::vector<Visit> visits{{&start, 0, 0}};
  std::map<const Cell*, CellPath> paths;
  for (size_t next = 0; next < visits.size() && !wanted.empty(); ++next) {
    const Cell& cell = *visits[next].cell;
    heap.spend(1 + cell.items.size() / 8);
    if (wanted.erase(&cell) > 0) {
      CellPath& path = paths[&cell];
      for (size_t at = next; at != 0; at = visits[at].from) path.push_back(visits[at].step);
      heap.spend(path.size());
      std::ranges::reverse(path);
    }
    const auto offer = [&](const Cell* other, size_t step) {
      if (other != nullptr && seen.insert(other).second) visits.push_back({other, next, step});
    };
    offer(cell.parent, kToParent);
    for (size_t i = 0; i < cell.items.size(); ++i) offer(cell.items[i].cell, i);
  }
  return paths;
}

}  // namespace tomnn::torch
