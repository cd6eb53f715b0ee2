#include "ops/constants/recipe.hpp"

#include <algorithm>
#include <vector>

namespace tomnn::recipe {
namespace {

constexpr int64_t kEagerElements = 1024;
constexpr int kLongestRecipe = 96;
// Past both bounds, the oldest resident data goes.
constexpr int64_t kResidentBytes = 16 << 20;
constexpr size_t kResidentCount = 6;

Constants& residents() {
  static thread_local Constants oldestFirst;
  return oldestFirst;
}

void makeRoom() {
  int64_t bytes = 0;
  for (const ConstantPtr& data : residents()) bytes += data->byteSize();
  while (residents().size() >= kResidentCount && (bytes > kResidentBytes || residents().size() > 256)) {
    bytes -= residents().front()->byteSize();
    residents().erase(residents().begin());
  }
}

class Deferred final : public Recipe {
 public:
  Deferred(Element element, Ints dims, Hash kind, Constants inputs, std::function<ConstantPtr()> compute)
      : Recipe(element, std::move(dims), kind, std::move(inputs)), compute_(std::move(compute)) {}

  void read(int64_t first, int64_t count, void* out) const override {
    result_.get(0, [this] { return load(compute_()); })->read(first, count, out);
    if (first + count == this->count()) result_.release();
  }
  void collectReads(int64_t /*first*/, int64_t /*count*/, std::vector<FileRange>& ranges) const override {
    if (!result_.holds(0)) Recipe::collectReads(0, count(), ranges);
  }

 private:
  std::function<ConstantPtr()> compute_;
  mutable Resident result_;
};

}  // namespace

Recipe::Recipe(Element element, Ints dims, Hash kind, Constants inputs)
    : Constant(element, std::move(dims)), inputs_(std::move(inputs)) {
  int deepest = 0;
  for (const ConstantPtr& source : inputs_) {
    kind.add(source->identity());
    cost_ += source->cost();
    deepest = std::max(deepest, source->cost());
  }
  if (inputs_.size() > 2) cost_ = deepest + 1;  // A tile comes from few of the many parts.
  identity_ = kind.add(count()).add(nameOf(element)).value();
}

void Recipe::collectReads(int64_t first, int64_t count, std::vector<FileRange>& ranges) const {
  for (const ConstantPtr& source : inputs_) {
    if (source->count() == this->count()) {
      source->collectReads(first, count, ranges);
    } else if (first == 0) {
      source->collectReads(0, source->count(), ranges);
    }
  }
}

ConstantPtr settle(ConstantPtr recipe) {
  return recipe->count() <= kEagerElements || recipe->cost() > kLongestRecipe ? load(recipe) : std::move(recipe);
}

ConstantPtr Resident::get(int64_t key, const std::function<ConstantPtr()>& make) {
  if (holds(key)) return held_.lock();
  release();
  makeRoom();
  ConstantPtr data = make();
  residents().push_back(data);
  held_ = data;
  key_ = key;
  return data;
}

void Resident::release() {
  if (const ConstantPtr data = held_.lock()) std::erase(residents(), data);
  held_.reset();
}

ConstantPtr deferred(Element element, Ints dims, Hash kind, Constants inputs, std::function<ConstantPtr()> compute) {
  return settle(std::make_shared<Deferred>(element, std::move(dims), kind, std::move(inputs), std::move(compute)));
}

}  // namespace tomnn::recipe
