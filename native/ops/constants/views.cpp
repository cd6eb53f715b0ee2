// Recipes that move elements and compute nothing.
#include <algorithm>

#include "kernels/matrix.hpp"
#include "ops/constants/recipe.hpp"
#include "ops/constants/recipes.hpp"
#include "support/checked.hpp"

namespace tomnn::recipe {
namespace {

// The most of its source that a transposition keeps in memory.
constexpr int64_t kPanelBytes = 64 << 20;
// Runs this long are read from the source one by one.
constexpr int64_t kLongRunBytes = 8192;

// Element [i...] is at offset + sum(i * strides).
struct Walk {
  Ints dims;
  Ints strides;
  int64_t offset = 0;

  // The same elements with the fewest axes, and at least one.
  Walk simplified() const {
    Walk walk{.offset = offset};
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (dims[axis] == 1) continue;
      if (!walk.dims.empty() && walk.strides.back() == strides[axis] * dims[axis]) {
        walk.dims.back() *= dims[axis];
        walk.strides.back() = strides[axis];
      } else {
        walk.dims.push_back(dims[axis]);
        walk.strides.push_back(strides[axis]);
      }
    }
    return walk.dims.empty() ? Walk{{1}, {1}, offset} : walk;
  }

  int64_t offsetOf(int64_t index) const {
    int64_t at = offset;
    for (size_t axis = dims.size(); axis-- > 0; index /= dims[axis]) at += index % dims[axis] * strides[axis];
    return at;
  }

  // The first source element that it touches, and how many there are up to the last.
  std::pair<int64_t, int64_t> span() const {
    int64_t low = offset;
    int64_t high = offset;
    for (size_t axis = 0; axis < dims.size(); ++axis)
      (strides[axis] < 0 ? low : high) += (dims[axis] - 1) * strides[axis];
    return {low, high - low + 1};
  }

  // Calls `visit(offset, count)` for each part of a row among elements [first, first + count).
  template <class Visit>
  void forEachRun(int64_t first, int64_t count, Visit visit) const {
    while (count > 0) {
      const int64_t run = std::min(count, dims.back() - first % dims.back());
      visit(offsetOf(first), run);
      first += run;
      count -= run;
    }
  }
};

template <class T>
void copyStrided(const std::byte* in, int64_t stride, std::byte* out, int64_t count) {
  const T* from = reinterpret_cast<const T*>(in);
  T* to = reinterpret_cast<T*>(out);
  if (stride == 0) {
    std::fill_n(to, count, *from);
  } else if (stride == 1) {
    std::copy_n(from, count, to);
  } else {
    for (int64_t i = 0; i < count; ++i) to[i] = from[i * stride];
  }
}

void copyWalk(const Walk& walk, const std::byte* source, int64_t size, int64_t first, int64_t count, std::byte* out) {
  const auto copy = size == 1   ? copyStrided<uint8_t>
                    : size == 2 ? copyStrided<uint16_t>
                    : size == 4 ? copyStrided<uint32_t>
                                : copyStrided<uint64_t>;
  const size_t rank = walk.dims.size();
  const int64_t width = walk.dims.back();
  const int64_t stride = walk.strides.back();
  const bool transposes = rank > 1 && walk.strides[rank - 2] == 1 && stride > 1;
  while (count > 0) {
    const std::byte* in = source + walk.offsetOf(first) * size;
    int64_t done = std::min(count, width - first % width);
    if (transposes && done == width) {
      const int64_t height = walk.dims[rank - 2];
      const int64_t rows = std::min(count / width, height - first / width % height);
      kernels::transpose(in, stride, out, width, width, rows, size);
      done = rows * width;
    } else {
      copy(in, stride, out, done);
    }
    first += done;
    count -= done;
    out += done * size;
  }
}

// A run of the source's elements under another shape.
class Run final : public Constant {
 public:
  Run(ConstantPtr source, int64_t offset, Ints dims)
      : Constant(source->element(), std::move(dims)), source_(std::move(source)), offset_(offset) {
    if (const auto* run = dynamic_cast<const Run*>(source_.get())) {
      offset_ += run->offset_;
      source_ = ConstantPtr(run->source_);
    }
  }

  void read(int64_t first, int64_t count, void* out) const override { source_->read(offset_ + first, count, out); }
  void collectReads(int64_t first, int64_t count, std::vector<FileRange>& ranges) const override {
    source_->collectReads(offset_ + first, count, ranges);
  }
  uint64_t identity() const override {
    if (count() == source_->count()) return source_->identity();
    return Hash("run").add(source_->identity()).add(offset_).add(count()).value();
  }
  const std::byte* resident() const override {
    const std::byte* all = source_->resident();
    return all == nullptr ? nullptr : all + offset_ * static_cast<int64_t>(sizeOf(element()));
  }
  int cost() const override { return source_->cost(); }

