// Names a cell by the way to it from a function's variables. Cells are made anew each time that code runs, and these
// ways stay the same.
#pragma once

#include <map>
#include <vector>

#include "import/torch/object.hpp"

namespace tomnn::torch {

// Each step is the index of an item, or goes from a view to its parent.
using CellPath = std::vector<size_t>;

// Null when the path leads nowhere.
Cell* cellAt(Cell& start, const CellPath& path);

// The shortest paths to those of the cells that can be reached.
std::map<const Cell*, CellPath> pathsTo(const std::vector<const Cell*>& cells, const Cell& start, Heap& heap);

}  // namespace tomnn::torch
