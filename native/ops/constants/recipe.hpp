// What the recipes share.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "ir/op.hpp"
#include "kernels/elementwise.hpp"
#include "support/hash.hpp"

namespace tomnn::recipe {

// How many elements a recipe works on at once.
inline constexpr int64_t kTile = 1 << 17;

class Recipe : public Constant {
 public:
  // Assumes that an input of the same size is read alongside, and any other as a whole at the start.
  void collectReads(int64_t first, int64_t count, std::vector<FileRange>& ranges) const override;
  uint64_t identity() const override { return identity_; }
  int cost() const override { return cost_; }

 protected:
  // `kind` stands for the computation and all its parameters.
  Recipe(Element element, Ints dims, Hash kind, Constants inputs);
  const Constants& inputs() const { return inputs_; }
  const Constant& input(size_t index = 0) const { return *inputs_[index]; }

 private:
  Constants inputs_;
  uint64_t identity_;
  int cost_ = 1;
};

// Computes a recipe now if it is small, or has grown too long to go through on every read.
ConstantPtr settle(ConstantPtr recipe);

// Data that a recipe needs for many reads in a row. Only the last few of all recipes stay in memory.
class Resident {
 public:
  Resident() = default;
  Resident(const Resident&) = delete;
  Resident& operator=(const Resident&) = delete;
  ~Resident() { release(); }

  bool holds(int64_t key) const { return key == key_ && !held_.expired(); }
  ConstantPtr get(int64_t key, const std::function<ConstantPtr()>& make);
  void release();

 private:
  std::weak_ptr<const Constant> held_;
  int64_t key_ = 0;
};

// The result of `compute`, which runs when the first element is read.
ConstantPtr deferred(Element element, Ints dims, Hash kind, Constants inputs, std::function<ConstantPtr()> compute);

// The movements of recipes.hpp, on the elements alone.
ConstantPtr plainReshaped(const ConstantPtr& source, Ints dims);
ConstantPtr plainTransposed(const ConstantPtr& source, const Ints& perm);
ConstantPtr plainSliced(const ConstantPtr& source, int64_t axis, int64_t start, int64_t count, int64_t step);
ConstantPtr plainConcatenated(const Constants& parts, int64_t axis);
ConstantPtr plainBinary(kernels::Binary function, const ConstantPtr& a, const ConstantPtr& b);
ConstantPtr plainCast(const ConstantPtr& source, Element to);

// Applies a function from elements of the source to as many of `element`.
using Map = std::function<void(const void* in, void* out, size_t count)>;
ConstantPtr mapped(const ConstantPtr& source, Element element, Hash kind, Map map);

}  // namespace tomnn::recipe