 private:
  ConstantPtr source_;
  int64_t offset_;
};

class Strided final : public Recipe {
 public:
  Strided(const ConstantPtr& source, const Walk& given, const Walk& walk)
      : Recipe(source->element(), given.dims, Hash("strided").add(walk.dims).add(walk.strides).add(walk.offset),
               {source}),
        given_(given),
        walk_(walk),
        size_(static_cast<int64_t>(sizeOf(element()))),
        rowElements_(count() / walk.dims[0]),
        panelRows_(walk.dims[0]) {
    if (walk.span().second * size_ > kPanelBytes && walk.strides[0] != 0) {
      const int64_t rowBytes = std::max(rowElements_, std::abs(walk.strides[0])) * size_;
      panelRows_ = std::clamp<int64_t>(kPanelBytes / rowBytes, 1, panelRows_);
    }
  }

  const ConstantPtr& source() const { return inputs()[0]; }
  const Walk& given() const { return given_; }

  void read(int64_t first, int64_t count, void* out) const override {
    auto* to = static_cast<std::byte*>(out);
    if (input().resident() != nullptr) return copyWalk(walk_, input().resident(), size_, first, count, to);
    if (hasLongRuns()) {
      return walk_.forEachRun(first, count, [&](int64_t offset, int64_t run) {
        input().read(offset, run, to);
        to += run * size_;
      });
    }
    const int64_t panelElements = panelRows_ * rowElements_;
    for (const int64_t end = first + count; first < end;) {
      const int64_t index = first / panelElements;
      const int64_t done = std::min(end, (index + 1) * panelElements) - first;
      Walk walk = panelWalk(index);
      const ConstantPtr panel = panel_.get(index, [&] { return loadPanel(walk); });
      walk.offset -= walk.span().first;
      if (isColumnBand()) walk.strides[1] = walk.dims[0];
      copyWalk(walk, panel->resident(), size_, first - index * panelElements, done, to);
      first += done;
      to += done * size_;
    }
    if (first == this->count()) panel_.release();
  }

  void collectReads(int64_t first, int64_t count, std::vector<FileRange>& ranges) const override {
    if (count == 0 || input().resident() != nullptr) return;
    if (hasLongRuns()) {
      return walk_.forEachRun(first, count,
                              [&](int64_t offset, int64_t run) { input().collectReads(offset, run, ranges); });
    }
    const int64_t panelElements = panelRows_ * rowElements_;
    for (int64_t index = first / panelElements; index * panelElements < first + count; ++index) {
      const auto [start, length] = panelWalk(index).span();
      if (!panel_.holds(index)) input().collectReads(start, length, ranges);
    }
  }

 private:
  bool hasLongRuns() const { return walk_.strides.back() == 1 && walk_.dims.back() * size_ >= kLongRunBytes; }
  // A matrix too large to hold is transposed some columns at a time.
  bool isColumnBand() const {
    return panelRows_ < walk_.dims[0] && walk_.dims.size() == 2 && walk_.strides[0] == 1 && walk_.strides[1] > 0;
  }

  Walk panelWalk(int64_t index) const {
    Walk walk = walk_;
    walk.offset += index * panelRows_ * walk.strides[0];
    walk.dims[0] = std::min(panelRows_, walk.dims[0] - index * panelRows_);
    return walk;
  }

  ConstantPtr loadPanel(const Walk& walk) const {
    if (!isColumnBand()) return load(std::make_shared<Run>(source(), walk.span().first, Ints{walk.span().second}));
    auto band = std::make_shared<Tensor>(element(), Ints{walk.dims[1], walk.dims[0]});
    for (int64_t row = 0; row < walk.dims[1]; ++row) {
      input().read(walk.offset + row * walk.strides[1], walk.dims[0], band->data() + row * walk.dims[0] * size_);
    }
    return band;
  }

  Walk given_;
  Walk walk_;
  int64_t size_;
  int64_t rowElements_;
  int64_t panelRows_;
  mutable Resident panel_;
};

class Concatenation final : public Recipe {
 public:
  Concatenation(const Constants& parts, const Ints& dims, int64_t outer)
      : Recipe(parts[0]->element(), dims, Hash("concat").add(outer), parts) {
    for (const ConstantPtr& part : parts) ends_.push_back(part->count() / outer + (ends_.empty() ? 0 : ends_.back()));
  }

  void read(int64_t first, int64_t count, void* out) const override {
    auto* to = static_cast<std::byte*>(out);
    forEachPiece(first, count, [&](const Constant& part, int64_t offset, int64_t length) {
      part.read(offset, length, to);
      to += length * static_cast<int64_t>(sizeOf(element()));
    });
  }
  void collectReads(int64_t first, int64_t count, std::vector<FileRange>& ranges) const override {
    forEachPiece(first, count, [&](const Constant& part, int64_t offset, int64_t length) {
      part.collectReads(offset, length, ranges);
    });
  }

