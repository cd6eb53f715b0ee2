// A sparse tensor is a tree with a level for each axis, and then for each axis that is cut into blocks. A dense level
// has every position; a sparse one lists, for each node above it, the positions that it has. The leaves are the values.
#include <algorithm>
#include <cstring>

#include "import/tflite/tensors.hpp"
#include "ops/constants/recipe.hpp"
#include "ops/constants/recipes.hpp"
#include "support/checked.hpp"
#include "support/text.hpp"

namespace tomnn::tflite {
namespace {

struct Level {
  int64_t size = 0;
  int64_t stride = 0;  // In the dense tensor.
  bool isSparse = false;
  ConstantPtr segments;
  ConstantPtr positions;
};

void requireSound(bool holds, std::string_view name) {
  if (!holds) failDamaged(cat("the indexes of the sparse tensor '", name, "' do not fit it"));
}

ConstantPtr indexVector(const FlatTable& table, const Model& model, std::string_view name) {
  requireSound(!table.type().empty(), name);
  const Element element = table.type() == "Int32Vector"    ? Element::I32
                          : table.type() == "Uint16Vector" ? Element::U16
                                                           : Element::U8;
  const Extent values = table.extent("values");
  return fileConstant(element, {static_cast<int64_t>(values.count)}, model.file.file(), values.offset);
}

std::vector<Level> levelsOf(const TensorInfo& tensor, const Model& model) {
  const Ints order = tensor.sparsity.ints("traversal_order");
  const Ints blocked = tensor.sparsity.ints("block_map");
  const std::vector<FlatTable> metadata = tensor.sparsity.tables("dim_metadata");
  const size_t rank = tensor.dims.size();
  requireSound(blocked.size() <= rank && order.size() == rank + blocked.size() && metadata.size() == order.size(),
               tensor.name);
  Ints sizes = tensor.dims;
  Ints strides = recipe::rowMajorStrides(tensor.dims);
  for (const int64_t axis : blocked) {
    const auto level = std::ranges::find(order, std::ssize(sizes));
    requireSound(level != order.end() && axis >= 0 && axis < std::ssize(tensor.dims), tensor.name);
    const int64_t block = metadata[level - order.begin()].integer("dense_size");
    requireSound(block > 0 && sizes[axis] % block == 0, tensor.name);
    sizes[axis] /= block;
    sizes.push_back(block);
    strides.push_back(strides[axis]);
    strides[axis] *= block;
  }
  std::vector<Level> levels;
  for (size_t i = 0; i < order.size(); ++i) {
    const int64_t axis = order[i];
    requireSound(axis >= 0 && axis < std::ssize(order) && std::ranges::count(order, axis) == 1, tensor.name);
    Level& level = levels.emplace_back(Level{sizes[axis], strides[axis], metadata[i].flag("is_sparse")});
    if (!level.isSparse) continue;
    level.segments = indexVector(metadata[i].table("array_segments"), model, tensor.name);
    level.positions = indexVector(metadata[i].table("array_indices"), model, tensor.name);
  }
  return levels;
}

// Where the nodes of the next level start in the dense tensor. A sound tensor has at most `most` of them.
Ints descend(const Ints& starts, const Level& level, int64_t most, std::string_view name) {
  Ints next;
  if (!level.isSparse) {
    requireSound(std::ssize(starts) * level.size <= most, name);
    for (const int64_t start : starts) {
      for (int64_t position = 0; position < level.size; ++position) next.push_back(start + position * level.stride);
    }
    return next;
  }
  const Ints segments = toInts(*level.segments);
  const Ints positions = toInts(*level.positions);
  requireSound(segments.size() > starts.size(), name);
  for (size_t node = 0; node < starts.size(); ++node) {
    const int64_t first = segments[node];
    const int64_t end = segments[node + 1];
    requireSound(first >= 0 && first <= end && end <= std::ssize(positions) && end - first <= level.size, name);
    requireSound(std::ssize(next) + end - first <= most, name);
    for (int64_t i = first; i < end; ++i) {
      requireSound(positions[i] >= 0 && positions[i] < level.size, name);
      next.push_back(starts[node] + positions[i] * level.stride);
    }
  }
  return next;
}

}  // namespace

ConstantPtr densified(const ConstantPtr& values, const TensorInfo& tensor, const Model& model) {
  requireSound(product(tensor.dims) > 0, tensor.name);
  const std::vector<Level> levels = levelsOf(tensor, model);
  Hash kind = Hash().add("sparse");
  Constants inputs{values};
  for (const Level& level : levels) {
    kind.add(level.size).add(level.stride).add(level.isSparse);
    if (level.isSparse) inputs.insert(inputs.end(), {level.segments, level.positions});
  }
  int64_t most = 0;
  for (const ConstantPtr& input : inputs) most = std::max(most, input->count());
  const auto compute = [values, levels, most, dims = tensor.dims, name = tensor.name]() -> ConstantPtr {
    const auto dense = std::make_shared<Tensor>(values->element(), dims);
    Ints places{0};
    for (const Level& level : levels) places = descend(places, level, most, name);
    requireSound(std::ssize(places) <= values->count(), name);
    const ConstantPtr stored = load(values);
    const size_t width = sizeOf(values->element());
    std::memset(dense->data(), 0, static_cast<size_t>(dense->byteSize()));
    for (size_t i = 0; i < places.size(); ++i)
      std::memcpy(dense->data() + places[i] * width, stored->resident() + i * width, width);
    return dense;
  };
  return recipe::deferred(values->element(), tensor.dims, kind, inputs, compute);
}

}  // namespace tomnn::tflite