 private:
  template <class Visit>
  void forEachPiece(int64_t first, int64_t count, Visit visit) const {
    while (count > 0) {
      const int64_t column = first % ends_.back();
      const auto index = static_cast<size_t>(std::ranges::upper_bound(ends_, column) - ends_.begin());
      const int64_t start = index == 0 ? 0 : ends_[index - 1];
      const int64_t length = std::min(count, ends_[index] - column);
      visit(input(index), first / ends_.back() * (ends_[index] - start) + column - start, length);
      first += length;
      count -= length;
    }
  }

  Ints ends_;  // Where each part ends within a row of the result.
};

// A view of a view reads the first source, so that two transpositions cancel.
std::pair<ConstantPtr, Walk> walkOf(const ConstantPtr& constant) {
  if (const auto* view = dynamic_cast<const Strided*>(constant.get())) return {view->source(), view->given()};
  return {constant, Walk{constant->dims(), rowMajorStrides(constant->dims())}};
}

ConstantPtr viewOf(const ConstantPtr& source, const Walk& given) {
  if (product(given.dims) == 0) return std::make_shared<Tensor>(source->element(), given.dims);
  const Walk walk = given.simplified();
  if (walk.strides == Ints{1}) return settle(std::make_shared<Run>(source, walk.offset, given.dims));
  return settle(std::make_shared<Strided>(source, given, walk));
}

}  // namespace

Ints rowMajorStrides(const Ints& dims) {
  Ints strides(dims.size(), 1);
  for (size_t axis = dims.size(); axis-- > 1;) strides[axis - 1] = checkedMul(strides[axis], dims[axis]);
  return strides;
}

ConstantPtr strided(const ConstantPtr& source, Ints dims, int64_t offset, const Ints& strides) {
  return viewOf(source, {std::move(dims), strides, offset});
}

ConstantPtr plainReshaped(const ConstantPtr& source, Ints dims) {
  if (product(dims) != source->count()) fail(Code::Internal, "a constant was reshaped to another size");
  return dims == source->dims() ? source : std::make_shared<Run>(source, 0, std::move(dims));
}

ConstantPtr plainTransposed(const ConstantPtr& source, const Ints& perm) {
  const auto [base, from] = walkOf(source);
  Walk walk{.offset = from.offset};
  for (const int64_t axis : perm) {
    walk.dims.push_back(from.dims[axis]);
    walk.strides.push_back(from.strides[axis]);
  }
  return viewOf(base, walk);
}

ConstantPtr plainSliced(const ConstantPtr& source, int64_t axis, int64_t start, int64_t count, int64_t step) {
  auto [base, walk] = walkOf(source);
  walk.offset += start * walk.strides[axis];
  walk.dims[axis] = count;
  if (count > 1) walk.strides[axis] *= step;
  return viewOf(base, walk);
}

ConstantPtr broadcasted(const ConstantPtr& source, const Ints& dims) {
  if (product(dims) == source->count()) return reshaped(source, dims);
  const auto [base, from] = walkOf(source);
  Walk walk{dims, Ints(dims.size(), 0), from.offset};
  const size_t added = dims.size() - from.dims.size();
  for (size_t axis = 0; axis < from.dims.size(); ++axis) {
    if (from.dims[axis] != 1) walk.strides[added + axis] = from.strides[axis];
  }
  return viewOf(base, walk);
}

ConstantPtr spread(const ConstantPtr& blocks, const Ints& dims) {
  if (blocks->count() == 1 || product(dims) == 0) return strided(blocks, dims, 0, Ints(dims.size(), 0));
  const Ints strides = rowMajorStrides(blocks->dims());
  Walk walk;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    walk.dims.insert(walk.dims.end(), {blocks->dims()[axis], dims[axis] / blocks->dims()[axis]});
    walk.strides.insert(walk.strides.end(), {strides[axis], 0});
  }
  return plainReshaped(viewOf(blocks, walk.simplified()), dims);
}

ConstantPtr plainConcatenated(const Constants& parts, int64_t axis) {
  Ints dims = parts[0]->dims();
  dims[axis] = 0;
  for (const ConstantPtr& part : parts) dims[axis] = checkedAdd(dims[axis], part->dims()[axis]);
  if (product(dims) == 0) return std::make_shared<Tensor>(parts[0]->element(), dims);
  return settle(std::make_shared<Concatenation>(parts, dims, product(std::span(dims).first(axis))));
}

ConstantPtr filled(Ints dims, float value) {
  const Ints strides(dims.size(), 0);
  return strided(floatConstant({}, Floats{value}), std::move(dims), 0, strides);
}

}  // namespace tomnn::recipe
